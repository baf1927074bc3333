package preview

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"fmriprep-go/internal/field"
	"fmriprep-go/internal/manifest"
	"fmriprep-go/internal/npy"
	"fmriprep-go/internal/shard"
)

// indexedOutput returns an output that has only an index. Its clips, three to a shard, are each a class and a run.
func indexedOutput(t *testing.T, clips ...string) *output {
	t.Helper()
	o := &output{folder: t.TempDir(), Manifest: &manifest.Manifest{Target: &manifest.Target{Field: "label", Type: manifest.Class}}}
	split, schema := &manifest.Split{}, shard.Schema{
		Arrays:  []shard.Array{{Name: "bold", DType: npy.Uint8, Shape: []int{1, 1}}},
		Columns: []shard.Column{{Name: "label", Kind: field.String}, {Name: "key", Kind: field.String}},
	}
	for part := range slices.Chunk(clips, 3) {
		split.Shards = append(split.Shards, manifest.Shard{Bytes: int64(len(split.Shards)), Clips: len(part)})
	}
	o.Splits = map[string]*manifest.Split{".": split}
	file, err := os.Create(filepath.Join(o.folder, manifest.IndexPath(".")))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	index := shard.NewIndexWriter(file, schema, shard.Tar{})
	for _, clip := range clips {
		fields := field.Fields{{Name: "label", Value: field.OfString(clip[:1])}, {Name: "key", Value: field.OfString(clip[1:])}}
		if err := index.Add("shard", shard.Clip{Fields: fields}); err != nil {
			t.Fatal(err)
		}
	}
	if err := index.Close(); err != nil {
		t.Fatal(err)
	}
	return o
}

func TestChooseTakesClassesInTurn(t *testing.T) {
	o := indexedOutput(t, "a1", "a1", "a2", "b1", "a2", "b2", "c2")
	for _, c := range []struct {
		options Options
		want    []int
	}{
		{Options{Count: 4}, []int{0, 3, 6, 1}},
		{Options{Count: 3, Classes: []string{"c", "b"}}, []int{3, 6, 5}},
		{Options{Count: 9, Classes: []string{"a"}, Keys: []string{"2"}}, []int{2, 4}},
		{Options{Count: 2, Classes: []string{"a"}, Keys: []string{"1", "2"}}, []int{0, 2}},
		{Options{Count: 1, Classes: []string{"c"}, Keys: []string{"1"}}, nil},
	} {
		chosen, err := o.choose(t.Context(), c.options)
		var got []int
		for _, clip := range chosen {
			got = append(got, 3*int(clip.shard.Bytes)+clip.position)
		}
		if !slices.Equal(got, c.want) || (err != nil) != (c.want == nil) {
			t.Errorf("%+v: got %v and %v, want %v", c.options, got, err, c.want)
		}
	}
}
