package stats

import (
	"archive/tar"
	"bytes"
	"encoding/json/v2"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/job"
	"fmriprep-go/internal/manifest"
	"fmriprep-go/internal/npy"
	"fmriprep-go/mask"
)

type silent struct{}

func (silent) Begin(string, int64) {}
func (silent) Advance(int64)       {}
func (silent) Warn(string)         {}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// testRun is a run of noise, to which change does something.
type testRun struct {
	frames, width int
	events        string
	change        func(values []float64)
}

var testMask = mask.Brain(18, 40)

func usualRun() testRun {
	return testRun{frames: 40, width: testMask.Count(), events: `[{"onset":0,"trial_type":"lh"},{"onset":9,"trial_type":"rh"},{"onset":12,"trial_type":"lh"}]`}
}

// writeDataset writes runs named run00 and so on, three to a tar, and returns the options that read them.
func writeDataset(t *testing.T, runs []testRun) Options {
	t.Helper()
	root, files := t.TempDir(), map[string][]byte{"mask.npy": testMask.Encode()}
	random := rand.New(rand.NewPCG(1, 2))
	for first := 0; first < len(runs); first += 3 {
		var archive bytes.Buffer
		w := tar.NewWriter(&archive)
		for i := first; i < min(first+3, len(runs)); i++ {
			values := make([]float64, runs[i].frames*runs[i].width)
			for j := range values {
				values[j] = random.NormFloat64()
			}
			if runs[i].change != nil {
				runs[i].change(values)
			}
			members := map[string][]byte{
				"bold.npy":    npy.FromFloat64s(npy.Float32, []int{runs[i].frames, runs[i].width}, values).Encode(),
				"meta.json":   fmt.Appendf(nil, `{"sub":"s%d","task":"MOTOR","tr":2}`, i/2),
				"events.json": []byte(runs[i].events),
			}
			for _, ext := range slices.Sorted(maps.Keys(members)) {
				must(0, w.WriteHeader(&tar.Header{Name: fmt.Sprintf("run%02d.%s", i, ext), Size: int64(len(members[ext]))}))
				must(w.Write(members[ext]))
			}
		}
		must(0, w.Close())
		files[fmt.Sprintf("part-%d.tar", first/3)] = archive.Bytes()
	}
	for name, data := range files {
		must(0, os.WriteFile(filepath.Join(root, name), data, 0o666))
	}
	return Options{Dataset: dataset.Generic, Root: root, Mask: filepath.Join(root, "mask.npy")}
}

func describe(t *testing.T, options Options, workers int) (report *Report, folder string, err error) {
	t.Helper()
	runner := job.Runner{Workers: workers, Progress: silent{}, Out: t.TempDir()}
	opened := must(Open(t.Context(), runner.Env, options, runner.Out))
	defer opened.Close()
	result, err := runner.Run(t.Context(), opened)
	if err != nil {
		return nil, "", err
	}
	var done Manifest
	return &done.Report, runner.Out, json.Unmarshal(result.Manifest, &done)
}

func reportOf(t *testing.T, options Options) *Report {
	t.Helper()
	report, _, err := describe(t, options, 2)
	return must(report, err)
}

func oddRuns() []testRun {
	runs, width := slices.Repeat([]testRun{usualRun()}, 14), testMask.Count()
	runs[1].frames = 20
	runs[2].events = "[]"
	runs[3].change = func(x []float64) { x[5], x[900] = math.NaN(), math.Inf(-1) }
	runs[4].change = func(x []float64) { // as much change as ever, around a drift
		for i := range x {
			x[i] += float64(i/width) / 5
		}
	}
	runs[5].change = func(x []float64) { // as much variance as ever, but frozen for half the run
		for i := len(x) / 2; i < len(x); i++ {
			x[i] = x[i-width]
		}
	}
	runs[6].change = func(x []float64) {
		for i := range x {
			if i%width < 40 {
				x[i] = 0
			}
		}
	}
	return runs
}

