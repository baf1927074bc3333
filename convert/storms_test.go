package convert

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/hdf5/hdf5test"
	"fmriprep-go/internal/manifest"
	"fmriprep-go/internal/npy"
	"fmriprep-go/internal/plan"
	"fmriprep-go/internal/tcir"
	"fmriprep-go/tfrecord"
)

const fixtures = "../testdata/tcir/"

// storm is the rows of one ID, cleaned but not normalised.
type storm struct {
	id, split string
	side      int
	frames    [][]float64
	times     []time.Time
	vmax      []float64
}

// archive is TCIR as naive code reads it from the .npy and .csv files.
type archive struct {
	Options
	storms    []*storm
	mean, std [4]float64
}

func readArchive(folder string, o Options) archive {
	a := archive{Options: o}
	for file, name := range tcir.Names {
		matrix := must(npy.Parse(must(os.ReadFile(filepath.Join(folder, name+".npy")))))
		values := must(matrix.Float64s())
		for i, x := range values {
			if !(x <= 1000) || math.IsInf(x, 0) {
				values[i] = 0
			}
		}
		frames := slices.Collect(slices.Chunk(values, len(values)/matrix.Shape[0]))
		for i, row := range must(csv.NewReader(bytes.NewReader(must(os.ReadFile(filepath.Join(folder, name+".csv"))))).ReadAll())[1:] {
			s := a.storm(row[1], file)
			s.side, s.frames = matrix.Shape[1], append(s.frames, frames[i])
			s.times, s.vmax = append(s.times, must(time.Parse("2006010215", row[4]))), append(s.vmax, must(strconv.ParseFloat(row[5], 64)))
		}
	}
	var train [4][]float64
	for _, s := range a.storms {
		for i, x := range slices.Concat(s.frames...) {
			if s.split == "train" {
				train[i%4] = append(train[i%4], x)
			}
		}
	}
	for channel, values := range train {
		a.mean[channel], a.std[channel] = meanStd(values, 0)
	}
	return a
}

func (a *archive) storm(id string, file int) *storm {
	if known := slices.IndexFunc(a.storms, func(s *storm) bool { return s.id == id }); known >= 0 {
		return a.storms[known]
	}
	s := &storm{id: id, split: "train"}
	if file == 2 {
		s.split = "test"
	} else if id[:4] >= strconv.Itoa(a.ValidFrom) {
		s.split = "valid"
	}
	a.storms = append(a.storms, s)
	return s
}

func (a archive) channels() []int { return must(tcir.ParseChannels(a.Channels)) }

// window returns the images and intensities of some of a storm's frames.
func (a archive) window(s *storm, first, count, step int) (images, vmax []float64) {
	crop := cmp.Or(a.Crop, s.side)
	margin := (s.side - crop) / 2
	for frame := first; len(vmax) < count; frame += step {
		vmax = append(vmax, s.vmax[frame])
		for pixel := range crop * crop {
			for _, channel := range a.channels() {
				x := s.frames[frame][((pixel/crop+margin)*s.side+pixel%crop+margin)*4+channel]
				images = append(images, (x-a.mean[channel])/a.std[channel])
			}
		}
	}
	return images, vmax
}

func raw(example tfrecord.Example, name string, dtype npy.DType) npy.Array {
	feature, _ := example.Get(name)
	return npy.Array{DType: dtype, Shape: []int{len(feature.Bytes[0]) / dtype.Size()}, Data: feature.Bytes[0]}
}

func (a archive) checkRecords(t rapid.TB, out string) {
	readers := map[string]*tfrecord.Reader{}
	for _, split := range dataset.StormSplits {
		readers[split] = tfrecord.NewReader(bytes.NewReader(must(os.ReadFile(filepath.Join(out, "TCIR-ALL.tfrecord."+split)))))
	}
	for _, s := range a.storms {
		example := must(tfrecord.ParseExample(must(readers[s.split].Read())))
		images, vmax := a.window(s, 0, len(s.frames), 1)
		checkValues(t, s.id+": img", raw(example, "img", npy.Float32), images, 1e-4)
		checkValues(t, s.id+": intensity", raw(example, "intensity", npy.Float64), vmax, 0)
		if seqlen, _ := example.Get("seqlen"); !slices.Equal(seqlen.Ints, []int64{int64(len(vmax))}) {
			t.Fatalf("%s has the seqlen %v, want %d", s.id, seqlen.Ints, len(vmax))
		}
	}
	for split, reader := range readers {
		if _, err := reader.Read(); !errors.Is(err, io.EOF) {
			t.Fatalf("%s has more than its storms: %v", split, err)
		}
	}
	m := must(manifest.Read(out))
	for i, channel := range a.channels() {
		if math.Abs(m.Mean[i]-a.mean[channel]) > 1e-6 || math.Abs(m.Std[i]-a.std[channel]) > 1e-6 {
			t.Fatalf("got %v and %v, want %v and %v", m.Mean, m.Std, a.mean, a.std)
		}
	}
}

