package convert

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/job"
	"fmriprep-go/internal/manifest"
	"fmriprep-go/internal/npy"
	"fmriprep-go/internal/plan"
	"fmriprep-go/internal/transform"
	"fmriprep-go/mask"
)

func oneOf[T any](t *rapid.T, label string, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(t, label)
}

// drawCase writes a dataset into the folder. Floats get a few NaNs, except in the first run.
func drawCase(t *rapid.T, folder string) naive {
	w := newWorld(oneOf(t, "kind", mixedV1, dataset.V2, trees, dataset.V3, several, dataset.V1), rapid.Uint64().Draw(t, "data"), 5)
	for n := rapid.IntRange(0, 3).Draw(t, "NaNs"); n > 0 && !w.isV1(); n-- {
		frame := oneOf(t, "bad frame", oneOf(t, "bad run", w.runs[1:]...).bold...)
		frame[len(frame)-1-rapid.IntRange(0, len(frame)-1).Draw(t, "bad column")] = math.NaN()
	}
	o := Options{
		Mode: oneOf(t, "mode", plan.Seq, plan.Event, plan.Random), Oversample: 1.5, Seed: rapid.Int64().Draw(t, "seed"),
		Frames: oneOf(t, "frames", 3, 1, 5), Step: oneOf(t, "step", 1, 2, 3), Stride: oneOf(t, "stride", 0, 2, 11),
		UnGSR: w.isV1() && rapid.Bool().Draw(t, "ungsr"), ROI: oneOf(t, "roi", "", "roi.npy"), Parcellate: oneOf(t, "atlas", "", "", "atlas.npy"),
		DType: oneOf(t, "dtype", "", "", "float16", "float32"), RunStats: w.kind != dataset.V2 && rapid.Bool().Draw(t, "run stats"),
		Format: oneOf(t, "format", "tar", "arrow", "tfrecord"), ShardSize: oneOf(t, "shard size", 0, 13), OnError: oneOf(t, "on error", Skip, "fail"),
	}
	if rapid.Bool().Draw(t, "adjusts") {
		o.Normalize, o.Clamp = oneOf(t, "normalize", transform.PerClip, transform.PerFrame, ""), oneOf(t, "clamp", 0, 1.5)
	}
	if o.Parcellate == "" {
		o.Layout, o.Pad = oneOf(t, "layout", "", Image), oneOf(t, "pad", "", "9x12")
	}
	return naive{w, w.write(folder, o)}
}

func checkValues(t rapid.TB, what string, array npy.Array, want []float64, tolerance float64) {
	t.Helper()
	got := must(array.Float64s())
	if len(got) != len(want) {
		t.Fatalf("%s has the shape %v, want %d values", what, array.Shape, len(want))
	}
	for i, x := range want {
		allowed := tolerance
		if array.DType == npy.Float16 && tolerance > 0 {
			allowed += math.Abs(x) / 2048
		}
		if !(math.Abs(got[i]-x) <= allowed) {
			t.Fatalf("%s: value %d is %v, want %v", what, i, got[i], x)
		}
	}
}

func (n naive) checkClip(t rapid.TB, c clip, r *recording) {
	start := int(c.number(plan.StartField))
	want := n.arrays(r, start)
	if len(c.arrays) != len(want) || c.arrays[n.signalName()].DType != n.outputDType() {
		t.Fatalf("got %d arrays and a signal of %s, want %d and %s", len(c.arrays), c.arrays[n.signalName()].DType, len(want), n.outputDType())
	}
	for name, values := range want {
		checkValues(t, fmt.Sprint(r.key, " at ", start, ": ", name), c.arrays[name], values, map[string]float64{n.signalName(): 1e-4}[name])
	}
	if n.isGeneric() && c.number(timeField) != r.times[start] {
		t.Fatalf("%s at %d has the fields %v, want the time %v", r.key, start, c.Fields, r.times[start])
	}
}

// checkOutput compares every clip, and the list of skipped runs.
func (n naive) checkOutput(t rapid.TB, out string) {
	m, clips := readClips(out)
	for _, r := range n.runs {
		var got []int
		for _, c := range clips {
			if c.text(dataset.KeyField) == r.key {
				n.checkClip(t, c, r)
				got = append(got, int(c.number(plan.StartField)))
			}
		}
		want, skipped := n.starts(r), slices.ContainsFunc(m.Skipped, func(fault dataset.Fault) bool { return fault.Key == r.key })
		if skipped {
			want = nil
		}
		if slices.Sort(got); skipped != n.isBad(r) || !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			t.Fatalf("%s has the starts %v, want %v; skipped: %v", r.key, got, want, m.Skipped)
		}
	}
	if got := must(mask.Parse(must(os.ReadFile(filepath.Join(out, manifest.MaskName))))); !slices.Equal(got.Pixels(), n.mask()) {
		t.Fatalf("the mask is %v, want %v", got.Pixels(), n.mask())
	}
}