func TestRunsThatStandOut(t *testing.T) {
	report := reportOf(t, writeDataset(t, oddRuns()))
	var got []string
	for _, outlier := range report.Outliers {
		got = append(got, outlier.Key+" "+outlier.Reason)
	}
	if want := []string{"run03 nonfinite", "run04 std", "run05 change", "run06 constant", "run01 short", "run02 no_events"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", report.Outliers, want)
	}
	if want := (Counts{Runs: 14, Subjects: 7, Frames: 540, Hours: 0.3, Events: 39}); report.Counts != want {
		t.Errorf("got %+v, want %+v", report.Counts, want)
	}
	if v := report.Values; v.NonFinite != 2 || v.Count != 540*int64(testMask.Count())-2 || v.MostConstant != 40 {
		t.Errorf("got %+v", v)
	}
	if got := fmt.Sprint(report.Classes); got != "[{lh 26 map[all:26]} {rh 13 map[all:13]}]" {
		t.Errorf("got %s", got)
	}
}

func TestWorkersChangeNoByte(t *testing.T) {
	options := writeDataset(t, oddRuns())
	var first []byte
	for _, workers := range []int{1, 2, 5} {
		report, folder, err := describe(t, options, workers)
		got := append(must(job.Marshal(must(report, err))), must(Page(report, folder))...)
		if first == nil {
			first = got
		} else if !bytes.Equal(got, first) {
			t.Errorf("%d workers give another report than one", workers)
		}
	}
}

func TestBadRunsFailOrCountForNothing(t *testing.T) {
	runs := slices.Repeat([]testRun{usualRun()}, 4)
	clean := reportOf(t, writeDataset(t, runs))
	wide, broken := usualRun(), usualRun()
	wide.width++
	broken.events = "[{"
	options := writeDataset(t, append(runs, wide, broken))
	options.Mask = "" // so that only the other runs show the width to be wrong
	if _, _, err := describe(t, options, 2); err == nil || !strings.Contains(err.Error(), "part-1.tar: run05") {
		t.Errorf("got the error %v", err)
	}
	options.OnError = skip
	report := reportOf(t, options)
	if len(report.Skipped) != 2 || report.Counts != clean.Counts || !bytes.Equal(must(job.Marshal(report.Values)), must(job.Marshal(clean.Values))) {
		t.Errorf("got %+v with %+v, want %+v", report, report.Values, clean.Values)
	}
}

func TestLeakedSubjectIsReported(t *testing.T) {
	options := writeDataset(t, slices.Repeat([]testRun{usualRun()}, 8))
	for split, subjects := range map[string]string{"train": "s0\ns1\n", "test": "s1\ns2\n"} {
		must(0, os.WriteFile(filepath.Join(options.Root, dataset.SubjectList(split)), []byte(subjects), 0o666))
	}
	report := reportOf(t, options)
	want := []manifest.Overlap{{Splits: [2]string{"train", "test"}, Subjects: 1, Frames: 80}}
	if !slices.Equal(report.Shared, want) || report.RunsInNoSplit != 2 {
		t.Errorf("got %v, and %d runs in no split", report.Shared, report.RunsInNoSplit)
	}
}

func TestSignalWithoutAFiniteValue(t *testing.T) {
	run := usualRun()
	run.change = func(x []float64) { copy(x, slices.Repeat([]float64{math.NaN()}, len(x))) }
	report, folder, err := describe(t, writeDataset(t, []testRun{run}), 1)
	if text := must(job.Marshal(must(report, err))); !bytes.Contains(text, []byte(`"mean": null`)) || report.Values.Count != 0 {
		t.Errorf("got %s", text)
	}
	must(Page(report, folder))
}

func TestPiecesCoverEveryRunOnce(t *testing.T) {
	for _, files := range [][]file{{{30 << 30, true}, {1 << 20, true}, {30 << 30, false}}, slices.Repeat([]file{{1 << 30, true}}, 7904)} {
		units, runs := deal(files, false), job.Share{}.Units(13)
		covered := make([][]int, len(files))
		for _, p := range slices.Concat(units...) {
			_, part := p.of(runs)
			covered[p.file] = append(covered[p.file], part...)
		}
		if len(units) < 8 || len(units) > maxUnits || slices.ContainsFunc(covered, func(got []int) bool { return !slices.Equal(got, runs) }) {
			t.Errorf("%d files make %d units, of which the first file's cover %v", len(files), len(units), covered[0])
		}
	}
}
