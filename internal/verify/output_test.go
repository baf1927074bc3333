package verify_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fmriprep-go/internal/field"
	"fmriprep-go/internal/job"
	"fmriprep-go/internal/manifest"
	"fmriprep-go/internal/npy"
	"fmriprep-go/internal/shard"
	"fmriprep-go/internal/verify"
)

type silence struct{}

func (silence) Begin(string, int64) {}
func (silence) Advance(int64)       {}
func (silence) Warn(string)         {}

var env = job.Env{Workers: 2, Progress: silence{}}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func put(t testing.TB, folder, name string, data []byte) {
	must(t, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o777))
	must(t, os.WriteFile(filepath.Join(folder, name), data, 0o666))
}

// wantProblems takes the start of each problem's message, in order.
func wantProblems(t *testing.T, report *verify.Report, err error, want ...string) {
	t.Helper()
	must(t, err)
	fits := func(p verify.Problem, start string) bool {
		return strings.HasPrefix(p.Message, start) && strings.Contains(p.Message, p.File) && slices.Contains(report.Damaged, p.File)
	}
	if !slices.EqualFunc(report.Problems, want, fits) || report.OK != (len(want) == 0) {
		t.Errorf("got %q, want %q", report.Problems, want)
	}
}

// output is an output of clips before its checksums are taken, so that a test
// can make one that is inconsistent but not corrupted.
type output struct {
	manifest.Manifest
	files map[string][]byte
}

// newOutput takes the subject of each clip of train and of test. Shards have two clips.
func newOutput(t *testing.T, train, test string) *output {
	o := &output{files: map[string][]byte{}}
	o.FormatVersion, o.Command, o.Format, o.SplitBy = job.FormatVersion, manifest.Clips, "tar", "sub"
	o.Arrays = map[string]manifest.Array{"bold": {Shape: []int{2, 300}, DType: npy.Uint8}}
	o.Splits = map[string]*manifest.Split{"empty": {}}
	for name, list := range map[string]string{"train": train, "test": test} {
		subjects := strings.Fields(list)
		schema, split := shard.SchemaOf(&o.Manifest), &manifest.Split{Clips: len(subjects)}
		schema.Columns = []shard.Column{{Name: "sub", Kind: field.String}, {Name: "source_shard", Kind: field.Int}}
		var rows bytes.Buffer
		index := shard.NewIndexWriter(&rows, schema, shard.Tar{})
		for group := range slices.Chunk(subjects, 2) {
			path, size := fmt.Sprintf("%s/%[1]s-%06d.tar", name, len(split.Shards)), int64(1024)
			for _, subject := range group {
				clip := shard.Clip{Fields: field.Fields{{Name: "sub", Value: field.OfString(subject)}, {Name: "source_shard", Value: field.OfInt(7)}}}
				must(t, index.Add(path, clip))
				clipBytes, _ := shard.NewTarEncoder(schema).Measure(clip)
				size += clipBytes
			}
			o.files[path] = make([]byte, size)
			split.Shards = append(split.Shards, manifest.Shard{File: o.describe(path), Clips: len(group)})
		}
		must(t, index.Close())
		o.Splits[name], o.files[manifest.IndexPath(name)] = split, rows.Bytes()
		o.files["subjects_"+name+".txt"] = []byte(strings.Join(subjects, "\n") + "\n")
	}
	return o
}

func (o *output) describe(path string) job.File {
	return job.File{Path: path, Bytes: int64(len(o.files[path])), XXH3: job.Hash(o.files[path])}
}

func (o *output) write(t *testing.T) string {
	out := t.TempDir()
	for path, data := range o.files {
		put(t, out, path, data)
		o.Files = append(o.Files, o.describe(path))
	}
	text, err := job.Marshal(o.Manifest)
	must(t, err)
	put(t, out, job.ManifestName, text)
	return out
}

func TestSoundOutput(t *testing.T) {
	report, err := verify.Output(t.Context(), env, newOutput(t, "1 2 1", "3").write(t))
	wantProblems(t, report, err)
	if report.Files != 7 || report.Clips != 4 || report.Disjoint != "sub" {
		t.Errorf("got %+v", report)
	}
}

func TestEveryDamagedFileIsNamedOnce(t *testing.T) {
	o := newOutput(t, "1 2 1", "3")
	out := o.write(t)
	o.files["train/train-000000.tar"][700] ^= 1
	put(t, out, "train/train-000000.tar", o.files["train/train-000000.tar"])
	put(t, out, "test/index.parquet", o.files["train/index.parquet"])
	put(t, out, "subjects_train.txt", []byte("9\n"))
	must(t, os.Remove(out+"/train/train-000001.tar"))
	report, err := verify.Output(t.Context(), env, out)
	wantProblems(t, report, err, "subjects_train.txt has 2 bytes, not 6", "test/index.parquet has ",
		"train/train-000000.tar has checksum", "train/train-000001.tar is missing")
}

