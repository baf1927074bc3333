// Package hdf5 reads the part of HDF5 that h5py and pandas write by default:
// arrays, contiguous or in chunks, and pandas frames in the "fixed" format.
// That is the earliest file format, and the format of HDF5 1.8 that HDF5 2
// writes by default. It refuses every other feature by name.
package hdf5

import (
	"bytes"
	"errors"
	"fmt"
	"io"
)

const (
	signature = "\x89HDF\r\n\x1a\n"

	// undefined is the address of what was never written.
	undefined = ^uint64(0)

	// maxMetadata bounds one object's header and one group's names.
	maxMetadata = 16 << 20

	resave = "save the file again with the defaults of h5py and pandas"
)

// File is an open HDF5 file. It is safe for concurrent use.
type File struct {
	r    io.ReaderAt
	base int64  // where address 0 lies, after any user block
	end  uint64 // the first address past the data
	root uint64
}

// Open reads the superblock, and refuses a file that is shorter than it says.
func Open(r io.ReaderAt, size int64) (*File, error) {
	const superblockSize, firstUserBlock = 100, 512
	for base := int64(0); base < size; base = max(2*base, firstUserBlock) {
		block := make([]byte, min(superblockSize, size-base))
		if err := readFull(r, block, base); err != nil {
			return nil, err
		}
		if bytes.HasPrefix(block, []byte(signature)) || base == 0 && bytes.HasPrefix([]byte(signature), block) {
			f := &File{r: r, base: base}
			if err := f.parseSuperblock(&cursor{data: block}, size); err != nil {
				return nil, err
			}
			return f, nil
		}
	}
	if size == 0 {
		return nil, errors.New("the file is empty")
	}
	return nil, errors.New("not an HDF5 file: it lacks the HDF5 signature")
}

func (f *File) parseSuperblock(c *cursor, size int64) error {
	c.take(len(signature))
	version := c.int(1)
	if version > 2 {
		return unsupported(fmt.Sprintf("superblock version %d (libver='latest')", version), resave)
	}
	if version < 2 {
		c.take(4) // versions of other structures
	}
	if addresses, lengths := c.int(1), c.int(1); !c.short && (addresses != 8 || lengths != 8) {
		return unsupported(fmt.Sprintf("a file with %d-byte addresses and %d-byte lengths", addresses, lengths), resave)
	}
	c.take([...]int{9, 13, 1}[version]) // B-tree ranks and flags
	base, _, end, driver := c.uint(8), c.uint(8), c.uint(8), undefined
	if version < 2 {
		driver = c.uint(8)
		c.take(8) // the root's name
	}
	f.root = c.uint(8)
	switch {
	case c.short:
		return fmt.Errorf("the file is cut short: it has only %d bytes", size)
	case driver != undefined:
		return unsupported("a file in several parts (the family, multi or split driver)", resave)
	case end < base:
		return damaged("it ends before it starts")
	case end-base > uint64(size-f.base):
		return fmt.Errorf("the file is cut short: it has %d of %d bytes", size, end-base+uint64(f.base))
	}
	f.end = end - base
	return nil
}

// holds checks that size bytes at an address lie in the file.
func (f *File) holds(address, size uint64) error {
	if address > f.end || size > f.end-address {
		return damaged("%d bytes at address %d lie past its end", size, address)
	}
	return nil
}

// read returns a cursor over size bytes at an address. The caller bounds size.
func (f *File) read(address, size uint64) (*cursor, error) {
	if err := f.holds(address, size); err != nil {
		return nil, err
	}
	data := make([]byte, size)
	return &cursor{data: data}, readFull(f.r, data, f.base+int64(address))
}

// readSigned is read for a structure that starts with a signature, which it skips.
func (f *File) readSigned(address, size uint64, want string) (*cursor, error) {
	c, err := f.read(address, size)
	if err == nil && string(c.take(len(want))) != want {
		return nil, damaged("address %d lacks the signature %s", address, want)
	}
	return c, err
}

func readFull(r io.ReaderAt, dst []byte, offset int64) error {
	n, err := r.ReadAt(dst, offset)
	switch {
	case n == len(dst):
		return nil
	case errors.Is(err, io.EOF):
		return fmt.Errorf("the file is cut short before byte %d: %w", offset+int64(len(dst)), io.ErrUnexpectedEOF)
	default:
		return fmt.Errorf("reading at byte %d: %w", offset, err)
	}
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("the HDF5 file is damaged: "+format, args...)
}

func unsupported(feature, advice string) error {
	return fmt.Errorf("%s is not supported: %s", feature, advice)
}
