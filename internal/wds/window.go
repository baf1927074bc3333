package wds

import (
	"errors"
	"fmt"
	"io"
	"slices"
)

const (
	minWindow = 8 << 10
	maxWindow = 256 << 10
)

// window is an io.ReadSeeker that reads ahead: little after a jump over a
// large payload, and more and more while members lie close together.
type window struct {
	r         io.ReaderAt
	size, pos int64
	buf       []byte
	start     int64 // of buf in the file
	err       error // of r, kept apart from complaints about the content
}

// peek returns at least one byte from pos on, or an error.
func (w *window) peek() ([]byte, error) {
	if w.err != nil {
		return nil, w.err
	}
	if w.pos >= w.size {
		return nil, io.EOF
	}
	end := w.start + int64(len(w.buf))
	if w.start <= w.pos && w.pos < end {
		return w.buf[w.pos-w.start:], nil
	}
	want := minWindow
	if w.pos-end < minWindow {
		want = min(max(2*len(w.buf), minWindow), maxWindow)
	}
	want = int(min(int64(want), w.size-w.pos))
	w.start, w.buf = w.pos, slices.Grow(w.buf[:0], want)[:want]
	if n, err := w.r.ReadAt(w.buf, w.pos); n < want {
		if err == nil || err == io.EOF { //nolint:errorlint // a wrapped EOF is the reader's own error, and is kept
			err = io.ErrUnexpectedEOF
		}
		w.err = fmt.Errorf("reading the tar at byte %d: %w", w.pos+int64(n), err)
		return nil, w.err
	}
	return w.buf, nil
}

func (w *window) Read(p []byte) (int, error) {
	ahead, err := w.peek()
	n := copy(p, ahead)
	w.pos += int64(n)
	return n, err
}

// Seek supports only io.SeekCurrent, with which archive/tar skips payloads.
func (w *window) Seek(offset int64, whence int) (int64, error) {
	if whence != io.SeekCurrent {
		return 0, errors.ErrUnsupported
	}
	w.pos += offset
	return w.pos, nil
}
