package mask_test

import (
	"archive/zip"
	"bytes"
	"maps"
	"math"
	"os"
	"path/filepath"
	"testing"

	"fmriprep-go/internal/npy"
	"fmriprep-go/mask"
)

type arrays = map[string][]byte

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("../testdata/npy", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func dense(shape []int, values ...float64) []byte {
	return npy.FromFloat64s(npy.Float64, shape, values).Encode()
}

func vector(values ...float64) []byte { return dense([]int{len(values)}, values...) }

// coo returns a sparse 2x3 mask with some of its arrays replaced or, by nil, removed.
func coo(t testing.TB, changes arrays) []byte {
	t.Helper()
	members := arrays{"row": vector(1, 0, 0), "col": vector(0, 2, 1), "data": vector(1, 1, 1), "shape": vector(2, 3)}
	maps.Copy(members, changes)
	var buf bytes.Buffer
	z := zip.NewWriter(&buf)
	for name, content := range members {
		if content == nil {
			continue
		}
		w, err := z.Create(name + ".npy")
		if err != nil {
			t.Fatal(err)
		}
		if _, err := w.Write(content); err != nil {
			t.Fatal(err)
		}
	}
	if err := z.Close(); err != nil {
		t.Fatal(err)
	}
	return buf.Bytes()
}

func TestParse(t *testing.T) {
	for name, file := range map[string][]byte{
		"numbers":    dense([]int{2, 3}, 0, -1, 0.5, 200, 0, 0),
		"extra axes": dense([]int{1, 1, 2, 3, 1}, 0, 1, 1, 1, 0, 0),
		"Fortran":    bytes.Replace(dense([]int{2, 3}, 0, 1, 1, 0, 1, 0), []byte("False"), []byte("True "), 1),
		"SciPy":      fixture(t, "coo.npz"),
		"unsorted":   coo(t, nil),
		"coords":     coo(t, arrays{"row": nil, "col": nil, "coords": dense([]int{2, 3}, 1, 0, 0, 0, 2, 1)}),
		"zeros and repeats": coo(t, arrays{
			"row": vector(1, 0, 0, 0, 1, 1, 1), "col": vector(0, 2, 1, 0, 0, 2, 2), "data": vector(1, 1, 1, 0, 0, 1, -1),
		}),
	} {
		if m, err := mask.Parse(file); err != nil || draw(m) != ".##\n#..\n" {
			t.Errorf("%s: got %q, %v", name, draw(m), err)
		}
	}
}

func TestParseRefusals(t *testing.T) {
	for _, c := range []struct {
		file []byte
		want string
	}{
		{nil, "empty"},
		{vector(1, 0), "shape [2]"},
		{fixture(t, "c.npy"), "shape [2 3 4]"},
		{dense([]int{0, 1 << 40}), "no pixels"},
		{dense([]int{1, 2}, 0, math.NaN()), "NaN at row 0, column 1"},
		{npy.Array{DType: npy.Complex64, Shape: []int{1, 1}, Data: make([]byte, 8)}.Encode(), "complex64"},
		{fixture(t, "csr.npz"), "CSR"},
		{fixture(t, "dia.npz"), "DIA"},
		{fixture(t, "stored.npz"), "not a SciPy COO"},
		{fixture(t, "coo.npz")[:100], "cut short"},
		{coo(t, arrays{"col": nil}), `"col" is missing`},
		{coo(t, arrays{"row": vector(2, 0, 0)}), "row 2, column 0 is out of range"},
		{coo(t, arrays{"col": vector(-1, 0, 0)}), "out of range"},
		{coo(t, arrays{"row": vector(0.5, 0, 0)}), `"row": value 0.5`},
		{coo(t, arrays{"row": nil, "coords": vector(1, 0, 0, 0, 2, 1)}), `"coords": its shape is [6]`},
		{coo(t, arrays{"data": vector(1)}), "for 1 values"},
		{coo(t, arrays{"data": vector(1, 1, math.NaN())}), "NaN"},
		{coo(t, arrays{"shape": vector(2, 3, 4)}), "shape [2 3 4]"},
		{coo(t, arrays{"shape": vector(1<<32, 1<<32)}), "limit"},
		{coo(t, arrays{"shape": vector(make([]float64, 65)...)}), "limit"},
	} {
		_, err := mask.Parse(c.file)
		wantError(t, err, c.want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(fixture(f, "coo.npz"))
	f.Add(mask.Brain(3, 5).Encode())
	f.Fuzz(func(t *testing.T, file []byte) {
		m, err := mask.Parse(file)
		if err != nil {
			return
		}
		if again, err := mask.Parse(m.Encode()); err != nil || again != m {
			t.Fatalf("%v came back as %v, %v", m, again, err)
		}
	})
}