func TestInconsistentOutputs(t *testing.T) {
	for name, c := range map[string]struct {
		test   string
		change func(o *output, train *manifest.Split)
		want   []string
	}{
		"leak in another spelling": {"sub-02", func(*output, *manifest.Split) {}, []string{"train/index.parquet: the splits test and train leak: both have sub 2"}},
		"leak of an input tar": {"3", func(o *output, _ *manifest.Split) { o.SplitBy = "shard" },
			[]string{"train/index.parquet: the splits test and train leak: both have shard 7"}},
		"subjects shared by choice": {"2", func(o *output, _ *manifest.Split) { o.SplitBy = "" }, nil},
		"total": {"3", func(_ *output, train *manifest.Split) { train.Clips++ },
			[]string{"manifest.json: the split train has 4 clips, but its shards add up to 3"}},
		"classes": {"3", func(_ *output, train *manifest.Split) { train.Classes = map[string]int{"a": 1, "b": 1} },
			[]string{"manifest.json: the split train has 3 clips, but its classes add up to 2"}},
		"checksum in the split": {"3", func(_ *output, train *manifest.Split) { train.Shards[0].XXH3 = "0" },
			[]string{"manifest.json: its splits and its files disagree about train/train-000000.tar"}},
		"clips of a shard": {"3", func(_ *output, train *manifest.Split) { train.Shards[0].Clips, train.Shards[1].Clips = 1, 2 },
			[]string{`train/index.parquet: row 2: it names "train/train-000000.tar", where the manifest has clip 1 of the 2 in train/train-000001.tar`}},
		"short index": {"3", func(_ *output, train *manifest.Split) { train.Clips, train.Shards[1].Clips = 4, 2 },
			[]string{"train/index.parquet: it ends after 1 of the 2 clips in train/train-000001.tar"}},
		"long index": {"3", func(_ *output, train *manifest.Split) { train.Clips, train.Shards = 2, train.Shards[:1] },
			[]string{"manifest.json: its files have the shard train/train-000001.tar, which is in no split", "train/index.parquet: row 3: "}},
		"offsets": {"3", func(o *output, _ *manifest.Split) { o.Arrays["bold"].Shape[1] = 3000 },
			[]string{"test/index.parquet: row 1: clip 1 of test/test-000000.tar cannot lie at the offset 640", "train/index.parquet: row 1: "}},
		"subjects": {"3", func(o *output, _ *manifest.Split) { o.files["subjects_train.txt"] = []byte("01\n3\n") },
			[]string{"subjects_train.txt: it lacks 2", "subjects_train.txt: it lists 3"}},
		"no arrays": {"3", func(o *output, _ *manifest.Split) { o.Arrays = nil }, []string{"manifest.json: it lists no arrays"}},
	} {
		t.Run(name, func(t *testing.T) {
			o := newOutput(t, "1 2 1", c.test)
			c.change(o, o.Splits["train"])
			report, err := verify.Output(t.Context(), env, o.write(t))
			wantProblems(t, report, err, c.want...)
		})
	}
}

func TestFieldThatNoIndexHasIsAWarning(t *testing.T) {
	o := newOutput(t, "1", "2")
	o.SplitBy = "site"
	report, err := verify.Output(t.Context(), env, o.write(t))
	wantProblems(t, report, err)
	if report.Disjoint != "" || len(report.Warnings) == 0 {
		t.Errorf("got %+v", report)
	}
}

func TestStrays(t *testing.T) {
	o := newOutput(t, "1", "2")
	o.Inputs = []job.Input{{Name: "in-0.tar", Size: 1}}
	out := o.write(t)
	for _, name := range []string{"train/train-000009.tar", "old/deep/x.tfrecord.train", "x.arrow", "notes.txt", "train/._train-000000.tar", "raw/in-0.tar", "raw/in-1.tar", "plans/epoch-0000.npy"} {
		put(t, out, name, []byte("x"))
	}
	put(t, out, "plans/manifest.json", []byte(`{"format_version": 1, "command": "sample"}`))
	report, err := verify.Output(t.Context(), env, out)
	wantProblems(t, report, err, "old/deep/x.tfrecord.train: it is a stray", "train/train-000009.tar: it is a stray", "x.arrow: it is a stray")
	report, err = verify.Output(t.Context(), env, out+"/plans")
	wantProblems(t, report, err)
}

func TestFoldersWithoutASoundManifest(t *testing.T) {
	out := t.TempDir()
	if _, err := verify.Output(t.Context(), env, out); err == nil || !strings.Contains(err.Error(), "holds no output") {
		t.Errorf("got %v", err)
	}
	put(t, out, job.ManifestName, []byte(`{"format_version": 1, "comm`))
	report, err := verify.Output(t.Context(), env, out)
	wantProblems(t, report, err, filepath.Join(out, "manifest.json is damaged"))
}
