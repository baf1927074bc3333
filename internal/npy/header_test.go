package npy

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("../../testdata/npy", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

// withDict returns a version 1 file with this header text and 1000 bytes of values.
func withDict(dict string) []byte {
	file := le.AppendUint16([]byte(Magic+"\x01\x00"), uint16(len(dict)))
	return append(append(file, dict...), make([]byte, 1000)...)
}

func withType(descr, shape string) []byte {
	return withDict("{'descr': " + descr + ", 'fortran_order': True, 'shape': " + shape + ", }\n")
}

func headerOf(file []byte) (Header, error) {
	return ReadHeader(bytes.NewReader(file), int64(len(file)))
}

// disk counts reads, and fails from read number failAt on if that is set.
type disk struct {
	data          []byte
	reads, failAt int
}

func (d *disk) ReadAt(p []byte, offset int64) (int, error) {
	if d.reads++; d.failAt > 0 && d.reads >= d.failAt {
		return 0, &fs.PathError{Op: "read", Path: "disk", Err: fs.ErrClosed}
	}
	return bytes.NewReader(d.data).ReadAt(p, offset)
}

func TestHeaderSpellings(t *testing.T) {
	for name, dict := range map[string]string{
		"NumPy":         "{'descr': '<f4', 'fortran_order': True, 'shape': (2, 34), }   \n",
		"Python 2":      "{'descr': u'<f4', 'fortran_order': True, 'shape': (2L, 34L), }\n",
		"no last comma": "{'descr': '<f4', 'fortran_order': True, 'shape': (2, 34)}\n",
		"no spaces":     "{'descr':'=f4','fortran_order':True,'shape':(2,34,)}",
		"other order":   `{"shape": (2, 34), "fortran_order": True, "descr": "f4"}` + "\n",
		"long":          "{'descr': '<f4', 'fortran_order': True, 'shape': (2, 34), }" + strings.Repeat(" ", 4000),
	} {
		want := Header{DType: Float32, Shape: []int{2, 34}, Fortran: true, DataOffset: int64(10 + len(dict))}
		if got, err := headerOf(withDict(dict)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestOrdersThatMakeNoDifference(t *testing.T) {
	for _, shape := range []string{"()", "(5,)", "(1, 5, 1)", "(3, 0, 3)"} {
		if h, err := headerOf(withType("'>u1'", shape)); err != nil || h.Fortran || h.BigEndian {
			t.Errorf("%s: got %+v, %v", shape, h, err)
		}
	}
}

func TestHeaderRefusals(t *testing.T) {
	for _, c := range []struct {
		file []byte
		want string
	}{
		{nil, "empty"},
		{[]byte("version https://git-lfs.github.com/spec/v1"), "git-lfs"},
		{fixture(t, "stored.npz"), ".npz"},
		{[]byte(Magic + "\x04\x00\x00\x00\x00\x00"), "version 4"},
		{[]byte(Magic + "\x02\x00\xff\xff\xff\xff"), "limit"},
		{withType("'|O'", "(2,)"), "pickled"},
		{withType("'<U3'", "(2,)"), "string"},
		{withType("'|S3'", "(2,)"), "string"},
		{withType("'<M8[ns]'", "(2,)"), "dates"},
		{withType("'<f16'", "(2,)"), `"<f16" is not supported`},
		{withType("''", "(2,)"), "not supported"},
		{withType("[('a', '<f4')]", "(2,)"), "structured"},
		{withType("'<f4'", "(251,)"), "1004 bytes, but only 1000"},
		{withType("'<f4'", "(-1,)"), "malformed"},
		{withType("'<f4'", "(2 3)"), "malformed"},
		{withType("'<f4'", "(4294967296, 4294967296)"), "limit"},
		{withType("'<f4'", "(0, 4294967296, 4294967296)"), "limit"},
		{withType("'<f4'", "(99999999999999999999,)"), "limit"},
		{withType("'<f4'", "("+strings.Repeat("1,", 65)+")"), "65 axes"},
		{withDict(""), "malformed"},
		{withDict("{'descr': '<f4', 'shape': (2,), 'shape': (2,)}"), "malformed"},
	} {
		_, err := headerOf(c.file)
		wantError(t, err, c.want)
	}
}

func TestEveryCutIsRefused(t *testing.T) {
	for _, name := range []string{"c.npy", "version3.npy"} {
		file := fixture(t, name)
		for size := 1; size < len(file); size++ {
			_, err := headerOf(file[:size])
			wantError(t, err, "cut short")
		}
	}
}

func TestHeaderTakesOneRead(t *testing.T) {
	d := &disk{data: withType("'<f4'", "(2, 3)")}
	if _, err := ReadHeader(d, int64(len(d.data))); err != nil || d.reads != 1 {
		t.Errorf("got %d reads, %v", d.reads, err)
	}
}

func TestReadErrorsStayWrapped(t *testing.T) {
	file := fixture(t, "c.npy")
	for failAt := 1; failAt <= 2; failAt++ {
		if _, err := Read(&disk{data: file, failAt: failAt}, int64(len(file))); !errors.Is(err, fs.ErrClosed) {
			t.Errorf("read %d: got %v", failAt, err)
		}
	}
	if _, err := Read(bytes.NewReader(nil), 200); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a file that shrank: got %v", err)
	}
}

func TestAppendHeaderMatchesNumPy(t *testing.T) {
	for rest := fixture(t, "headers.bin"); len(rest) > 0; {
		h, err := headerOf(rest)
		if err != nil {
			t.Fatal(err)
		}
		if got, want := AppendHeader([]byte("x"), h.DType, h.Shape), "x"+string(rest[:h.DataOffset]); string(got) != want {
			t.Errorf("got %q, want %q", got, want)
		}
		rest = rest[h.DataOffset+h.DataSize():]
	}
}

func BenchmarkReadHeader(b *testing.B) {
	r := bytes.NewReader(append(AppendHeader(nil, Uint8, []int{1200, 29859}), make([]byte, firstRead)...))
	for b.Loop() {
		if _, err := ReadHeader(r, 1<<30); err != nil {
			b.Fatal(err)
		}
	}
}
