package verify_test

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/hdf5/hdf5test"
	"fmriprep-go/internal/npy"
	"fmriprep-go/internal/tcir"
	"fmriprep-go/internal/verify"
	"fmriprep-go/internal/wds"
)

func inputs(t *testing.T, name, root string, keys ...string) (*verify.Report, error) {
	return verify.Inputs(t.Context(), env, dataset.Source{Dataset: name, Root: root, Keys: keys}, dataset.Reading{})
}

func TestDemosAreSound(t *testing.T) {
	for _, name := range dataset.Names {
		report, err := verify.Inputs(t.Context(), env, dataset.Source{Dataset: name, Demo: true}, dataset.Reading{})
		wantProblems(t, report, err)
		if report.Runs == 0 || report.Frames <= report.Runs {
			t.Errorf("%s: got %+v", name, report)
		}
	}
}

// tarOf returns a tar of the arrays, under the keys prefix0, prefix1 and so on.
func tarOf(prefix, ext string, arrays ...[]byte) (file []byte) {
	for i, data := range arrays {
		file = wds.AppendHeader(file, fmt.Sprint(prefix, i, ".", ext), int64(len(data)))
		file = slices.Concat(file, data, make([]byte, wds.Padding(int64(len(data)))))
	}
	return append(file, make([]byte, wds.EndSize)...)
}

// signal has 100 frames, more than one read takes, and one value that is not 0.
func signal(width, at int, value float64) npy.Array {
	values := make([]float64, 100*width)
	values[at] = value
	return npy.FromFloat64s(npy.Float32, []int{100, width}, values)
}

func TestEveryDamagedTarIsNamed(t *testing.T) {
	root, good := t.TempDir(), signal(1000, 0, 1).Encode()
	swapped := signal(1000, 5000, math.Inf(1))
	npy.SwapBytes(swapped.Data, swapped.DType)
	put(t, root, "0.tar", tarOf("a", "bold.npy", good, good, good))
	put(t, root, "1.tar", tarOf("b", "bold.npy", good)[:9000])
	put(t, root, "2.tar", tarOf("c", "bold.npy", signal(1000, 99_999, math.NaN()).Encode(), good, good[:5000]))
	put(t, root, "3.tar", tarOf("a", "bold.npy", good, good))
	put(t, root, "4.tar", tarOf("d", "bold.npy", signal(999, 0, 1).Encode()))
	put(t, root, "5.tar", tarOf("e", "bold.npy", bytes.Replace(swapped.Encode(), []byte("<f4"), []byte(">f4"), 1)))
	put(t, root, "6.tar", tarOf("f", "bold.npy", bytes.Replace(signal(1000, 207, math.NaN()).Encode(), []byte("False"), []byte("True "), 1)))
	put(t, root, "8.tar.gz", []byte("\x1f\x8b\x08 is all there is"))
	report, err := inputs(t, dataset.Generic, root)
	const nonFinite = "0: bold.npy: it has a non-finite value (NaN or infinity) in frame "
	wantProblems(t, report, err, filepath.Join(root, `1.tar: member "b0.bold.npy" is cut short`),
		"2.tar: c"+nonFinite+"99", "2.tar: c2: bold.npy: ",
		"3.tar: a0: the run occurs twice: it is also in 0.tar", "3.tar: a1: the run occurs twice",
		"4.tar: d0: its frames", "5.tar: e"+nonFinite+"5", "6.tar: f"+nonFinite+"7", filepath.Join(root, "8.tar.gz"))
	if len(report.Warnings) != 1 || !strings.HasSuffix(report.Warnings[0], "no tar 7") {
		t.Errorf("got the warnings %q", report.Warnings)
	}
}

func TestProblemsOfOneFileAreBounded(t *testing.T) {
	root := t.TempDir()
	put(t, root, "0.tar", tarOf("a", "bold.npy", make([][]byte, verify.MaxProblems+3)...))
	report, err := inputs(t, dataset.Generic, root)
	wantProblems(t, report, err, append(slices.Repeat([]string{"0.tar: a"}, verify.MaxProblems), "0.tar: and 3 more")...)
}

