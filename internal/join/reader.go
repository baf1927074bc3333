package join

import (
	"errors"
	"io"
	"slices"
)

const (
	// directBytes is the size from which a read costs less than the copy out of a window.
	directBytes = 16 << 10
	// nearBytes is how far past a window a read may start and still continue it.
	nearBytes   = 16 << 10
	minWindow   = 4 << 10
	maxWindow   = 128 << 10
	windowCount = 2 // for each tree
)

// reader turns the small reads of several interleaved, mostly ascending
// sequences into few large ones. Each sequence earns a window, which reads
// further ahead the longer the sequence continues.
type reader struct {
	source  io.ReaderAt
	size    int64
	windows []window
	clock   int
}

type window struct {
	data  []byte
	start int64
	used  int
}

func (w *window) end() int64 { return w.start + int64(len(w.data)) }

// reset points the reader at the contents of this many trees, and keeps its buffers.
func (r *reader) reset(source io.ReaderAt, size int64, trees int) {
	r.source, r.size = source, size
	r.windows = slices.Grow(r.windows[:0], trees*windowCount)[:trees*windowCount]
	for i := range r.windows {
		r.windows[i] = window{data: r.windows[i].data[:0]}
	}
}

// read fills p with the bytes at offset.
func (r *reader) read(p []byte, offset int64) error {
	if len(p) >= directBytes || len(p) == 0 {
		return r.readSource(p, offset)
	}
	w := r.windowFor(offset)
	r.clock++
	w.used = r.clock
	switch end := offset + int64(len(p)); {
	case offset < w.start || offset >= w.end()+nearBytes:
		w.start, w.data = end, w.data[:0]
		return r.readSource(p, offset)
	case end > w.end():
		length := int(min(int64(min(max(2*len(w.data), len(p)+minWindow), maxWindow)), r.size-offset))
		w.start, w.data = offset, slices.Grow(w.data[:0], length)[:length]
		if err := r.readSource(w.data, offset); err != nil {
			return err
		}
	}
	copy(p, w.data[offset-w.start:])
	return nil
}

// windowFor returns the window that holds offset or ends just before it, else the longest unused.
func (r *reader) windowFor(offset int64) *window {
	oldest := &r.windows[0]
	for i := range r.windows {
		w := &r.windows[i]
		if w.start <= offset && offset < w.end()+nearBytes {
			return w
		}
		if w.used < oldest.used {
			oldest = w
		}
	}
	return oldest
}

// readSource reads on where the source stops at the end of one tree's tar.
func (r *reader) readSource(p []byte, offset int64) error {
	for len(p) > 0 {
		n, err := r.source.ReadAt(p, offset)
		if n < len(p) && (n == 0 || !errors.Is(err, io.EOF)) {
			return err
		}
		p, offset = p[n:], offset+int64(n)
	}
	return nil
}
