package hdf5

import (
	"errors"
	"fmt"
	"slices"
)

// maxChunkSize bounds the bytes of one chunk, which is always held whole.
const maxChunkSize = 256 << 20

// Dataset is an array in a file. It is safe for concurrent use.
type Dataset struct {
	Shape []int
	Type  Type
	// Offset is where in the file the elements start, in C order, or -1 if they are in chunks.
	Offset int64
	// Chunk is the shape of a chunk, if Offset is -1. Read chunks with a [ChunkReader].
	Chunk []int

	file      *File
	header    object
	index     uint64 // the B-tree of the chunks
	chunkSize int
	filters   []filter
	fill      []byte // the element of missing chunks; empty for zeros
}

// Dataset opens an array of the root group.
func (f *File) Dataset(name string) (*Dataset, error) {
	header, err := f.top(name)
	if err != nil {
		return nil, fmt.Errorf("/%s: %w", name, err)
	}
	d, err := f.dataset(header)
	if err != nil {
		return nil, fmt.Errorf("/%s: %w", name, err)
	}
	return d, nil
}

func (f *File) dataset(header object) (d *Dataset, err error) {
	layout, ok := header.find(msgLayout)
	if !ok {
		return nil, errors.New("it is not an array")
	}
	if _, ok := header.find(msgExternal); ok {
		return nil, unsupported("external storage", resave)
	}
	if slices.ContainsFunc(header, func(m message) bool { return m.shared }) {
		return nil, unsupported("a named datatype or another shared message", resave)
	}
	datatype, _ := header.find(msgType)
	d = &Dataset{file: f, header: header, Offset: -1}
	if d.Type, err = parseType(datatype.data); err != nil {
		return nil, err
	}
	shape, _ := header.find(msgShape)
	if d.Shape, err = parseShape(shape.data); err != nil {
		return nil, err
	}
	if len(d.Shape) == 0 {
		return nil, errors.New("it is not an array: it has no axes")
	}
	if err := d.parseLayout(layout); err != nil {
		return nil, err
	}
	return d, nil
}

// size returns the bytes of all elements, which the limits on shapes and types keep from overflowing.
func (d *Dataset) size() int { return d.Shape[0] * strides(d.Shape, d.Type.Size)[0] }

func (d *Dataset) parseLayout(m message) error {
	const compact, contiguous, chunked, virtual = 0, 1, 2, 3
	c := &cursor{data: m.data}
	version, storage := c.int(1), c.int(1)
	switch {
	case version > 3 && storage == virtual:
		return unsupported("a virtual dataset", "copy its values into a plain one")
	case version < 3:
		return unsupported("the data layout of HDF5 1.6.2 and older", resave)
	case version > 3:
		return unsupported(fmt.Sprintf("data layout version %d (libver='latest')", version), resave)
	case storage == compact:
		return d.setContiguous(m.address+4, c.uint(2))
	case storage == contiguous:
		return d.setContiguous(c.uint(8), c.uint(8))
	case storage == chunked:
		return d.setChunked(c)
	}
	return damaged("an array has the unknown layout %d", storage)
}

func (d *Dataset) setContiguous(address, size uint64) error {
	switch {
	case size != uint64(d.size()):
		return damaged("an array of %d bytes is stored in %d", d.size(), size)
	case size == 0:
		d.Offset = 0
		return nil
	case address == undefined:
		return errors.New("the array was created but never written")
	}
	d.Offset = d.file.base + int64(address)
	return d.file.holds(address, size)
}

func (d *Dataset) setChunked(c *cursor) (err error) {
	rank := c.int(1) - 1 // the element is a last axis
	d.index = c.uint(8)
	for range d.Shape {
		d.Chunk = append(d.Chunk, c.int(4))
	}
	if c.int(4) != d.Type.Size || rank != len(d.Shape) || slices.Contains(d.Chunk, 0) {
		return damaged("chunks of shape %v do not suit an array of shape %v", d.Chunk, d.Shape)
	}
	elements, ok := product(d.Chunk, maxChunkSize/d.Type.Size)
	if !ok {
		return unsupported(fmt.Sprintf("a chunk of more than %d MiB (shape %v)", maxChunkSize>>20, d.Chunk), "save the array with smaller chunks")
	}
	d.chunkSize = elements * d.Type.Size
	if m, ok := d.header.find(msgFilters); ok {
		if d.filters, err = parseFilters(m.data); err != nil {
			return err
		}
	}
	if m, ok := d.header.find(msgFill); ok {
		return d.parseFill(&cursor{data: m.data})
	}
	return nil
}

func (d *Dataset) parseFill(c *cursor) error {
	const definedFlag = 32
	var defined bool
	if version := c.int(1); version < 3 {
		c.take(2) // when space is allocated and filled
		defined = c.int(1) != 0
	} else {
		defined = c.int(1)&definedFlag != 0
	}
	if defined {
		d.fill = c.take(c.int(4))
	}
	if c.short || len(d.fill) != 0 && len(d.fill) != d.Type.Size {
		return damaged("a fill value does not suit its array")
	}
	return nil
}
