package tfrecord

import (
	"errors"
	"io"
)

// StreamWriter frames records that are too large to hold. Their sizes are known
// beforehand, and their payloads arrive end to end in pieces of any size.
type StreamWriter struct {
	w     io.Writer
	sizes []int64
	done  int64 // of the current payload
	sum   Checksum
	room  [Overhead]byte
}

// NewStreamWriter returns a writer of records with these sizes, which must be positive.
func NewStreamWriter(w io.Writer, sizes []int64) *StreamWriter {
	return &StreamWriter{w: w, sizes: sizes}
}

// Write takes the next bytes of the payloads.
func (s *StreamWriter) Write(p []byte) (n int, err error) {
	for n < len(p) {
		if len(s.sizes) == 0 {
			return n, errors.New("more bytes than the records hold")
		}
		if s.done == 0 {
			if _, err := s.w.Write(AppendHeader(s.room[:0], s.sizes[0])); err != nil {
				return n, err
			}
		}
		piece := p[n:][:min(int64(len(p)-n), s.sizes[0]-s.done)]
		s.sum = s.sum.Update(piece)
		if _, err := s.w.Write(piece); err != nil {
			return n, err
		}
		n, s.done = n+len(piece), s.done+int64(len(piece))
		if s.done == s.sizes[0] {
			if _, err := s.w.Write(s.sum.AppendFooter(s.room[:0])); err != nil {
				return n, err
			}
			s.sizes, s.done, s.sum = s.sizes[1:], 0, 0
		}
	}
	return n, nil
}