// checkRun checks how a job ended, and reports whether it has an output.
func (n naive) checkRun(t rapid.TB, out string, err error) bool {
	if n.OnError != Skip && slices.ContainsFunc(n.runs, n.isBad) {
		wantError(t, err, "hcp-flat_00000", "bold.npy: frame ", "non-finite", "--on-error skip")
		if _, err := manifest.Read(out); err == nil {
			t.Fatalf("a failed job left a manifest")
		}
		return false
	}
	if err != nil {
		t.Fatalf("%v", err)
	}
	return true
}

// streamed returns the options that read the same tars by another way.
func streamed(o Options, way, server string) Options {
	const names = "hcp-flat_00000{0..2}.tar"
	pattern := names
	if len(o.Keys) > 0 {
		pattern = "{key}/" + names
	}
	switch way {
	case "gzip":
		tars := readFolder(o.Root)
		for name, tar := range tars {
			tars[name] = gzipped(tar)
		}
		o.Root = tars.write(o.Root + "-gzip")
	case "http":
		o.Root, o.Inputs = "", []string{server + "/" + filepath.Base(filepath.Dir(o.Root)) + "/in/" + pattern}
	case "pipe":
		o.Root, o.Inputs = "", []string{"pipe:cat " + o.Root + "/" + pattern}
	}
	return o
}

func serve(t *testing.T, folder string) string {
	server := httptest.NewServer(http.FileServer(http.Dir(folder)))
	t.Cleanup(server.Close)
	return server.URL
}

// Each case runs twice: from files in one process, and in some other manner.
func TestClipsMatchNaiveCodeHoweverTheyAreMade(t *testing.T) {
	t.Parallel()
	base := t.TempDir()
	server := serve(t, base)
	rapid.Check(t, func(t *rapid.T) {
		folder := must(os.MkdirTemp(base, ""))
		defer os.RemoveAll(folder)
		n, first, second := drawCase(t, folder), filepath.Join(folder, "first"), filepath.Join(folder, "second")
		if n.checkRun(t, first, run(n.Options, first, 1)) {
			n.checkOutput(t, first)
		}
		way, except := oneOf(t, "way", "gzip", "file", "pipe", "http"), namingInputs
		if way == "file" {
			except = nil
		}
		again := oneOf(t, "runner", run, runTasks)
		if n.checkRun(t, second, again(streamed(n.Options, way, server), second, oneOf(t, "workers or tasks", 2, 4, 1))) {
			checkSame(t, second, first, except...)
		}
	})
}

// Shards of many pieces are the ones that workers share.
func TestWorkersChangeNoByteOfLargeShards(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	must(0, dataset.WriteDemo(dataset.HCP, root))
	for _, format := range []string{"tar", "arrow", "tfrecord"} {
		o := clipOptions(Options{Dataset: dataset.HCP, Root: root, Shards: []int{1}, UnGSR: true, Format: format, Frames: 16, Stride: 20})
		one, many := t.TempDir(), t.TempDir()
		must(0, run(o, one, 1))
		must(0, run(o, many, 7))
		checkSame(t, many, one)
	}
}

func TestDryRunForetellsTheOutput(t *testing.T) {
	folder := t.TempDir()
	o, out := newWorld(dataset.V2, 1, 5).write(folder, Options{ShardSize: 7}), filepath.Join(folder, "out")
	var estimate Estimate
	must(0, withJob(o, out, 2, func(ctx context.Context, runner job.Runner, j *Job) (err error) {
		estimate, err = j.DryRun(ctx, runner)
		return err
	}))
	if _, err := os.Stat(out); err == nil {
		t.Error("a dry run made its folder")
	}
	must(0, run(o, out, 2))
	m, clips := readClips(out)
	for i, shard := range m.Splits[plan.All].Shards {
		if shard.XXH3 = ""; shard != estimate.Splits[plan.All].Shards[i] {
			t.Errorf("got %v, and the dry run said %v", shard, estimate.Splits[plan.All].Shards[i])
		}
	}
	if staged := len(clips) * len(clips[0].arrays["bold"].Data); estimate.WorkBytes != int64(staged) {
		t.Errorf("the dry run gives %d bytes of work, want %d", estimate.WorkBytes, staged)
	}
}
