package dataset

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fmriprep-go/internal/job"
	"fmriprep-go/internal/npy"
	"fmriprep-go/internal/wds"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("got %v, want an error with %q", err, word)
		}
	}
}

// warnings is a job.Progress that keeps what it is warned of.
type warnings []string

func (*warnings) Begin(string, int64)   {}
func (*warnings) Advance(int64)         {}
func (w *warnings) Warn(message string) { *w = append(*w, message) }

// files are contents by name: of a folder, a tar or a sample.
type files map[string][]byte

// with returns a copy that has other data under a name, or nothing if data is nil.
func (f files) with(name string, data []byte) files {
	changed := maps.Clone(f)
	if changed[name] = data; data == nil {
		delete(changed, name)
	}
	return changed
}

// as returns a sample's members as a tar holds them, without its end.
func (f files) as(key string) (tar []byte) {
	for _, ext := range slices.Sorted(maps.Keys(f)) {
		size := int64(len(f[ext]))
		tar = slices.Concat(wds.AppendHeader(tar, key+"."+ext, size), f[ext], make([]byte, wds.Padding(size)))
	}
	return tar
}

func tarOf(samples ...[]byte) []byte {
	return append(slices.Concat(samples...), make([]byte, wds.EndSize)...)
}

// folder writes the files into a new folder.
func (f files) folder(t *testing.T) string {
	folder := t.TempDir()
	for name, data := range f {
		path := filepath.Join(folder, name)
		must(0, os.MkdirAll(filepath.Dir(path), 0o777))
		must(0, os.WriteFile(path, data, 0o666))
	}
	return folder
}

// counting returns an array of the values 0, 1, 2…
func counting(dtype npy.DType, shape ...int) npy.Array {
	values := make([]float64, npy.Header{Shape: shape}.Items())
	for i := range values {
		values[i] = float64(i)
	}
	return npy.FromFloat64s(dtype, shape, values)
}

func misc(frames, width int) []byte {
	row := counting(npy.Float32, width)
	return encodeArchive(map[string]npy.Array{
		"mean": row, "std": counting(npy.Float16, 1, width), "beta": row, "offset": row, "global_signal": counting(npy.Float64, frames),
	})
}

// sparseMask returns a 2x3 mask with a pixel in each column, the last in the given row.
func sparseMask(lastRow float64) []byte {
	return encodeArchive(map[string]npy.Array{
		"row":   npy.FromFloat64s(npy.Int32, []int{3}, []float64{0, 0, lastRow}),
		"col":   counting(npy.Int32, 3),
		"data":  npy.FromFloat64s(npy.Bool, []int{3}, []float64{1, 1, 1}),
		"shape": npy.FromFloat64s(npy.Int64, []int{2}, []float64{2, 3}),
	})
}

// A run of 5 frames of 3 pixels in each layout.
var (
	v1Run = files{
		Bold: counting(npy.Uint8, 5, 3).Encode(), miscMember: misc(5, 3), metaMember: []byte(`{"mag":"3T"}`),
		eventsMember: []byte(`[{"onset":1.5,"duration":2,"trial_type":"fear"}]`),
	}
	v2Run = v1Run.with(miscMember, nil).with(maskMember, sparseMask(1)).with(Bold, fortranHalves(counting(npy.Uint8, 5, 3)))
	v3Run = files{
		Bold: counting(npy.Float16, 5, 3).Encode(), metaMember: []byte(`{"mag":"3T","tr":0.8}`),
		"mean.npy": counting(npy.Float32, 3).Encode(), "std.npy": counting(npy.Float32, 3).Encode(),
	}
)

// scanTar scans a tar named in.tar, in memory.
func scanTar(dataset string, s *Scanner, tar []byte) (Catalog, *Contents, error) {
	input := Input{Name: "in.tar", Number: 7, Parts: []Part{{Location: "in.tar"}}}
	contents := &Contents{Input: input}
	contents.parts = append(contents.parts, section(bytes.NewReader(tar), wds.Member{Size: int64(len(tar))}))
	s.Root = &Root{Dataset: dataset, Inputs: []Input{input}}
	if s.Arrays == nil {
		s.Arrays = []string{Bold}
	}
	catalog, err := s.Scan(0, contents)
	return catalog, contents, err
}

func locate(t *testing.T, source Source) (*Root, error) {
	root, err := Locate(t.Context(), job.Env{Workers: 2, Progress: new(warnings)}, source, "")
	t.Cleanup(root.Close)
	return root, err
}

// gather scans all of a root.
func gather(t *testing.T, s *Scanner) ([]*Run, []Fault, error) {
	var catalogs []*Catalog
	for i, input := range s.Root.Inputs {
		contents := must(input.OpenOrSpool(t.Context(), t.TempDir(), new(warnings)))
		catalog, err := s.Scan(i, contents)
		contents.Close()
		if err != nil {
			return nil, nil, err
		}
		catalogs = append(catalogs, &catalog)
	}
	return s.Root.Gather(catalogs)
}

func scannerOf(t *testing.T, source Source, arrays ...string) *Scanner {
	return must(must(locate(t, source)).NewScanner(t.Context(), Reading{Arrays: arrays}))
}
