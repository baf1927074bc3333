package hdf5

import (
	"context"
	"slices"
)

// ChunkReader reads parts of a chunked Dataset, in the memory of two chunks.
// It is not safe for concurrent use.
type ChunkReader struct {
	d        *Dataset
	pipeline pipeline
	// held is the key of the chunk that the pipeline holds, which the next box may need too.
	held []byte
}

// NewChunkReader returns a reader for d, whose Offset must be -1.
func (d *Dataset) NewChunkReader() *ChunkReader { return &ChunkReader{d: d} }

// ReaderSize returns the bytes that a ChunkReader of d holds.
func (d *Dataset) ReaderSize() int { return 2 * d.bufferSize() }

// bufferSize leaves room beside a chunk for checksums and for what does not compress.
func (d *Dataset) bufferSize() int { return d.chunkSize + d.chunkSize/16 + 1024 }

// keyPrefix is what precedes a chunk's position in its key: its stored size and the filters that it skips.
const keyPrefix = 8

// ReadBox fills dst, in C order, with the elements from start that span count
// along each axis. The box must lie in the array and hold at least one element.
func (r *ChunkReader) ReadBox(ctx context.Context, dst []byte, start, count []int) error {
	d := r.d
	repeat(dst, d.fill)
	if d.index == undefined {
		return nil
	}
	rank := len(start)
	first, last := make([]int, rank), make([]int, rank)
	for i := range start {
		first[i], last[i] = start[i]-start[i]%d.Chunk[i], start[i]+count[i]-1
	}
	origin, following, previous := make([]int, rank), make([]int, rank), []int(nil)
	part := newOverlap(start, count, d.Chunk, d.Type.Size)
	walk := treeWalk{file: d.file, kind: chunkTree, keySize: keyPrefix + 8*(rank+1)}
	walk.enter = func(key, next []byte) (bool, error) {
		if !d.position(origin, key) || next != nil && (!d.position(following, next) || slices.Compare(origin, following) >= 0) {
			return false, damaged("the index of chunks is out of order at %v", origin)
		}
		return slices.Compare(origin, last) <= 0 && (next == nil || slices.Compare(following, first) > 0), ctx.Err()
	}
	walk.leaf = func(key []byte, address uint64) error {
		if slices.Compare(previous, origin) >= 0 {
			return damaged("the index of chunks is out of order at %v", origin)
		}
		previous = append(previous[:0], origin...)
		if !part.moveTo(origin) {
			return nil
		}
		if err := r.load(key, address, origin); err != nil {
			return err
		}
		part.copy(dst, r.pipeline.data)
		return nil
	}
	return walk.run(d.index)
}

// position decodes where the chunk of a key starts, and reports whether a chunk can start there.
func (d *Dataset) position(origin []int, key []byte) bool {
	c := cursor{data: key[keyPrefix:]}
	for i := range origin {
		if origin[i] = c.int(8); origin[i] < 0 || origin[i]%d.Chunk[i] != 0 {
			return false
		}
	}
	return true
}

// load leaves the elements of a chunk in the pipeline.
func (r *ChunkReader) load(key []byte, address uint64, origin []int) error {
	if slices.Equal(key, r.held) {
		return nil
	}
	r.held = r.held[:0]
	d, c := r.d, cursor{data: key}
	size, skipped := c.int(4), c.uint(4)
	limit := d.bufferSize()
	if size > limit {
		return damaged("the chunk at %v claims %d bytes for %d", origin, size, d.chunkSize)
	}
	if err := d.file.holds(address, uint64(size)); err != nil {
		return err
	}
	r.pipeline.data = resize(r.pipeline.data, size, limit)
	if err := readFull(d.file.r, r.pipeline.data, d.file.base+int64(address)); err != nil {
		return err
	}
	if err := r.pipeline.undo(d.filters, skipped, limit); err != nil {
		return damaged("the chunk at %v: %w", origin, err)
	}
	if len(r.pipeline.data) != d.chunkSize {
		return damaged("the chunk at %v has %d bytes, not %d", origin, len(r.pipeline.data), d.chunkSize)
	}
	r.held = append(r.held, key...)
	return nil
}

// resize returns buf with a new length, or a new buffer of the given capacity if it has no room.
func resize(buf []byte, size, capacity int) []byte {
	if cap(buf) < size {
		return make([]byte, size, capacity)
	}
	return buf[:size]
}

// repeat fills dst with copies of element, or with zeros if that is empty.
func repeat(dst, element []byte) {
	if len(element) == 0 {
		clear(dst)
		return
	}
	for n := copy(dst, element); n < len(dst); {
		n += copy(dst[n:], dst[:n])
	}
}
