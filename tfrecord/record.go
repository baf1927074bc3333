// Package tfrecord reads and writes TensorFlow's TFRecord files and the
// tf.train.Example messages that they usually hold.
//
// A record is its length, a masked CRC-32C of the length, the payload, and a
// masked CRC-32C of the payload. [Writer] and [Reader] handle whole records.
// To write one that is too large to hold, use [AppendHeader], [Checksum] and [Pieces].
package tfrecord

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"math/bits"
	"slices"
)

const (
	lengthSize = 8
	footerSize = 4
	headerSize = lengthSize + footerSize

	// Overhead is the number of bytes that a record takes beside its payload.
	Overhead = headerSize + footerSize
)

// The causes for which a Reader refuses a record.
var (
	ErrCut     = errors.New("the file is cut short")
	ErrCorrupt = errors.New("the file is corrupt")
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Checksum is the running CRC-32C of a payload. Start from zero.
type Checksum uint32

// Update returns the checksum after the bytes of p.
func (c Checksum) Update(p []byte) Checksum {
	return Checksum(crc32.Update(uint32(c), castagnoli, p))
}

// AppendFooter appends the bytes that end a record whose payload has this checksum.
func (c Checksum) AppendFooter(dst []byte) []byte {
	return binary.LittleEndian.AppendUint32(dst, c.masked())
}

func (c Checksum) masked() uint32 { return bits.RotateLeft32(uint32(c), -15) + 0xa282ead8 }

// AppendHeader appends the bytes that start a record whose payload has size bytes.
func AppendHeader(dst []byte, size int64) []byte {
	dst = binary.LittleEndian.AppendUint64(dst, uint64(size))
	return Checksum(0).Update(dst[len(dst)-lengthSize:]).AppendFooter(dst)
}

// Writer writes records. It does not buffer.
type Writer struct {
	w    io.Writer
	room [Overhead]byte
}

// NewWriter returns a Writer that writes to w.
func NewWriter(w io.Writer) *Writer { return &Writer{w: w} }

// Write writes payload as one record.
func (w *Writer) Write(payload []byte) error {
	frame := Checksum(0).Update(payload).AppendFooter(AppendHeader(w.room[:0], int64(len(payload))))
	for _, part := range [][]byte{frame[:headerSize], payload, frame[headerSize:]} {
		if _, err := w.w.Write(part); err != nil {
			return err
		}
	}
	return nil
}

// Reader reads records and checks both checksums of each.
type Reader struct {
	r      io.Reader
	buf    []byte
	count  int64
	offset int64
	err    error
}

// NewReader returns a Reader that reads from r.
func NewReader(r io.Reader) *Reader { return &Reader{r: r} }

// Read returns the next payload, which is valid until the next call, or io.EOF
// after the last. Any other error gives the record's number, counted from 1,
// and wraps [ErrCut], [ErrCorrupt] or the error of the underlying reader.
// After an error, Read returns that error again.
func (r *Reader) Read() ([]byte, error) {
	if r.err != nil {
		return nil, r.err
	}
	r.count++
	payload, err := r.record()
	switch {
	case err == nil:
		r.offset += int64(len(payload)) + Overhead
	case errors.Is(err, io.EOF):
		r.err = err
	default:
		r.err = fmt.Errorf("record %d at byte %d: %w", r.count, r.offset, err)
	}
	return payload, r.err
}

func (r *Reader) record() ([]byte, error) {
	header, err := r.checked(lengthSize, "length")
	if errors.Is(err, ErrCut) && len(r.buf) == 0 {
		return nil, io.EOF
	}
	if err != nil {
		return nil, err
	}
	size := binary.LittleEndian.Uint64(header)
	if size > math.MaxInt-footerSize {
		return nil, fmt.Errorf("%w: a length of %d bytes is impossible", ErrCorrupt, size)
	}
	return r.checked(int(size), "payload")
}

// checked reads size bytes and their checksum. The buffer grows only as bytes arrive.
func (r *Reader) checked(size int, part string) ([]byte, error) {
	const firstStep = 64 << 10
	r.buf = r.buf[:0]
	for want := size + footerSize; len(r.buf) < want; {
		r.buf = slices.Grow(r.buf, min(want-len(r.buf), max(len(r.buf), firstStep)))
		n, err := r.r.Read(r.buf[len(r.buf):min(want, cap(r.buf))])
		r.buf = r.buf[:len(r.buf)+n]
		switch {
		case err == nil || len(r.buf) == want:
		case errors.Is(err, io.EOF):
			return nil, fmt.Errorf("%w: the %s and its checksum have %d of %d bytes", ErrCut, part, len(r.buf), want)
		default:
			return nil, err
		}
	}
	if Checksum(0).Update(r.buf[:size]).masked() != binary.LittleEndian.Uint32(r.buf[size:]) {
		return nil, fmt.Errorf("%w: the %s does not match its checksum", ErrCorrupt, part)
	}
	return r.buf[:size:size], nil
}
