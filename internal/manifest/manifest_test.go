package manifest

import (
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"fmriprep-go/internal/job"
)

const sound = `{"format_version": 1, "command": "clips", "mask": "mask.npy",
"arrays": {"mean": {"position": 1, "shape": [3], "dtype": "float32"}, "bold": {"shape": [16, 3], "dtype": "uint8"}},
"target": {"field": "task", "type": "class", "class_map": "task_class_map.json"},
"splits": {"train": {"clips": 2, "shards": [{"path": "train/0.tar", "bytes": 9, "clips": 2}]}, "test": {"shards": []}}}`

func read(t *testing.T, name, text string) (*Manifest, error) {
	out := t.TempDir()
	if err := os.CopyFS(out, fstest.MapFS{name: {Data: []byte(text)}}); err != nil {
		t.Fatal(err)
	}
	return Read(out)
}

func TestRead(t *testing.T) {
	m, err := read(t, job.ManifestName, sound)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(m.ArrayNames(), []string{"bold", "mean"}) || !slices.Equal(m.SplitNames(), []string{"test", "train"}) ||
		m.Splits["train"].Shards[0] != (Shard{job.File{Path: "train/0.tar", Bytes: 9}, 2}) {
		t.Errorf("got %+v", m)
	}
	if _, err := Parse([]byte(strings.NewReplacer(`"clips",`, `"convert",`, "[16,", "[-1,").Replace(sound))); err != nil {
		t.Errorf("storms of any length: %v", err)
	}
}

func TestReadRefuses(t *testing.T) {
	for _, c := range [][3]string{
		{`"clips",`, `"join",`, "an output of join"},
		{`"arrays"`, `"other"`, "lists no arrays"},
		{`"uint8"`, `"object"`, "the array bold"},
		{`[16,`, `[-1,`, "the array bold"},
		{`[16, 3]`, `[65536, 65536]`, "the array bold"},
		{`{"shards": []}`, `null`, "the split test"},
		{`"test"`, `".."`, "outside the output"},
		{`"mask.npy"`, `"/mask.npy"`, "outside the output"},
		{`"task_`, `"../task_`, "outside the output"},
		{`train/0`, `../0`, "outside the output"},
		{`train/0.tar`, ``, "the split train: a shard has no path"},
		{`"class",`, `"colour",`, `type is "colour"`},
		{`"position": 1`, `"position": 0`, "positions"},
		{`"bytes": 9`, `"bytes": -9`, "a count is -9"},
		{`"clips": 2}`, `"clips": -2}`, "a count is -2"},
		{`"clips": 2,`, `"classes": {"a": -2},`, "a count is -2"},
		{`"mask":`, `"dropped_by_class": {"overlap": {"a": -1}}, "mask":`, "a count is -1"},
		{`"mask":`, `"shared": [{"frames": -1}], "mask":`, "a count is -1"},
	} {
		if _, err := read(t, job.ManifestName, strings.Replace(sound, c[0], c[1], 1)); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("with %s: got %v, want %q", c[1], err, c[2])
		}
	}
	for name, want := range map[string]string{"notes": "not an output", job.StateFolder + "/job.json": "is unfinished"} {
		if _, err := read(t, name, `{"command": "clips", "id": "x"}`); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(sound))
	f.Fuzz(func(t *testing.T, text []byte) {
		m, err := Parse(text)
		if err != nil {
			return
		}
		written, err := job.Marshal(m)
		if err == nil {
			_, err = Parse(written)
		}
		if err != nil {
			t.Errorf("it does not read back: %v", err)
		}
	})
}
