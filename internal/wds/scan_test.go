package wds

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// pack builds a tar. An entry is "name=content", "name->symlink", "name=>hardlink" or "folder/".
func pack(t testing.TB, format tar.Format, entries ...string) []byte {
	t.Helper()
	var buf bytes.Buffer
	w := tar.NewWriter(&buf)
	for _, entry := range entries {
		h, content := tar.Header{Format: format}, ""
		if name, target, ok := strings.Cut(entry, "=>"); ok {
			h.Typeflag, h.Name, h.Linkname, h.Size = tar.TypeLink, name, target, 700
		} else if name, target, ok := strings.Cut(entry, "->"); ok {
			h.Typeflag, h.Name, h.Linkname = tar.TypeSymlink, name, target
		} else {
			h.Name, content, _ = strings.Cut(entry, "=")
			h.Size = int64(len(content))
		}
		if err := w.WriteHeader(&h); err != nil {
			t.Fatal(err)
		}
		if _, err := io.WriteString(w, content); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return buf.Bytes()
}

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("../../testdata/wds", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// list describes the samples of a tar as "key[ext=content ...] ...".
func list(file []byte) (string, error) {
	samples, err := Scan(bytes.NewReader(file), int64(len(file)))
	var parts []string
	for _, s := range samples {
		var members []string
		for _, m := range s.Members {
			members = append(members, m.Ext+"="+string(file[m.Offset:m.Offset+m.Size]))
		}
		parts = append(parts, fmt.Sprint(s.Key, members))
	}
	return strings.Join(parts, " "), err
}

func TestScan(t *testing.T) {
	pax := func(entries ...string) []byte { return pack(t, tar.FormatPAX, entries...) }
	long := strings.Repeat("n", 300)
	var global bytes.Buffer
	w := tar.NewWriter(&global)
	if err := errors.Join(w.WriteHeader(&tar.Header{Typeflag: tar.TypeXGlobalHeader, PAXRecords: map[string]string{"comment": "x"}}), w.Close()); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		file []byte
		want string
	}{
		"USTAR":         {pack(t, tar.FormatUSTAR, "a.bold.npy=1", "a.json=", "b.json=3"), "a[bold.npy=1 json=] b[json=3]"},
		"long GNU name": {pack(t, tar.FormatGNU, long+".x=1"), long + "[x=1]"},
		"long PAX name": {pax(long + ".x=1"), long + "[x=1]"},
		"folders":       {pax("./", "./v1.0/", "./v1.0/a.x=1", "v1.0//a.y=2", "v2/a.x=3"), "v1.0/a[x=1 y=2] v2/a[x=3]"},
		"not adjacent":  {pax("b.x=1", "a.x=2", "b.y=3"), "b[x=1 y=3] a[x=2]"},
		"clutter":       {pax("._a.x=0", "d/.DS_Store=0", "__MACOSX/a.x=0", "d/__MACOSX/a.x=0", "README=0", "README=0", "a.x=1"), "a[x=1]"},
		"hard links":    {pax("./a.x=1", "blob=2", "b.x=>./a.x", "c.x=>blob", "d.x=>b.x", "blob=3"), "a[x=1] b[x=1] c[x=2] d[x=1]"},
		"symlinks":      {pax("d/a.x->b.x", "d/b.x->../blob", "blob=1", "latest->/gone"), "d/a[x=1] d/b[x=1]"},
		"GNU tar":       {fixture(t, "links.tar"), "c[txt=one] a[txt=one] b[txt=one]"},
		"concatenated":  {slices.Concat(pax("a.x=1"), make([]byte, 20480), pax(), pax("a.y=2", "b.x=3"), make([]byte, 77)), "a[x=1 y=2] b[x=3]"},
		"global header": {slices.Concat(global.Bytes(), pax("a.x=1")), "a[x=1]"},
		"no members":    {pax(), ""},
	} {
		if got, err := list(c.file); err != nil || got != c.want {
			t.Errorf("%s: got %q, %v, want %q", name, got, err, c.want)
		}
	}
}

func TestScanRefusals(t *testing.T) {
	gnu := func(entries ...string) []byte { return pack(t, tar.FormatGNU, entries...) }
	good := gnu("a.x=1", "b.x=2")
	for _, c := range []struct {
		file []byte
		want string
	}{
		{nil, "empty"},
		{[]byte("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n"), "Git LFS pointer"},
		{[]byte("\ufeff\n<!doctype html>" + strings.Repeat("<p>", 500)), "HTML page"},
		{[]byte("BZh91AY&SY"), "bzip2 or xz"},
		{[]byte("\xfd7zXZ\x00"), "bzip2 or xz"},
		{[]byte("PK\x03\x04"), "zip archive"},
		{bytes.Repeat([]byte("text"), 500), "not a tar"},
		{slices.Concat(good, []byte("x")), `garbage follows the end of the tar at byte 3072 (after member "b.x")`},
		{slices.Concat(good, bytes.Repeat([]byte("x"), 2000)), "garbage"},
		{slices.Concat(good, good[:300]), "cut short"},
		{slices.Concat(good[:1024], make([]byte, 2<<20)), "unfinished"},
		{slices.Concat(good[:1024], make([]byte, 512), good[1024:]), "damaged"},
		{bytes.Replace(good, []byte("a.x"), []byte("c.x"), 1), "header at byte 0 is damaged"},
		{bytes.Replace(good, []byte("b.x"), []byte("c.x"), 1), `(after member "a.x") is damaged`},
		{gnu("a.x=12345")[:515], `"a.x" is cut short`},
		{slices.Concat(good, good), `"a.x" appears twice`},
		{gnu("a.x=1", "b.x=1", "./a.X=2"), `"./a.X" appears twice`},
		{gnu("a.x=>gone.x"), `"a.x" is a link to "gone.x"`},
		{gnu("b.x=1", "a.x->/b.x"), `"a.x" is a link to "/b.x"`},
		{gnu("a.x->b.x", "b.x->a.x"), "loop"},
		{gnu(strings.Repeat("n", 5000) + ".x=1"), "limit of 4096"},
		{gnu(strings.Repeat("n", 2<<20) + ".x=1"), "limit of 1 MiB"},
		{fixture(t, "sparse-gnu.tar"), `"holes.npy" is stored as a sparse file`},
		{fixture(t, "sparse-pax.tar"), `"holes.npy" is stored as a sparse file`},
	} {
		if _, err := list(c.file); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got error %v, want one with %q", err, c.want)
		}
	}
}