func (a archive) checkClips(t rapid.TB, out string) {
	m, clips := readClips(out)
	var whole, broken int
	for _, s := range a.storms {
		for start, span := 0, (a.Frames-1)*a.Step; start+span < len(s.frames); start += a.Stride {
			if s.times[start+span].Sub(s.times[start]) != time.Duration(3*span)*time.Hour {
				broken++
				continue
			}
			whole++
			what := fmt.Sprint(s.id, " at ", start)
			found := slices.IndexFunc(clips, func(c clip) bool { return c.text(dataset.KeyField) == s.id && int(c.number(plan.StartField)) == start })
			if found < 0 || clips[found].split != s.split || float64(clips[found].Value) != s.vmax[start+span] {
				t.Fatalf("%s has no clip %s with the target %v", s.split, what, s.vmax[start+span])
			}
			images, vmax := a.window(s, start, a.Frames, a.Step)
			checkValues(t, what+": img", clips[found].arrays["img"], images, 1e-4)
			checkValues(t, what+": intensity", clips[found].arrays["intensity"], vmax, 0)
		}
	}
	if len(clips) != whole || m.Dropped["crosses_gap"] != broken {
		t.Fatalf("got %d clips and the drops %v, want %d and %d", len(clips), m.Dropped, whole, broken)
	}
}

// The fixtures have NaNs and rows of a storm that are apart. The demo has a gap in time.
func TestStormsMatchNaiveCode(t *testing.T) {
	t.Parallel()
	demo := t.TempDir()
	must(0, tcir.WriteDemo(demo))
	for _, o := range []Options{
		{Root: fixtures, ValidFrom: 2015},
		{Root: fixtures, ValidFrom: 2009, Channels: []string{"PMW", "IR1"}, Crop: 4, Step: 2, Stride: 1, DType: "float16"},
		{Root: fixtures, ValidFrom: 2020, Channels: []string{"VIS", "IR1", "PMW", "WV"}, Format: "arrow"},
		{Root: demo, ValidFrom: 2015, Stride: 3},
		{Root: demo, ValidFrom: 2012, Crop: 7, Frames: 3, Step: 3, Stride: 2, Format: "tfrecord"},
	} {
		o.Dataset, o.Target = dataset.TCIR, "Vmax"
		a, records, clips := readArchive(o.Root, clipOptions(o)), t.TempDir(), t.TempDir()
		must(0, run(a.Options, clips, 3))
		a.checkClips(t, clips)
		must(0, run(Options{Command: manifest.Convert, Source: o.Source, ValidFrom: o.ValidFrom, Channels: o.Channels, Crop: o.Crop}, records, 3))
		a.checkRecords(t, records)
	}
}

// stormForms returns a root for each form in which TCIR comes.
func stormForms(t *testing.T) map[string]string {
	plain, packed, chunked, swapped := files{}, files{}, files{}, files{}
	for _, name := range tcir.Names {
		h5 := hdf5test.Gunzip(t, fixtures+name+".h5.gz")
		plain[name+".h5"], packed[name+".h5.tar.gz"] = h5, gzipped(endTar(files{"h5": h5}.appendSample(nil, name)))
		chunked[name+".h5"] = h5
		matrix := must(npy.Parse(must(os.ReadFile(fixtures + name + ".npy"))))
		swapped[name+".npy"], swapped[name+".csv"] = encode(3, npy.Float32, must(matrix.Float64s()), matrix.Shape...), must(os.ReadFile(fixtures+name+".csv"))
	}
	chunked[tcir.Names[1]+".h5"] = hdf5test.Gunzip(t, "../testdata/hdf5/tcir-chunked.h5.gz")
	return map[string]string{
		".h5": plain.write(t.TempDir()), ".h5.tar.gz": packed.write(t.TempDir()), "chunked .h5": chunked.write(t.TempDir()),
		"Fortran, big-endian .npy": swapped.write(t.TempDir()), "a URL": serve(t, chunked.write(t.TempDir())),
	}
}

func TestEveryFormOfTCIRGivesTheSameBytes(t *testing.T) {
	t.Parallel()
	forms := stormForms(t)
	for _, o := range []Options{{Command: manifest.Convert}, clipOptions(Options{Target: "Vmax"})} {
		o.Dataset, o.Root, o.ValidFrom = dataset.TCIR, fixtures, 2015
		want := t.TempDir()
		must(0, run(o, want, 1))
		for form, root := range forms {
			t.Run(o.Command+" of "+form, func(t *testing.T) {
				o.Root = root
				whole, shared := t.TempDir(), t.TempDir()
				must(0, errors.Join(run(o, whole, 4), runTasks(o, shared, 2)))
				checkSame(t, whole, want, namingInputs...)
				checkSame(t, shared, whole)
			})
		}
	}
}
