package convert

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"fmriprep-go/clips"
	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/job"
	"fmriprep-go/internal/manifest"
	"fmriprep-go/internal/npy"
	"fmriprep-go/internal/plan"
	"fmriprep-go/mask"
)

func TestNaNsCountOnlyWhereTheyReachTheOutput(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		Options
		frame int
		bad   bool
	}{
		"in a clip":       {Options{}, 2, true},
		"between clips":   {Options{Stride: 6}, 5, false},
		"between steps":   {Options{Step: 2}, 3, false},
		"on a later step": {Options{Step: 2, Stride: 3}, 3, true},
		"outside the roi": {Options{ROI: "roi.npy", Normalize: "clip"}, 2, false},
		"in no parcel":    {Options{Parcellate: "atlas.npy"}, 2, false},
		"under a clamp":   {Options{Clamp: 1}, 2, true},
	} {
		w, folder := newWorld(dataset.V3, 1, 5), t.TempDir()
		w.roi[0], w.runs[1].bold[c.frame][0], w.runs[2].bold[c.frame][0] = false, math.NaN(), math.Inf(-1)
		for _, way := range []string{"file", "gzip"} {
			err := run(streamed(w.write(folder, c.Options), way, ""), filepath.Join(folder, way), 1)
			if c.bad {
				wantError(t, err, fmt.Sprintf("bold.npy: frame %d: it has a non-finite value", c.frame))
			} else if err != nil {
				t.Errorf("%s, by %s: %v", name, way, err)
			}
		}
	}
}

// oneTar returns the options for a generic tar of these samples, whose keys are 0, 1…
func oneTar(folder string, o Options, samples ...files) Options {
	var tar []byte
	for key, sample := range samples {
		tar = sample.appendSample(tar, fmt.Sprint(key))
	}
	o.Dataset, o.Root = dataset.Generic, files{"0.tar": endTar(tar)}.write(filepath.Join(folder, "in"))
	return clipOptions(o)
}

func zeros(dtype npy.DType, shape ...int) []byte {
	return npy.Array{DType: dtype, Shape: shape, Data: make([]byte, npy.Header{DType: dtype, Shape: shape}.DataSize())}.Encode()
}

// A stream is staged before the plan has seen it.
func TestStreamsAreJudgedAsFilesAre(t *testing.T) {
	t.Parallel()
	for _, way := range []string{"file", "gzip"} {
		for words, times := range map[string][]byte{
			"must hold real numbers, not complex128": zeros(npy.Complex128, 4),
			"must have one value for each frame":     zeros(npy.Int32, 4, 2),
			"too large for the output's dtype":       encode(0, npy.Uint8, []float64{9, 8, 9, 9}, 4),
		} {
			o := oneTar(t.TempDir(), Options{Arrays: []string{"t.npy"}, TimeArray: "t.npy"}, files{"t.npy": times})
			wantError(t, run(streamed(o, way, ""), t.TempDir(), 1), words)
		}

		folder, usual := files{"atlas.npy": encode(0, npy.Int8, []float64{1, 1, 2}, 3)}.write(t.TempDir()), files{dataset.Bold: zeros(npy.Float16, 4, 3)}
		o := oneTar(folder, Options{Parcellate: filepath.Join(folder, "atlas.npy"), OnError: Skip}, files{dataset.Bold: zeros(npy.Float16, 4, 5)}, usual, usual)
		must(0, run(streamed(o, way, ""), filepath.Join(folder, "out"), 1))
		if m, clips := readClips(filepath.Join(folder, "out")); len(clips) != 2 || len(m.Skipped) != 1 || m.Skipped[0].Key != "0" {
			t.Errorf("by %s, %d clips are left and %v are skipped", way, len(clips), m.Skipped)
		}
	}
}

func TestAnOddRunAloneInAStreamIsSkipped(t *testing.T) {
	t.Parallel()
	folder, usual := files{"atlas.npy": encode(0, npy.Int8, []float64{1, 1, 2}, 3)}.write(t.TempDir()), files{dataset.Bold: zeros(npy.Float16, 4, 3)}
	o := oneTar(folder, Options{Parcellate: filepath.Join(folder, "atlas.npy"), OnError: Skip}, usual, usual)
	files{"1.tar": endTar(files{dataset.Bold: zeros(npy.Float16, 4, 5)}.appendSample(nil, "odd"))}.write(o.Root)
	must(0, run(streamed(o, "gzip", ""), filepath.Join(folder, "out"), 1))
	if m, clips := readClips(filepath.Join(folder, "out")); len(clips) != 2 || len(m.Skipped) != 1 || m.Skipped[0].Key != "odd" {
		t.Errorf("%d clips are left and %v are skipped", len(clips), m.Skipped)
	}
}

