package convert

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"fmriprep-go/internal/job"
	"fmriprep-go/internal/manifest"
	"fmriprep-go/internal/npy"
	"fmriprep-go/internal/plan"
	"fmriprep-go/internal/shard"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t rapid.TB, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Fatalf("got %v, want an error with %q", err, word)
		}
	}
}

type silence struct{}

func (silence) Begin(string, int64) {}
func (silence) Advance(int64)       {}
func (silence) Warn(string)         {}

// files are contents by name: of a folder or a sample.
type files map[string][]byte

func (f files) write(folder string) string {
	for name, data := range f {
		path := filepath.Join(folder, name)
		must(0, os.MkdirAll(filepath.Dir(path), 0o777))
		must(0, os.WriteFile(path, data, 0o666))
	}
	return folder
}

func readFolder(folder string) files {
	found, tree := files{}, os.DirFS(folder)
	must(0, fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			found[path], err = fs.ReadFile(tree, path)
		}
		return err
	}))
	return found
}

// namingInputs are the files that say where the data came from.
var namingInputs = []string{job.ManifestName, shard.CardName}

func checkSame(t rapid.TB, got, want string, except ...string) {
	t.Helper()
	a, b := readFolder(got), readFolder(want)
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(a)), slices.Sorted(maps.Keys(b))) {
		if !slices.Contains(except, name) && !bytes.Equal(a[name], b[name]) {
			t.Fatalf("%s differs: it has %d bytes, want %d", name, len(a[name]), len(b[name]))
		}
	}
}

func gzipped(data []byte) []byte {
	var buffer bytes.Buffer
	writer := must(gzip.NewWriterLevel(&buffer, gzip.BestSpeed))
	must(writer.Write(data))
	must(0, writer.Close())
	return buffer.Bytes()
}

// clipOptions adds the defaults that the command line would.
func clipOptions(o Options) Options {
	o.Command, o.Format, o.Mode, o.Pick = manifest.Clips, cmp.Or(o.Format, "tar"), cmp.Or(o.Mode, plan.Seq), plan.All
	o.Frames, o.Step = cmp.Or(o.Frames, 4), cmp.Or(o.Step, 1)
	o.Stride = cmp.Or(o.Stride, o.Frames*o.Step)
	return o
}

// withJob opens the job anew, as a process would.
func withJob(o Options, out string, workers int, use func(context.Context, job.Runner, *Job) error) error {
	runner := job.Runner{Workers: workers, Progress: silence{}, Out: out}
	j, err := New(context.Background(), runner.Env, o, out)
	if err != nil {
		return err
	}
	defer j.Close()
	return use(context.Background(), runner, j)
}

func run(o Options, out string, workers int) error {
	return withJob(o, out, workers, func(ctx context.Context, runner job.Runner, j *Job) error {
		_, err := runner.Run(ctx, j)
		return err
	})
}

// runTasks shares every stage out, and runs its tasks last to first.
func runTasks(o Options, out string, tasks int) error {
	for _, stage := range job.StageNames(new(Job)) {
		count := tasks
		if stage == job.ClaimStage || stage == job.FinishStage {
			count = 1
		}
		for task := range count {
			if err := withJob(o, out, 2, func(ctx context.Context, runner job.Runner, j *Job) error {
				_, err := runner.RunStage(ctx, j, stage, job.Share{Index: count - 1 - task, Count: count})
				return err
			}); err != nil {
				return err
			}
		}
	}
	return nil
}

// clip is a clip as it reads back.
type clip struct {
	shard.Clip
	split  string
	arrays map[string]npy.Array
}

func (c clip) text(name string) string {
	value, _ := c.Fields.Get(name)
	return value.Text
}

func (c clip) number(name string) float64 {
	value, _ := c.Fields.Get(name)
	x, _ := value.Float()
	return x
}

func readClips(out string) (m *manifest.Manifest, all []clip) {
	m = must(manifest.Read(out))
	for _, split := range m.SplitNames() {
		for _, file := range m.Splits[split].Shards {
			must(0, shard.ReadOutput(out, m, file, func(read shard.Clip, arrays [][]byte) error {
				c := clip{read, split, map[string]npy.Array{}}
				c.Fields = slices.Clone(c.Fields).Share()
				for name, array := range m.Arrays {
					c.arrays[name] = npy.Array{DType: array.DType, Shape: array.Shape, Data: bytes.Clone(arrays[array.Position])}
				}
				all = append(all, c)
				return nil
			}))
		}
	}
	return m, all
}
