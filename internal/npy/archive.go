package npy

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/klauspost/compress/zip"
)

// maxInflation is the most that deflate can expand its input.
const maxInflation = 1032

// Archive is an open .npz file. It names its arrays without ".npy", and is
// safe for concurrent use.
type Archive struct {
	members map[string]*zip.File
	size    uint64
}

// IsArchive reports whether a file that starts with head is a zip archive, as a .npz is.
func IsArchive(head []byte) bool {
	return bytes.HasPrefix(head, []byte("PK\x03\x04")) || bytes.HasPrefix(head, []byte("PK\x05\x06"))
}

// OpenArchive reads the directory of a .npz file of the given size.
func OpenArchive(r io.ReaderAt, size int64) (*Archive, error) {
	// The section keeps a damaged offset from turning into an I/O error of r.
	z, err := zip.NewReader(io.NewSectionReader(r, 0, size), size)
	if errors.Is(err, zip.ErrFormat) {
		return nil, errors.New("not a .npz archive, or one that is cut short")
	} else if err != nil {
		return nil, fmt.Errorf("reading the npz directory: %w", err)
	}
	a := &Archive{members: make(map[string]*zip.File, len(z.File)), size: uint64(size)}
	for _, f := range z.File {
		name := strings.TrimSuffix(f.Name, ".npy")
		if a.Has(name) {
			return nil, fmt.Errorf("array %q appears twice", name)
		}
		a.members[name] = f
	}
	return a, nil
}

// Has reports whether the archive holds the named array.
func (a *Archive) Has(name string) bool { return a.members[name] != nil }

// Header reads only the header of the named array, and so checks no CRC.
func (a *Archive) Header(name string) (Header, error) {
	return withMember(a, name, func(f *zip.File, r io.Reader) (Header, error) {
		return readHeader(r, int64(f.UncompressedSize64))
	})
}

// Read reads the named array and checks its CRC.
func (a *Archive) Read(name string) (Array, error) { return a.ReadIn(new([]byte), name) }

// ReadIn is Read into a buffer, which it grows. The result is valid until the buffer's next use.
func (a *Archive) ReadIn(buffer *[]byte, name string) (Array, error) {
	return withMember(a, name, func(f *zip.File, r io.Reader) (Array, error) { return readMember(buffer, f, r) })
}

// Fingerprint returns a map key made of the members' names, CRCs and sizes.
// Archives of the same arrays share it, whatever their order and compression.
func (a *Archive) Fingerprint() string {
	var key []byte
	for _, name := range slices.Sorted(maps.Keys(a.members)) {
		f := a.members[name]
		key = fmt.Appendf(key, "%q:%08x:%d;", name, f.CRC32, f.UncompressedSize64)
	}
	return string(key)
}

// withMember calls read on the named member's content and names the member in any error.
func withMember[T any](a *Archive, name string, read func(*zip.File, io.Reader) (T, error)) (result T, err error) {
	f := a.members[name]
	if f == nil {
		return result, fmt.Errorf("array %q is missing", name)
	}
	r, err := a.open(f)
	if err == nil {
		result, err = read(f, r)
		_ = r.Close() // only returns the inflater to its pool
	}
	if err != nil {
		err = fmt.Errorf("array %q: %w", name, err)
	}
	return result, err
}

func (a *Archive) open(f *zip.File) (io.ReadCloser, error) {
	if f.Method != zip.Store && f.Method != zip.Deflate {
		return nil, fmt.Errorf("zip compression method %d is not supported, only stored and deflated", f.Method)
	}
	if f.CompressedSize64 > a.size || f.UncompressedSize64/maxInflation > f.CompressedSize64 {
		return nil, fmt.Errorf("the archive is damaged: it is too small to hold the %d bytes that it lists", f.UncompressedSize64)
	}
	return f.Open()
}

func readMember(buffer *[]byte, f *zip.File, r io.Reader) (Array, error) {
	if err := checkSize(f.UncompressedSize64); err != nil {
		return Array{}, err
	}
	data := slices.Grow((*buffer)[:0], int(f.UncompressedSize64))[:f.UncompressedSize64]
	*buffer = data
	if err := fill(r, data); err != nil {
		return Array{}, err
	}
	// The zip reader compares the CRC on reaching the end, unless the listed one is 0.
	_, err := io.Copy(io.Discard, r)
	if errors.Is(err, zip.ErrChecksum) || f.CRC32 == 0 && crc32.ChecksumIEEE(data) != 0 {
		return Array{}, errors.New("the data is damaged: its CRC checksum does not match")
	} else if err != nil {
		return Array{}, fmt.Errorf("reading the array: %w", err)
	}
	return Parse(data)
}