func TestAnEventNeverHidesALabel(t *testing.T) {
	t.Parallel()
	folder := files{"labels.csv": []byte("sub,score\n0,10\n")}.write(t.TempDir())
	sample := files{dataset.Bold: zeros(npy.Float16, 9, 1), "meta.json": []byte(`{"sub":0,"tr":1}`), "events.json": []byte(`[{"onset":0,"score":3}]`)}
	o := oneTar(folder, Options{Mode: plan.Event, Labels: filepath.Join(folder, "labels.csv"), Target: "score"}, sample)
	wantError(t, run(o, t.TempDir(), 1), "labels.csv and the events", "differ in score")
}

func TestFramesThatWereNotStagedAreNeverRead(t *testing.T) {
	staged := track{Cover: clips.Cover{{First: 4, Count: 4}}, from: strings.NewReader("minetheirs"), frameBytes: 1}
	for first, want := range map[int]error{3: errNotPrepared, 4: nil, 5: errNotPrepared, 8: errNotPrepared} {
		if err := staged.read(make([]byte, 4), first); !errors.Is(err, want) {
			t.Errorf("from frame %d: got %v, want %v", first, err, want)
		}
	}
}

func TestRunStatsMustAgreeInSize(t *testing.T) {
	t.Parallel()
	sample := func(size int) files {
		return files{"x.npy": zeros(npy.Float32, 4, 2), "mean.npy": zeros(npy.Float32, size), "std.npy": zeros(npy.Float32, size)}
	}
	o := oneTar(t.TempDir(), Options{Arrays: []string{"x.npy"}, RunStats: true}, sample(4), sample(4), sample(204))
	wantError(t, run(o, t.TempDir(), 1), "0.tar: 2:", "mean of 204 values", "mean of 4 values")
}

func TestSeveralSignalsAreTreatedAlike(t *testing.T) {
	t.Parallel()
	codes, out := zeros(npy.Uint8, 4, 2), t.TempDir()
	o := oneTar(t.TempDir(), Options{Arrays: []string{"l.bold.npy", "r.bold.npy"}}, files{"l.bold.npy": codes, "r.bold.npy": codes})
	must(0, run(o, out, 1))
	if m, _ := readClips(out); m.Arrays["l.bold"].Offset != -2.5 || m.Arrays["r.bold"].Offset != -2.5 {
		t.Errorf("the codes decode as %v", m.Arrays)
	}
	o.Normalize = "frame"
	wantError(t, run(o, t.TempDir(), 1), "transforms take one signal")
}

func TestARunTooLongForUnGSRIsRefusedByTheScan(t *testing.T) {
	t.Parallel()
	o := oneTar(t.TempDir(), Options{UnGSR: true}, files{dataset.Bold: zeros(npy.Uint8, dataset.MaxUnGSRFrames+1, 1), "misc.npz": nil})
	wantError(t, withJob(o, t.TempDir(), 1, func(ctx context.Context, _ job.Runner, j *Job) error { return j.Survey(ctx) }), "up to 65536 frames")
}

func TestValuesTooLargeForFloat16AreRefused(t *testing.T) {
	o := oneTar(t.TempDir(), Options{DType: "float16"}, files{dataset.Bold: encode(0, npy.Float32, []float64{0, 1, 70000, 3}, 4, 1)})
	wantError(t, run(o, t.TempDir(), 1), "0.tar: 0: bold.npy: frame 2: it has a value too large")
}

func TestSkipStillAppliesAfterFailuresThatKeptDownloads(t *testing.T) {
	w, folder := newWorld(dataset.V3, 1, 5), t.TempDir()
	w.runs[0].bold[0][0] = math.NaN()
	o, out := streamed(w.write(folder, Options{OnError: "fail"}), "pipe", ""), filepath.Join(folder, "out")
	for range 2 {
		wantError(t, run(o, out, 1), "--on-error skip")
	}
	must(0, os.Remove(filepath.Join(folder, "in", "hcp-flat_000000.tar"))) // it must not be fetched again
	o.OnError = Skip
	must(0, run(o, out, 1))
	naive{w, o}.checkOutput(t, out)
}

