package wds

import (
	"archive/tar"
	"bytes"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAppendHeader(t *testing.T) {
	for _, c := range []struct {
		name   string
		size   int64
		format tar.Format
	}{
		{"a.bold.npy", 0, tar.FormatUSTAR},
		{strings.Repeat("n", 100), 1<<33 - 1, tar.FormatUSTAR},
		{strings.Repeat("folder/", 20) + "a.npy", 1, tar.FormatUSTAR},
		{strings.Repeat("n", 101), 1, tar.FormatPAX},
		{"é.npy", 1, tar.FormatPAX},
		{"a.npy", 1 << 33, tar.FormatPAX},
	} {
		h, err := tar.NewReader(bytes.NewReader(AppendHeader(nil, c.name, c.size))).Next()
		if err != nil || h.Name != c.name || h.Size != c.size || h.Format != c.format || h.Mode != 0o644 || !h.ModTime.Equal(modTime) {
			t.Errorf("%s: got %+v, %v", c.name, h, err)
		}
	}
}

func TestAppendHeaderMatchesArchiveTar(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringMatching(`[ -~]{0,110}[a-z]`).Draw(t, "name")
		size := rapid.Int64Range(0, 1<<34).Draw(t, "size")
		if got, want := AppendHeader([]byte("x"), name, size), appendAnyHeader([]byte("x"), name, size); !bytes.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestAppendHeaderDoesNotAllocate(t *testing.T) {
	buf := make([]byte, 0, BlockSize)
	if n := testing.AllocsPerRun(10, func() { AppendHeader(buf, "a.bold.npy", 477872) }); n != 0 {
		t.Errorf("got %v allocations", n)
	}
}

func TestPadding(t *testing.T) {
	for size, want := range map[int64]int{0: 0, 1: 511, 511: 1, 512: 0, 1<<40 + 2: 510} {
		if got := Padding(size); got != want {
			t.Errorf("Padding(%d) = %d, want %d", size, got, want)
		}
	}
}

func BenchmarkAppendHeader(b *testing.B) {
	buf := make([]byte, 0, BlockSize)
	for b.Loop() {
		AppendHeader(buf, "000000012345.bold.npy", 477872)
	}
}
