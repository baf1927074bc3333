// Package mask holds flat-map masks. The pixels inside a mask, in row-major
// order, are the columns of a masked array.
package mask

import (
	"fmt"
	"math/bits"

	"fmriprep-go/internal/npy"
)

// MaxPixels is the largest height times width that [Parse] and [Mask.Pad] accept.
const MaxPixels = 4096 * 4096

// Mask tells which pixels of an image are inside. It is immutable and can be
// compared with ==. The zero Mask means no mask.
type Mask struct {
	Height, Width int
	// Bits has one bit per pixel in row-major order, lowest bit first. It is not text.
	Bits string
}

// New returns the mask of pixels, given in row-major order. It panics unless
// there are height times width of them.
func New(height, width int, pixels []bool) Mask {
	if height < 0 || width < 0 || len(pixels) != height*width {
		panic(fmt.Sprintf("mask: %d pixels do not make a %dx%d mask", len(pixels), height, width))
	}
	packed := make([]byte, (len(pixels)+7)/8)
	for i, inside := range pixels {
		if inside {
			packed[i/8] |= 1 << (i % 8)
		}
	}
	return Mask{Height: height, Width: width, Bits: string(packed)}
}

// IsZero reports whether m is the zero Mask.
func (m Mask) IsZero() bool { return m == Mask{} }

// Count returns the number of pixels inside.
func (m Mask) Count() int {
	n := 0
	for _, b := range []byte(m.Bits) {
		n += bits.OnesCount8(b)
	}
	return n
}

// Pixels tells for each pixel, in row-major order, whether it is inside.
func (m Mask) Pixels() []bool {
	pixels := make([]bool, m.Height*m.Width)
	for i := range pixels {
		pixels[i] = m.bit(i) == 1
	}
	return pixels
}

func (m Mask) bit(i int) byte { return m.Bits[i/8] >> (i % 8) & 1 }

// And returns the pixels inside both masks, which must have the same shape.
func (m Mask) And(other Mask) (Mask, error) {
	if m.Height != other.Height || m.Width != other.Width {
		return Mask{}, fmt.Errorf("the masks differ in shape: %dx%d and %dx%d", m.Height, m.Width, other.Height, other.Width)
	}
	both := []byte(m.Bits)
	for i := range both {
		both[i] &= other.Bits[i]
	}
	m.Bits = string(both)
	return m, nil
}

// Pad centres the mask in a larger image. An odd pixel of margin goes below or to the right.
func (m Mask) Pad(height, width int) (Mask, error) {
	if height < m.Height || width < m.Width {
		return Mask{}, fmt.Errorf("cannot pad a %dx%d mask to the smaller %dx%d", m.Height, m.Width, height, width)
	}
	if err := checkShape(int64(height), int64(width)); err != nil {
		return Mask{}, err
	}
	top, left := (height-m.Height)/2, (width-m.Width)/2
	pixels, padded := m.Pixels(), make([]bool, height*width)
	for y := range m.Height {
		copy(padded[(top+y)*width+left:], pixels[y*m.Width:][:m.Width])
	}
	return New(height, width, padded), nil
}

// Encode returns the mask as a .npy file of bools.
func (m Mask) Encode() []byte {
	data := make([]byte, m.Height*m.Width)
	for i := range data {
		data[i] = m.bit(i)
	}
	return npy.Array{DType: npy.Bool, Shape: []int{m.Height, m.Width}, Data: data}.Encode()
}

func checkShape(height, width int64) error {
	if height < 1 || width < 1 {
		return fmt.Errorf("a %dx%d mask has no pixels", height, width)
	}
	if height > MaxPixels/width {
		return fmt.Errorf("a %dx%d mask is over the limit of %d pixels", height, width, MaxPixels)
	}
	return nil
}
