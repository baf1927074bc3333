package wds

import (
	"archive/tar"
	"bytes"
	"fmt"
	"strings"
	"testing"
)

// FuzzPlainHeader mends the checksum, so that changes reach the other fields.
func FuzzPlainHeader(f *testing.F) {
	for _, format := range []tar.Format{tar.FormatUSTAR, tar.FormatGNU} {
		for _, entry := range []string{"a.x=123", strings.Repeat("n", 100) + "=", strings.Repeat("d/", 60) + "a.x=1", "a.x->b.x"} {
			f.Add(pack(f, format, entry)[:BlockSize])
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		block := append(bytes.Clone(data), make([]byte, BlockSize)...)[:BlockSize]
		copy(block[checkAt:], "        ")
		sum := 0
		for _, b := range block {
			sum += int(b)
		}
		copy(block[checkAt:], fmt.Sprintf("%06o\x00", sum))
		name, size, ok := parsePlain(block)
		// Unlike parsePlain, archive/tar also refuses nonsense in fields that no scan uses.
		if header, err := tar.NewReader(bytes.NewReader(block)).Next(); ok && err == nil && (header.Name != string(name) || header.Size != size) {
			t.Errorf("got %q of %d bytes, want %q of %d", name, size, header.Name, header.Size)
		}
		block[0] ^= 1
		if _, _, ok := parsePlain(block); ok {
			t.Error("a wrong checksum passed")
		}
	})
}

func TestOwnHeadersArePlain(t *testing.T) {
	if name, size, ok := parsePlain(AppendHeader(nil, "a.x", 1<<32)); !ok || string(name) != "a.x" || size != 1<<32 {
		t.Errorf("got %q, %d, %v", name, size, ok)
	}
}

func TestSamplesOfManyMembers(t *testing.T) {
	var entries []string
	for i := range 2 * fewMembers {
		entries = append(entries, fmt.Sprintf("a.e%d=%[1]d", i))
	}
	for _, i := range []int{0, fewMembers - 1, fewMembers, 2*fewMembers - 1} {
		if got, err := list(pack(t, tar.FormatGNU, append(entries, fmt.Sprintf("b.x=>a.e%d", i))...)); err != nil || !strings.HasSuffix(got, fmt.Sprintf("b[x=%d]", i)) {
			t.Errorf("link to member %d: got %q, %v", i, got, err)
		}
		if _, err := list(pack(t, tar.FormatGNU, append(entries, fmt.Sprintf("a.E%d=", i))...)); err == nil || !strings.Contains(err.Error(), "appears twice") {
			t.Errorf("repeat of member %d: got %v", i, err)
		}
	}
}