// The first clip gives the size of all, and the output is reserved before bad values are found.
func TestSkippingARunAddsNoShard(t *testing.T) {
	signal := zeros(npy.Float16, 150_000, 1)
	wordy := files{dataset.Bold: signal, "meta.json": []byte(`{"note":"` + strings.Repeat("x", 4000) + `"}`)}
	o := oneTar(t.TempDir(), Options{Frames: 1, OnError: Skip}, files{dataset.Bold: zeros(npy.Float16, 1, 1)}, wordy)
	must(0, withJob(o, t.TempDir(), 1, func(ctx context.Context, _ job.Runner, j *Job) error {
		must(0, j.Survey(ctx))
		reserved := len(j.product.outputs())
		must(0, j.planWithout(map[string]bool{"0": true}))
		if got := len(j.product.outputs()); got > reserved {
			t.Errorf("%d files, and %d were reserved", got, reserved)
		}
		return nil
	}))
}

// It is not parallel, since the limit is the whole process's.
func TestManyTarsUnderASmallOpenFileLimit(t *testing.T) {
	w, folder := newWorld(mixedV1, 1, 200), t.TempDir()
	o, out := w.write(folder, Options{UnGSR: true, Frames: 2, Stride: 9}), filepath.Join(folder, "out")
	var limit unix.Rlimit
	must(0, unix.Getrlimit(unix.RLIMIT_NOFILE, &limit))
	must(0, unix.Setrlimit(unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: 56, Max: limit.Max}))
	defer func() { must(0, unix.Setrlimit(unix.RLIMIT_NOFILE, &limit)) }()
	must(0, run(o, out, 4))
	naive{w, o}.checkOutput(t, out)
}

func TestFamiliesAndUnaskedLabelsReachNoFile(t *testing.T) {
	folder := files{"people.csv": []byte("Subject,Family_ID,Sex,Drugs\n0,SECRET1,F,SECRET\n1,SECRET1,M,SECRET\n2,SECRET2,M,SECRET\n")}.write(t.TempDir())
	table, out := filepath.Join(folder, "people.csv"), filepath.Join(folder, "out")
	o := newWorld(dataset.V1, 1, 5).write(folder, Options{Labels: table, Groups: table, Target: "Sex", SplitRatio: []string{"a=0.6", "b=0.4"}})
	must(0, run(o, out, 2))
	for name, data := range readFolder(out) {
		if strings.Contains(string(data), "SECRET") || strings.Contains(string(data), "Drugs") || strings.Contains(string(data), folder) {
			t.Errorf("%s holds restricted data or a path", name)
		}
	}
	m, clips := readClips(out)
	twins := clips[slices.IndexFunc(clips, func(c clip) bool { return c.text("sub") == "0" })].split
	for _, c := range clips {
		if (c.split == twins) != (c.text("sub") != "2") || (c.Class == 0) != (c.text("sub") == "0") || m.Target.Type != manifest.Class {
			t.Errorf("%v is in %s with the class %d", c.Fields, c.split, c.Class)
		}
	}
}

func TestClipsDoNotDependOnHowRunsArePacked(t *testing.T) {
	w, a, b := newWorld(dataset.V1, 1, 5), t.TempDir(), t.TempDir()
	o := Options{Mode: plan.Random, Oversample: 2, UnGSR: true}
	must(0, run(w.write(t.TempDir(), o), a, 2))
	slices.Reverse(w.runs)
	must(0, run(w.write(t.TempDir(), o), b, 2))
	checkSame(t, b, a, namingInputs...)
}

func FuzzParsePad(f *testing.F) {
	for _, seed := range []string{"144x320", "1X1", "", "x", "0x5", "-2x-2", "4097x4096", "99999999999999999999x1", "2x3x4"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		rows, columns, err := ParsePad(text)
		if err != nil || text == "" {
			return
		}
		if rows < 1 || columns < 1 || float64(rows)*float64(columns) > mask.MaxPixels || !strings.HasSuffix(text, fmt.Sprint(columns)) {
			t.Errorf("%q gives %dx%d", text, rows, columns)
		}
	})
}
