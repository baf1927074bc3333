package hdf5

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"fmriprep-go/internal/hdf5/hdf5test"
)

var readable = []string{
	"contiguous", "big-endian", "float16", "float64", "chunked", "deep-index", "auto-chunks", "gzip-shuffle",
	"lzf", "lzf-shuffle", "lzf-skipped", "fletcher32", "resizable", "user-block", "user-block-chunked", "many-members",
	"track-order", "v108", "v108-many-members",
}

func openMatrix(data []byte) (*Dataset, error) {
	f, err := Open(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	return f.Dataset("matrix")
}

func readMatrix(data []byte) (array, error) {
	d, err := openMatrix(data)
	if err != nil {
		return array{}, err
	}
	return (&frameReader{file: d.file, cells: 1 << 16, bytes: 1 << 20}).plain(d)
}

func readInfo(data []byte) ([]Column, error) {
	f, err := Open(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	return (&frameReader{file: f, cells: 1 << 16, bytes: 64 << 20}).frame("info")
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func TestReadsEveryLayout(t *testing.T) {
	shape, values := hdf5test.Matrix()
	for _, name := range readable {
		got, err := readMatrix(hdf5test.File(t, name))
		if err != nil || !slices.Equal(got.shape, shape) || fmt.Sprint(got.values) != fmt.Sprint(values) {
			t.Errorf("%s: wrong values of shape %v: %v", name, got.shape, err)
		}
	}
}

func TestMissingChunksHoldTheFillValue(t *testing.T) {
	const frame = 7 * 5 * 4
	_, want := hdf5test.Matrix()
	for i := range want {
		if i < 4*frame || i >= 8*frame {
			want[i] = 7.5
		}
	}
	if got, err := readMatrix(hdf5test.File(t, "missing-chunks")); err != nil || fmt.Sprint(got.values) != fmt.Sprint(want) {
		t.Errorf("got %v, %v", got.values, err)
	}
}

func TestReadsAnyBox(t *testing.T) {
	shape, values := hdf5test.Matrix()
	for _, name := range []string{"chunked", "deep-index", "gzip-shuffle", "lzf"} {
		d, err := openMatrix(hdf5test.File(t, name))
		if err != nil {
			t.Fatal(err)
		}
		reader := d.NewChunkReader()
		rapid.Check(t, func(t *rapid.T) {
			start, count := make([]int, 4), make([]int, 4)
			for i, size := range shape {
				start[i] = rapid.IntRange(0, size-1).Draw(t, "start")
				count[i] = rapid.IntRange(1, size-start[i]).Draw(t, "count")
			}
			var want []byte
			for i, value := range values {
				inside := true
				for axis, step := range strides(shape, 1) {
					at := i/step%shape[axis] - start[axis]
					inside = inside && at >= 0 && at < count[axis]
				}
				if inside {
					want, _ = binary.Append(want, binary.LittleEndian, value)
				}
			}
			got := make([]byte, len(want))
			if err := reader.ReadBox(t.Context(), got, start, count); err != nil || !bytes.Equal(got, want) {
				t.Fatalf("%s: wrong values: %v", name, err)
			}
		})
	}
}

func TestRefusesFeaturesByName(t *testing.T) {
	for name, want := range map[string]string{
		"latest": "libver='latest'", "soft-link": "soft or external link", "external-link": "soft or external link", "szip": "szip", "scaleoffset": "scaleoffset",
		"external": "external storage", "virtual": "virtual dataset", "complex": "compound", "unwritten": "never written",
		"huge-chunk": "smaller chunks", "info-default": `/matrix: it is missing; the members are ["info"]`,
	} {
		_, err := openMatrix(hdf5test.File(t, name))
		wantError(t, err, want)
	}
	for name, want := range map[string]string{
		"info-table": "format='table'", "info-blosc": "blosc", "info-series": `"series"`, "info-dates": "datetime.date",
	} {
		_, err := readInfo(hdf5test.File(t, name))
		wantError(t, err, want)
	}
	_, err := openMatrix([]byte("<html>Not found</html>"))
	wantError(t, err, "not an HDF5 file")
	_, err = openMatrix(nil)
	wantError(t, err, "empty")
}

func TestRefusesEveryCut(t *testing.T) {
	for name, from := range map[string]int{"contiguous": 1, "v108": 1, "user-block": 1024 + len(signature)} {
		data := hdf5test.File(t, name)
		for size := from; size < len(data); size++ {
			_, err := Open(bytes.NewReader(data), int64(size))
			wantError(t, err, "cut short")
		}
	}
}

func TestChecksumsFindAFlippedBit(t *testing.T) {
	for name, want := range map[string]string{"fletcher32": "fletcher32", "auto-chunks": "gzip"} {
		data := hdf5test.File(t, name)
		data[len(data)-20] ^= 1
		_, err := readMatrix(data)
		wantError(t, err, want)
	}
}

func TestRefusesLoops(t *testing.T) {
	data := hdf5test.File(t, "deep-index")
	d, err := openMatrix(data)
	if err != nil {
		t.Fatal(err)
	}
	const firstChild = 24 + keyPrefix + 8*5
	binary.LittleEndian.PutUint64(data[d.index+firstChild:], d.index)
	_, err = readMatrix(data)
	wantError(t, err, "loops")

	first := d.file.root + 16 // the root's first message becomes a continuation that leads to itself
	binary.LittleEndian.PutUint16(data[first:], msgContinuation)
	binary.LittleEndian.PutUint64(data[first+8:], first)
	binary.LittleEndian.PutUint64(data[first+16:], 24)
	_, err = readMatrix(data)
	wantError(t, err, "loops")
}

func TestRefusesAChunkThatUnpacksTooFar(t *testing.T) {
	for _, name := range []string{"auto-chunks", "lzf"} {
		d, err := openMatrix(hdf5test.File(t, name))
		if err != nil {
			t.Fatal(err)
		}
		reader := d.NewChunkReader()
		d.chunkSize /= 2
		err = reader.ReadBox(t.Context(), make([]byte, d.size()), make([]int, 4), d.Shape)
		wantError(t, err, "damaged: the chunk at [0 0 0 0]")
	}
}

type failingReader struct{}

func (failingReader) ReadAt([]byte, int64) (int, error) { return 0, os.ErrPermission }

func TestKeepsTheCauseOfAFailedRead(t *testing.T) {
	d, err := openMatrix(hdf5test.File(t, "chunked"))
	if err != nil {
		t.Fatal(err)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	read := func(ctx context.Context) error {
		return d.NewChunkReader().ReadBox(ctx, make([]byte, d.size()), make([]int, 4), d.Shape)
	}
	if err := read(ended); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	d.file.r = failingReader{}
	if err := read(t.Context()); !errors.Is(err, os.ErrPermission) {
		t.Errorf("got %v", err)
	}
}

func TestFrameHoldsEveryKindOfColumn(t *testing.T) {
	columns, err := readInfo(hdf5test.File(t, "info-extra"))
	if err != nil {
		t.Fatal(err)
	}
	want := []string{
		"data_set [ATLN ATLN", "ID [201401L 201401L", "lon [-50.3 -50.2", "lat [35.8 35.9", "time [2014123100 2014123103",
		"Vmax [25 30", "R35_4qAVG [NaN 0 12.25", "MSLP [1000 999", "landfall [true false", "count [-5 -4", "note [é <nil> x",
		"mixed [<nil> 1 -70000 1099511627776 300 0.5 true a NaN b ccc", "seen [2014-12-31 00:00:00 +0000 UTC <nil> 2014",
	}
	if len(columns) != len(want) {
		t.Fatalf("got %v", columns)
	}
	for i, column := range columns {
		if got := fmt.Sprint(column.Name, " ", column.Values); !strings.HasPrefix(got, want[i]) || len(column.Values) != 11 {
			t.Errorf("got %s, want %s", got, want[i])
		}
	}
}

func TestFrameOfManyBlocks(t *testing.T) {
	columns, err := readInfo(hdf5test.File(t, "info-wide"))
	if err != nil || len(columns) != 40 {
		t.Fatalf("got %v, %v", columns, err)
	}
	for i, column := range columns {
		if got, want := fmt.Sprint(column), fmt.Sprintf("{c%d [v%[1]d]}", i); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// python2Pickle is a Fortran-ordered array of 2x2 objects.
const python2Pickle = "\x80\x02cnumpy.core.multiarray\n_reconstruct\nq\x01cnumpy\nndarray\nq\x02K\x00\x85U\x01b\x87Rq\x03" +
	"(K\x01K\x02K\x02\x86cnumpy\ndtype\nq\x04U\x02O8K\x00K\x01\x87Rq\x05(K\x03U\x01|NNNJ\xff\xff\xff\xffJ\xff\xff\xff\xffK?tb" +
	"\x88]q\x06(U\x01aq\x07U\x01bh\x07Netb."

func TestUnpickle(t *testing.T) {
	if a, err := unpickle([]byte(python2Pickle), 4); err != nil || fmt.Sprint(a.shape, a.values) != "[2 2] [a b a <nil>]" {
		t.Errorf("got %v, %v", a, err)
	}
	for pickle, want := range map[string]string{
		"\x80\x02ccollections\nOrderedDict\n)R.":              "collections.OrderedDict",
		"\x80\x02X\xff\xff\xff\xffabc.":                       "damaged",
		"\x80\x02Nr\xff\xff\xff\x7f.":                         "damaged",
		"\x80\x02].":                                          "anything but a NumPy array",
		"\x80\x02}.":                                          "opcode 0x7d",
		strings.Repeat("(", 1000):                             "a frame of more than",
		python2Pickle[:len(python2Pickle)-1]:                  "damaged",
		strings.Replace(python2Pickle, "Netb", "etb", 1):      "damaged",
		strings.Replace(python2Pickle, "Netb", "h\x06etb", 1): "a list, tuple or array as a value",
	} {
		_, err := unpickle([]byte(pickle), 4)
		wantError(t, err, want)
	}
}

func TestUnshuffleUndoesAShuffle(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want, size := rapid.SliceOfN(rapid.Byte(), 0, 200).Draw(t, "data"), rapid.IntRange(1, 8).Draw(t, "size")
		shuffled, count := bytes.Clone(want), len(want)/size
		for i := range count * size {
			shuffled[i%size*count+i/size] = want[i]
		}
		if got := unshuffle(make([]byte, len(want)), shuffled, size); !bytes.Equal(got, want) {
			t.Fatalf("got %v", got)
		}
	})
}

// FuzzFile overwrites a few bytes of a sound file, which reaches deeper than changing whole files.
func FuzzFile(f *testing.F) {
	var files [][]byte
	for i, name := range slices.Concat(readable, []string{"missing-chunks", "info-zlib", "info-fletcher32", "info-retyped-zlib", "info-extra", "info-wide", "info-hdf5-1-zlib"}) {
		files = append(files, hdf5test.File(f, name))
		f.Add(uint8(i), uint16(830), []byte{0xff}, uint16(1400), []byte{})
	}
	f.Fuzz(func(t *testing.T, file uint8, at uint16, patch []byte, alsoAt uint16, also []byte) {
		data := bytes.Clone(files[int(file)%len(files)])
		copy(data[int(at)%len(data):], patch)
		copy(data[int(alsoAt)%len(data):], also)
		if a, err := readMatrix(data); err == nil {
			if count, _ := product(a.shape, 1<<60); count != len(a.values) {
				t.Errorf("%d values for shape %v", len(a.values), a.shape)
			}
		}
		columns, _ := readInfo(data)
		for _, column := range columns {
			if len(column.Values) != len(columns[0].Values) {
				t.Error("the columns differ in length")
			}
		}
	})
}

func FuzzUnpickle(f *testing.F) {
	f.Add([]byte(python2Pickle))
	f.Fuzz(func(t *testing.T, data []byte) {
		if a, err := unpickle(data, 100); err == nil {
			if count, _ := product(a.shape, 1<<62); count != len(a.values) {
				t.Errorf("%d values for shape %v", len(a.values), a.shape)
			}
		}
	})
}

func FuzzLZF(f *testing.F) {
	f.Add([]byte("\x01ab\xe0\x03\x01"))
	f.Fuzz(func(t *testing.T, data []byte) {
		got, err := unpackLZF(make([]byte, 1000), data)
		if err != nil {
			return
		}
		if again, err := unpackLZF(bytes.Repeat([]byte{1}, len(got)), data); err != nil || !bytes.Equal(again, got) {
			t.Errorf("the result depends on the buffer: %v", err)
		}
	})
}
