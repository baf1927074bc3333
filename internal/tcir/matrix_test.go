package tcir

import (
	"bytes"
	"context"
	"errors"
	"io"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/zeebo/xxh3"
	"pgregory.net/rapid"

	"fmriprep-go/internal/hdf5/hdf5test"
	"fmriprep-go/internal/kernel"
	"fmriprep-go/internal/npy"
)

// memory is a file of a fixed size.
type memory []byte

func (m memory) WriteAt(p []byte, offset int64) (int, error) {
	if int(offset)+len(p) > len(m) {
		return 0, io.ErrShortWrite
	}
	return copy(m[offset:], p), nil
}

func mustOpen(t testing.TB, open func(io.ReaderAt, int64) (*Matrix, error), data []byte) *Matrix {
	t.Helper()
	m, err := open(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestPublishedEncodingEqualsItsPair(t *testing.T) {
	for _, name := range Names {
		path := "../../testdata/tcir/" + name
		h5, array := hdf5test.Gunzip(t, path+".h5.gz"), readFile(t, path+".npy")
		info, err := infoOfH5(h5)
		if err != nil || !reflect.DeepEqual(info, infoOfCSV(t, path+".csv")) {
			t.Errorf("%s: the info differs from the CSV: %v", name, err)
		}
		m, pair := mustOpen(t, OpenH5, h5), mustOpen(t, OpenNPY, array)
		if err := info.Check(m); err != nil || m.Height != 9 || !bytes.HasPrefix(h5[m.Offset:], array[pair.Offset:]) {
			t.Errorf("%s: the matrix differs from the array: %v", name, err)
		}
	}
}

// layouts returns the fixtures' matrix in every way that it may be stored.
func layouts(t *testing.T) map[string]*Matrix {
	matrices := map[string]*Matrix{}
	for _, name := range []string{"contiguous", "user-block", "big-endian", "float16", "float64", "chunked", "deep-index", "gzip-shuffle", "lzf", "resizable"} {
		matrices[name] = mustOpen(t, OpenH5, hdf5test.File(t, name))
	}
	shape, values := hdf5test.Matrix()
	plain, fortran := make([]float64, len(values)), make([]float64, len(values))
	for i, value := range values {
		plain[i], fortran[i/140+11*(i/20%7+7*(i/4%5+5*(i%4)))] = float64(value), float64(value)
	}
	for _, dtype := range []npy.DType{npy.Float32, npy.Float64} {
		matrices["npy "+string(dtype)] = mustOpen(t, OpenNPY, npy.FromFloat64s(dtype, shape, plain).Encode())
		file := bytes.Replace(npy.FromFloat64s(dtype, shape, fortran).Encode(), []byte("False"), []byte("True "), 1)
		matrices["Fortran "+string(dtype)] = mustOpen(t, OpenNPY, file)
	}
	return matrices
}

func TestDecodesAnyRowsInAnyBudget(t *testing.T) {
	const rowSize = 7 * 5 * depth * floatSize
	_, values := hdf5test.Matrix()
	for name, m := range layouts(t) {
		if plain := slices.Contains([]string{"contiguous", "user-block", "npy float32"}, name); plain != (m.Offset >= 0) {
			t.Errorf("%s has offset %d", name, m.Offset)
		}
		rapid.Check(t, func(t *rapid.T) {
			first := rapid.IntRange(0, m.Rows-1).Draw(t, "first")
			count := rapid.IntRange(1, m.Rows-first).Draw(t, "count")
			want := kernel.Bytes(values)[first*rowSize:][:count*rowSize]
			got := make(memory, len(want))
			if err := m.Decode(t.Context(), got, first, count); err != nil || !bytes.Equal(got, want) {
				t.Fatalf("%s: wrong rows: %v", name, err)
			}
			shape := m.tileShape(count, rapid.IntRange(1, 8000).Draw(t, "budget"))
			shape[2] = fit(rapid.IntRange(1, m.Width).Draw(t, "columns"), m.grain[2], m.Width)
			clear(got)
			d := decoder{Matrix: m, reader: m.newReader(), w: got, first: first, tile: new(make([]byte, 2*len(want)))}
			if err := d.run(t.Context(), count, shape); err != nil || !bytes.Equal(got, want) {
				t.Fatalf("%s: wrong rows from tiles of %v: %v", name, shape, err)
			}
		})
	}
}

func TestTilesOfFullSizeFilesFitTheBudget(t *testing.T) {
	m := mustOpen(t, OpenH5, hdf5test.File(t, "full-size"))
	for _, grain := range [][3]int{m.grain, {1, 201, 201}, {64, 201, 201}, {47381, 1, 1}, {1000, 201, 1}, {1, 1, 1}} {
		m.grain = grain
		shape := m.tileShape(m.Rows, tileBudget)
		if size := shape[0] * shape[1] * shape[2] * m.pixelSize(); size > tileBudget || shape[0]%grain[0] != 0 && grain[1] < 201 {
			t.Errorf("chunks of %v give tiles of %v", grain, shape)
		}
	}
}

func TestDecodeStopsWithTheCause(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for name, m := range layouts(t) {
		if err := m.Decode(ended, memory{}, 0, 1); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", name, err)
		}
		if err := m.Decode(t.Context(), memory{}, 0, 1); !errors.Is(err, io.ErrShortWrite) {
			t.Errorf("%s: got %v", name, err)
		}
		wantError(t, m.Decode(t.Context(), memory{}, 10, 2), "not in a matrix of 11")
	}
}

func TestRefusesOtherMatrices(t *testing.T) {
	whole := hdf5test.File(t, "contiguous")
	for want, data := range map[string][]byte{
		"shape [11 4 7 5]": hdf5test.File(t, "channels-first"), "holds int16": hdf5test.File(t, "int16"), "cut short": whole[:len(whole)-1],
	} {
		_, err := OpenH5(bytes.NewReader(data), int64(len(data)))
		wantError(t, err, want)
	}
	for want, shape := range map[string][]int{"shape [0 9 9]": {0, 9, 9}, "frames of 5000x5000": {0, 5000, 5000, 4}} {
		data := npy.AppendHeader(nil, npy.Float32, shape)
		_, err := OpenNPY(bytes.NewReader(data), int64(len(data)))
		wantError(t, err, want)
	}
}

func TestDemo(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "demo")
	if err := WriteDemo(dir); err != nil {
		t.Fatal(err)
	}
	hash, size, gaps, years := xxh3.New(), 0, 0, map[bool]int{}
	for _, name := range Names {
		path := filepath.Join(dir, name)
		array, info := readFile(t, path+".npy"), infoOfCSV(t, path+".csv")
		if err := info.Check(mustOpen(t, OpenNPY, array)); err != nil {
			t.Error(err)
		}
		n, _ := hash.Write(append(array, readFile(t, path+".csv")...))
		size += n
		for _, s := range info.Storms {
			years[s.Year < 2015]++
			if s.Hours[len(s.Hours)-1]-s.Hours[0] != int64(frameHours*(len(s.Hours)-1)) {
				gaps++
			}
		}
	}
	if size > 15e6 || gaps != 1 || years[true] != 5 || years[false] != 4 {
		t.Errorf("%d bytes, %d gaps, storms before 2015: %v", size, gaps, years)
	}
	if got := hash.Sum64(); got != 0x9733d2c64b9094c8 {
		t.Errorf("the demo's hash is %#x", got)
	}
}