func TestFileLimit(t *testing.T) {
	x := newIndex()
	x.count = maxFiles
	if err := x.add(&tar.Header{Typeflag: tar.TypeReg, Name: "a.x"}, 0); err == nil || !strings.Contains(err.Error(), "limit") {
		t.Errorf("got %v", err)
	}
}

func TestEveryCutIsRefused(t *testing.T) {
	for _, format := range []tar.Format{tar.FormatPAX, tar.FormatGNU} {
		file := pack(t, format, "a.x=1", strings.Repeat("n", 200)+".x="+strings.Repeat("\x00", 1536), "b.x=>a.x")
		for size := 1; size < len(file); size++ {
			if _, err := list(file[:size]); err == nil || !strings.Contains(err.Error(), "cut short") {
				t.Fatalf("%v cut at %d: got %v", format, size, err)
			}
		}
	}
}

func TestMemberIgnoresCase(t *testing.T) {
	s := Sample{Members: []Member{{Ext: "json"}, {Ext: "Bold.NPY", Size: 3}}}
	if m, ok := s.Member("bold.npy"); !ok || m.Size != 3 {
		t.Errorf("got %v, %v", m, ok)
	}
	if _, ok := s.Member("npy"); ok {
		t.Error("part of an extension matched")
	}
}

// disk counts reads, and fails at read number failAt.
type disk struct {
	data                 []byte
	reads, bytes, failAt int
}

func (d *disk) ReadAt(p []byte, offset int64) (int, error) {
	d.bytes += len(p)
	if d.reads++; d.reads == d.failAt {
		return 0, &fs.PathError{Op: "read", Path: "disk", Err: fs.ErrClosed}
	}
	return bytes.NewReader(d.data).ReadAt(p, offset)
}

func (d *disk) scan() ([]Sample, error) { return Scan(d, int64(len(d.data))) }

// runs returns a tar of samples with a small member and one of the given size.
func runs(count, size int) []byte {
	var file []byte
	for i := range count {
		for j, n := range []int{100, size} {
			file = AppendHeader(file, fmt.Sprintf("%06d.%d.npy", i, j), int64(n))
			file = append(file, make([]byte, n+Padding(int64(n)))...)
		}
	}
	return append(file, make([]byte, EndSize)...)
}

func TestScanReadsLittle(t *testing.T) {
	large := &disk{data: runs(12, 1<<20)}
	if samples, err := large.scan(); err != nil || len(samples) != 12 || large.reads > 13 || large.bytes > 13*minWindow {
		t.Errorf("large members: %d samples, %d reads, %d bytes, %v", len(samples), large.reads, large.bytes, err)
	}
	tiny := &disk{data: runs(1000, 10)}
	if samples, err := tiny.scan(); err != nil || len(samples) != 1000 || tiny.reads > 15 {
		t.Errorf("tiny members: %d samples, %d reads, %v", len(samples), tiny.reads, err)
	}
}

func TestReadErrorsStayWrapped(t *testing.T) {
	sound := &disk{data: append(runs(3, 100_000), make([]byte, 50_000)...)}
	if _, err := sound.scan(); err != nil {
		t.Fatal(err)
	}
	for failAt := 1; failAt <= sound.reads; failAt++ {
		if _, err := (&disk{data: sound.data, failAt: failAt}).scan(); !errors.Is(err, fs.ErrClosed) {
			t.Errorf("read %d: got %v", failAt, err)
		}
	}
	if _, err := Scan(sound, 1<<20); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a file that shrank: got %v", err)
	}
}

func FuzzScan(f *testing.F) {
	f.Add(fixture(f, "links.tar"))
	f.Add(fixture(f, "sparse-pax.tar"))
	f.Add(pack(f, tar.FormatPAX, "é.x=1", "d/a.y->../é.x"))
	f.Fuzz(func(t *testing.T, file []byte) {
		samples, _ := (&disk{data: file}).scan()
		for _, s := range samples {
			for _, m := range s.Members {
				if m.Offset < BlockSize || m.Offset%BlockSize != 0 || m.Size < 0 || m.Offset+m.Size+EndSize > int64(len(file)) {
					t.Fatalf("%s: %+v is not a payload of the tar", s.Key, m)
				}
				AppendHeader(nil, s.Key+"."+m.Ext, m.Size) // whatever is listed can be written
			}
		}
	})
}

func BenchmarkScan(b *testing.B) {
	for name, file := range map[string][]byte{"24 large": runs(12, 1<<20), "100000 tiny": runs(50_000, 10)} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := (&disk{data: file}).scan(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
