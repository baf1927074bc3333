package tcir

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"fmriprep-go/internal/hdf5"
	"fmriprep-go/internal/kernel"
	"fmriprep-go/internal/npy"
)

// maxPixels bounds one frame. The published ones have 201x201.
const maxPixels = 1 << 20

// Matrix is the frames of one file: an array of shape (Rows, Height, Width, 4).
// It is safe for concurrent use.
type Matrix struct {
	Rows, Height, Width int
	// Offset is where plain rows (little-endian float32 in C order) start in
	// the file, or -1 if they must be decoded.
	Offset int64
	// BandRows is the number of rows that are stored together. Decode does the
	// least work on ranges that start and end at its multiples.
	BandRows int

	dtype     npy.DType
	bigEndian bool
	grain     [3]int // the rows, lines and columns that are best read together
	overhead  int    // the bytes that a boxReader holds
	newReader func() boxReader
}

// boxReader fills dst, in C order and as stored, with the values from start that span count along each axis.
type boxReader interface {
	ReadBox(ctx context.Context, dst []byte, start, count []int) error
}

// OpenH5 opens the matrix of an HDF5 file.
func OpenH5(r io.ReaderAt, size int64) (*Matrix, error) {
	file, err := hdf5.Open(r, size)
	if err != nil {
		return nil, err
	}
	d, err := file.Dataset("matrix")
	if err != nil {
		return nil, err
	}
	m, err := newMatrix(d.Shape, npy.DType(d.Type.String()), d.Type.BigEndian)
	if err != nil {
		return nil, err
	}
	if d.Offset >= 0 {
		m.setRowMajor(r, d.Offset)
		return m, nil
	}
	m.grain = [3]int{min(d.Chunk[0], max(m.Rows, 1)), min(d.Chunk[1], m.Height), min(d.Chunk[2], m.Width)}
	m.BandRows, m.overhead = m.grain[0], d.ReaderSize()
	m.newReader = func() boxReader { return d.NewChunkReader() }
	return m, nil
}

// OpenNPY opens the matrix that a .npy file holds.
func OpenNPY(r io.ReaderAt, size int64) (*Matrix, error) {
	const fortranBand = 512
	header, err := npy.ReadHeader(r, size)
	if err != nil {
		return nil, err
	}
	m, err := newMatrix(header.Shape, header.DType, header.BigEndian)
	if err != nil {
		return nil, err
	}
	if !header.Fortran {
		m.setRowMajor(r, header.DataOffset)
		return m, nil
	}
	m.BandRows, m.grain = fortranBand, [3]int{fortranBand, 1, 1}
	m.newReader = func() boxReader { return &columnMajor{m: m, r: r, offset: header.DataOffset} }
	return m, nil
}

func newMatrix(shape []int, dtype npy.DType, bigEndian bool) (*Matrix, error) {
	switch {
	case len(shape) != 4 || shape[3] != depth || shape[1] == 0 || shape[2] == 0:
		return nil, fmt.Errorf("the matrix has shape %v, not (frames, height, width, %d)", shape, depth)
	case shape[1] > maxPixels/shape[2]:
		return nil, fmt.Errorf("the matrix has frames of %dx%d, more than %d pixels", shape[1], shape[2], maxPixels)
	case !dtype.IsFloat():
		return nil, fmt.Errorf("the matrix holds %s, not floats", dtype)
	}
	return &Matrix{Rows: shape[0], Height: shape[1], Width: shape[2], Offset: -1, dtype: dtype, bigEndian: bigEndian}, nil
}

func (m *Matrix) setRowMajor(r io.ReaderAt, offset int64) {
	if m.dtype == npy.Float32 && !m.bigEndian {
		m.Offset = offset
	}
	m.BandRows, m.grain = 1, [3]int{1, m.Height, m.Width}
	m.newReader = func() boxReader { return rowMajor{m, r, offset} }
}

// pixelSize returns the stored bytes of a pixel.
func (m *Matrix) pixelSize() int { return depth * m.dtype.Size() }

// rowMajor reads whole frames of a matrix in C order.
type rowMajor struct {
	m      *Matrix
	r      io.ReaderAt
	offset int64
}

func (s rowMajor) ReadBox(_ context.Context, dst []byte, start, _ []int) error {
	return readAt(s.r, dst, s.offset+int64(start[0]*s.m.Height*s.m.Width*s.m.pixelSize()))
}

// columnMajor reads whole pixels of a matrix in Fortran order.
type columnMajor struct {
	m      *Matrix
	r      io.ReaderAt
	offset int64
	series []byte
}

func (s *columnMajor) ReadBox(ctx context.Context, dst []byte, start, count []int) error {
	const batch = 64 // values of a frame that are transposed together
	size, rows, values := s.m.dtype.Size(), count[0], count[1]*count[2]*depth
	s.series = slices.Grow(s.series[:0], min(batch, values)*rows*size)[:min(batch, values)*rows*size]
	for first := 0; first < values && ctx.Err() == nil; first += batch {
		n := min(batch, values-first)
		for i := range n {
			pixel, channel := (first+i)/depth, (first+i)%depth
			y, x := start[1]+pixel/count[2], start[2]+pixel%count[2]
			index := start[0] + s.m.Rows*(y+s.m.Height*(x+s.m.Width*channel))
			if err := readAt(s.r, s.series[i*rows*size:][:rows*size], s.offset+int64(index*size)); err != nil {
				return err
			}
		}
		kernel.Transpose(dst[first*size:], values, s.series, rows, n, rows, size)
	}
	return ctx.Err()
}

func readAt(r io.ReaderAt, dst []byte, offset int64) error {
	_, err := io.ReadFull(io.NewSectionReader(r, offset, int64(len(dst))), dst)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("the file is cut short inside the matrix: %w", io.ErrUnexpectedEOF)
	}
	return err
}