// FuzzMatrix overwrites a few bytes of a sound file, and decodes the first row of whatever opens.
func FuzzMatrix(f *testing.F) {
	shape, values := hdf5test.Matrix()
	files := [][]byte{npy.Array{DType: npy.Float32, Shape: shape, Data: kernel.Bytes(values)}.Encode()}
	for _, name := range []string{"contiguous", "chunked", "gzip-shuffle", "lzf"} {
		files = append(files, hdf5test.File(f, name))
	}
	for i := range files {
		f.Add(uint8(i), uint16(44), []byte("True "))
		f.Add(uint8(i), uint16(840), []byte{3})
	}
	f.Fuzz(func(t *testing.T, file uint8, at uint16, patch []byte) {
		data := bytes.Clone(files[int(file)%len(files)])
		copy(data[int(at)%len(data):], patch)
		for _, open := range []func(io.ReaderAt, int64) (*Matrix, error){OpenH5, OpenNPY} {
			if m, err := open(bytes.NewReader(data), int64(len(data))); err == nil && m.Rows > 0 {
				if err := m.Decode(t.Context(), make(memory, m.Height*m.Width*depth*floatSize), 0, 1); errors.Is(err, io.ErrShortWrite) {
					t.Error("it wrote past the row")
				}
			}
		}
	})
}