func TestTheRightTreeIsBlamed(t *testing.T) {
	root := t.TempDir()
	put(t, root, "a/0.tar", tarOf("x", "txt", nil))
	put(t, root, "b/0.tar", tarOf("x", "bold.npy", signal(2, 0, math.NaN()).Encode()))
	put(t, root, "a/1.tar", tarOf("y", "txt", nil))
	put(t, root, "b/1.tar", []byte("text"))
	report, err := inputs(t, dataset.Generic, root, "a", "b")
	must(t, err)
	if !slices.Equal(report.Damaged, []string{"b/0.tar", "b/1.tar"}) {
		t.Errorf("got %q", report.Problems)
	}
}

func TestMembersBesideTheSignal(t *testing.T) {
	root := t.TempDir()
	must(t, dataset.WriteDemo(dataset.HCP, root))
	var want []string
	for i, c := range []struct {
		ext, cause string
		damage     func(file []byte, key string, member wds.Member)
	}{
		{"misc.npz", "misc.npz: array ", func(file []byte, _ string, m wds.Member) { file[m.Offset+1000] ^= 1 }},
		{"events.json", "events.json: ", func(file []byte, _ string, m wds.Member) { file[m.Offset] = '?' }},
		{"events.json", "events.json is missing", rename},
		{"misc.npz", "misc.npz is missing", rename},
	} {
		name := fmt.Sprintf("tars/hcp-flat_%06d.tar", i)
		file, err := os.ReadFile(filepath.Join(root, name))
		must(t, err)
		samples, err := wds.Scan(bytes.NewReader(file), int64(len(file)))
		must(t, err)
		member, _ := samples[1].Member(c.ext)
		c.damage(file, samples[1].Key, member)
		put(t, root, name, file)
		want = append(want, name+": "+samples[1].Key+": "+c.cause)
	}
	report, err := inputs(t, dataset.HCP, root)
	wantProblems(t, report, err, want...)
}

func TestStoredStatisticsOfV3(t *testing.T) {
	row := func(values ...float64) []byte {
		return npy.FromFloat64s(npy.Float32, []int{len(values)}, values).Encode()
	}
	root := t.TempDir()
	for i, std := range [][]byte{row(1, 2), row(1, math.NaN()), row(1, 2, 3), row(1, 2)[:130], nil} {
		var file []byte
		for ext, data := range map[string][]byte{
			"bold.npy":  npy.FromFloat64s(npy.Float16, []int{1, 2}, []float64{0, 1}).Encode(),
			"meta.json": []byte(`{"sub": "1", "tr": 0.72}`), "mean.npy": row(0, 0), "std.npy": std,
		} {
			if data != nil {
				member := tarOf(fmt.Sprint("run", i), ext, data)
				file = append(file, member[:len(member)-wds.EndSize]...)
			}
		}
		put(t, root, fmt.Sprintf("hcpya-all-flat-%05d.tar", i), append(file, make([]byte, wds.EndSize)...))
	}
	report, err := inputs(t, dataset.HCP, root)
	wantProblems(t, report, err,
		"hcpya-all-flat-00001.tar: run10: std.npy: it has a non-finite", "hcpya-all-flat-00002.tar: run20: std.npy: std has the shape [3]",
		"hcpya-all-flat-00003.tar: run30: std.npy: ", "hcpya-all-flat-00004.tar: run40: std.npy is missing")
}

func rename(file []byte, key string, member wds.Member) {
	copy(file[member.Offset-wds.BlockSize:], wds.AppendHeader(nil, key+".other", member.Size))
}

func TestStormFiles(t *testing.T) {
	root := t.TempDir()
	for _, name := range tcir.Names {
		put(t, root, name+".h5", hdf5test.Gunzip(t, "../../testdata/tcir/"+name+".h5.gz"))
	}
	report, err := inputs(t, dataset.TCIR, root)
	wantProblems(t, report, err)
	for _, name := range tcir.Names[:2] {
		must(t, os.Truncate(filepath.Join(root, name+".h5"), 5000))
	}
	report, err = inputs(t, dataset.TCIR, root)
	wantProblems(t, report, err, tcir.Names[0], tcir.Names[1])
}
