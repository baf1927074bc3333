package dataset

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"fmriprep-go/clips"
	"fmriprep-go/internal/npy"
)

// memory is an io.WriterAt that panics outside its length.
type memory []byte

func (m memory) WriteAt(p []byte, offset int64) (int, error) {
	return copy(m[offset:offset+int64(len(p))], p), nil
}

// stored returns the array as a .npy file in the given orders, item by item.
func stored(array npy.Array, fortran, bigEndian bool) []byte {
	header, data, size := npy.AppendHeader(nil, array.DType, array.Shape), slices.Clone(array.Data), array.DType.Size()
	if fortran {
		header = bytes.Replace(header, []byte("False"), []byte("True "), 1)
		for item := range len(data) / size {
			place, rest := 0, item
			for _, length := range slices.Backward(array.Shape) {
				place, rest = place*length+rest%length, rest/length
			}
			copy(data[place*size:], array.Data[item*size:][:size])
		}
	}
	if bigEndian {
		copy(header[10:], bytes.Replace(header[10:], []byte("'<"), []byte("'>"), 1))
		npy.SwapBytes(data, array.DType)
	}
	return append(header, data...)
}

func checkStraightened(t rapid.TB, s *Straightener, dtype npy.DType, shape []int, fortran, bigEndian bool, cover clips.Cover) {
	array := npy.Array{DType: dtype, Shape: shape, Data: make([]byte, npy.Header{Shape: shape}.Items()*dtype.Size())}
	must(rand.NewChaCha8([32]byte{}).Read(array.Data))
	catalog, contents, err := scanTar(Generic, &Scanner{}, tarOf(files{Bold: stored(array, fortran, bigEndian)}.as("a")))
	found := must(catalog, err).Runs[0].Arrays[0]
	want := []byte{0, 0, 0}
	for _, span := range cover {
		want = append(want, array.Data[span.First*found.FrameBytes():][:span.Count*found.FrameBytes()]...)
	}
	got := make(memory, len(want))
	if err := s.Copy(got, 3, contents, found, cover); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("%s %v (Fortran %v, big-endian %v) in %v: wrong bytes, or the error %v", dtype, shape, fortran, bigEndian, cover, err)
	}
}

func TestStraightenerMatchesNaiveTransposition(t *testing.T) {
	var reused Straightener
	rapid.Check(t, func(t *rapid.T) {
		dtype := rapid.SampledFrom([]npy.DType{npy.Uint8, npy.Float16, npy.Int32, npy.Float64, npy.Complex64, npy.Complex128}).Draw(t, "dtype")
		shape := rapid.SliceOfN(rapid.IntRange(1, 40), 1, 3).Draw(t, "shape")
		window := clips.Window{Frames: rapid.IntRange(1, shape[0]).Draw(t, "frames"), Step: 1}
		cover := window.Cover(rapid.SliceOfN(rapid.IntRange(0, shape[0]-window.Frames), 0, 4).Draw(t, "starts"))
		checkStraightened(t, &reused, dtype, shape, rapid.Bool().Draw(t, "fortran"), rapid.Bool().Draw(t, "big"), cover)
	})
	checkStraightened(t, &reused, npy.Float16, []int{0, 9}, true, false, clips.Whole(0))
	checkStraightened(t, &reused, npy.Complex128, []int{3, 9}, true, false, clips.Whole(3))
}

func TestStraightenerJoinsBandsAndChunks(t *testing.T) {
	cover := clips.Window{Frames: 30, Step: 1}.Cover([]int{1, 34})
	checkStraightened(t, new(Straightener), npy.Float64, []int{65, bandBytes/(60*8) + 77}, true, false, cover)
	checkStraightened(t, new(Straightener), npy.Float16, []int{65, 9001}, false, true, cover)
}

func TestAFileThatShrinksIsAnIOError(t *testing.T) {
	folder := files{"a.tar": tarOf(v1Run.as("a"))}.folder(t)
	s := scannerOf(t, Source{Dataset: Generic, Root: folder})
	must(0, s.Root.CheckUnchanged(t.Context()))
	must(0, os.Truncate(filepath.Join(folder, "a.tar"), 600))
	if _, _, err := gather(t, s); !IsIOError(err) {
		t.Errorf("got %v", err)
	}
	wantError(t, s.Root.CheckUnchanged(t.Context()), "a.tar changed")
}
