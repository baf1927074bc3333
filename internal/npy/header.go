package npy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

const (
	// Magic starts every .npy file.
	Magic = "\x93NUMPY"
	// firstRead covers the header of any array of ordinary rank.
	firstRead = 256

	maxHeaderBytes = 1 << 16
	maxAxes        = 64 // as in NumPy
	maxDataBytes   = 1 << 50
)

var errCutHeader = errors.New("the npy header is cut short")

// Header describes the array in a .npy file.
type Header struct {
	DType DType
	Shape []int
	// Fortran and BigEndian are false where they make no difference to the bytes.
	Fortran, BigEndian bool
	// DataOffset is where the values start.
	DataOffset int64
}

// Items returns the number of values.
func (h Header) Items() int {
	n := 1
	for _, length := range h.Shape {
		n *= length
	}
	return n
}

// DataSize returns the number of bytes that the values take.
func (h Header) DataSize() int64 { return int64(h.Items()) * int64(h.DType.Size()) }

// ReadHeader reads the header of a .npy file of the given size, and checks
// that the file is long enough for the values. A header of up to 256 bytes
// takes one read.
func ReadHeader(r io.ReaderAt, size int64) (Header, error) {
	return readHeader(io.NewSectionReader(r, 0, size), size)
}

func readHeader(r io.Reader, size int64) (Header, error) {
	if size <= 0 {
		return Header{}, errors.New("the file is empty")
	}
	head := make([]byte, min(size, firstRead))
	if err := fill(r, head); err != nil {
		return Header{}, err
	}
	start, end, err := locateDict(head, size)
	if err != nil {
		return Header{}, err
	}
	if have := len(head); end > have {
		head = append(head, make([]byte, end-have)...)
		if err := fill(r, head[have:]); err != nil {
			return Header{}, err
		}
	}
	h, err := parseDict(head[start:end])
	if err != nil {
		return Header{}, err
	}
	h.DataOffset = int64(end)
	if have := size - h.DataOffset; have < h.DataSize() {
		return Header{}, fmt.Errorf("the array is cut short: its header says %s %s, which is %d bytes, but only %d follow",
			h.DType, appendShape(nil, h.Shape), h.DataSize(), have)
	}
	return h, nil
}

// fill reads all of buf.
func fill(r io.Reader, buf []byte) error {
	_, err := io.ReadFull(r, buf)
	if err == io.EOF { //nolint:errorlint // a wrapped EOF is the reader's own error, and is kept
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return fmt.Errorf("reading the array: %w", err)
	}
	return nil
}

// locateDict returns the range of the header's dictionary in a file that starts with head.
func locateDict(head []byte, size int64) (start, end int, err error) {
	if !strings.HasPrefix(Magic, string(head[:min(len(head), len(Magic))])) {
		if IsArchive(head) {
			return 0, 0, errors.New("not a .npy array but a zip archive, such as a .npz")
		}
		return 0, 0, fmt.Errorf("not a .npy array: it starts with %.24q", head)
	}
	if len(head) < 12 {
		return 0, 0, errCutHeader
	}
	var length int64
	switch major := head[6]; major {
	case 1:
		start, length = 10, int64(le.Uint16(head[8:]))
	case 2, 3:
		start, length = 12, int64(le.Uint32(head[8:]))
	default:
		return 0, 0, fmt.Errorf("npy version %d is not supported", major)
	}
	if length > maxHeaderBytes {
		return 0, 0, fmt.Errorf("the npy header of %d bytes is over the limit of %d", length, maxHeaderBytes)
	}
	if int64(start)+length > size {
		return 0, 0, errCutHeader
	}
	return start, start + int(length), nil
}

// AppendHeader appends the header that np.save writes for a little-endian array in C order.
func AppendHeader(dst []byte, dtype DType, shape []int) []byte {
	const (
		alignment = 64
		// NumPy leaves room for the first axis to grow to this many digits.
		growthDigits = 21
	)
	info, order := dtype.info(), byte('<')
	if info.size == 1 {
		order = '|'
	}
	start := len(dst)
	dst = append(dst, Magic+"\x01\x00\x00\x00{'descr': '"...)
	dst = append(append(dst, order), info.code...)
	dst = append(dst, "', 'fortran_order': False, 'shape': "...)
	shapeStart := len(dst) + len("(")
	dst = append(appendShape(dst, shape), ", }"...)

	spaces := 0
	if len(shape) > 0 {
		spaces = growthDigits - bytes.IndexByte(dst[shapeStart:], ',')
	}
	spaces += alignment - (len(dst)-start+spaces+len("\n"))%alignment
	for range spaces {
		dst = append(dst, ' ')
	}
	dst = append(dst, '\n')
	le.PutUint16(dst[start+8:], uint16(len(dst)-start-10))
	return dst
}

// appendShape appends shape as a Python tuple.
func appendShape(dst []byte, shape []int) []byte {
	dst = append(dst, '(')
	for i, length := range shape {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		dst = strconv.AppendInt(dst, int64(length), 10)
	}
	if len(shape) == 1 {
		dst = append(dst, ',')
	}
	return append(dst, ')')
}
