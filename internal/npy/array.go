package npy

import (
	"bytes"
	"fmt"
	"io"
)

// MaxArrayBytes is the size of the largest array that is read whole.
const MaxArrayBytes = 1 << 30

// Array is an array in memory. Data is always little-endian and in C order.
type Array struct {
	DType DType
	Shape []int
	Data  []byte
}

// Read reads a whole .npy file of the given size.
func Read(r io.ReaderAt, size int64) (Array, error) {
	h, err := ReadHeader(r, size)
	if err != nil {
		return Array{}, err
	}
	if err := checkSize(uint64(h.DataSize())); err != nil {
		return Array{}, err
	}
	values := make([]byte, h.DataSize())
	if err := fill(io.NewSectionReader(r, h.DataOffset, h.DataSize()), values); err != nil {
		return Array{}, err
	}
	return h.array(values), nil
}

// Parse decodes a .npy file. It never changes data, but the result may alias it.
func Parse(data []byte) (Array, error) {
	h, err := ReadHeader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return Array{}, err
	}
	end := h.DataOffset + h.DataSize()
	values := data[h.DataOffset:end:end]
	if h.BigEndian && !h.Fortran {
		values = bytes.Clone(values)
	}
	return h.array(values), nil
}

// Encode returns the array as np.save writes it.
func (a Array) Encode() []byte {
	file := make([]byte, 0, firstRead+len(a.Data))
	return append(AppendHeader(file, a.DType, a.Shape), a.Data...)
}

func checkSize(size uint64) error {
	if size > MaxArrayBytes {
		return fmt.Errorf("the array of %d bytes is over the limit of 1 GiB", size)
	}
	return nil
}

// array brings stored values into the form of an Array. Those in C order are swapped in place.
func (h Header) array(values []byte) Array {
	if h.Fortran {
		values = toCOrder(values, h.Shape, h.DType.Size())
	}
	if h.BigEndian {
		SwapBytes(values, h.DType)
	}
	return Array{DType: h.DType, Shape: h.Shape, Data: values}
}

// toCOrder returns a copy of the values of a non-empty Fortran array, in C order.
func toCOrder(src []byte, shape []int, itemSize int) []byte {
	type axis struct{ length, stride, index int }
	var axes []axis
	stride := len(src)
	for _, length := range shape {
		if stride /= length; length > 1 {
			axes = append(axes, axis{length: length, stride: stride})
		}
	}
	dst := make([]byte, len(src))
	to := 0
	for from := 0; from < len(src); from += itemSize {
		copy(dst[to:to+itemSize], src[from:])
		for i := range axes {
			a := &axes[i]
			to += a.stride
			if a.index++; a.index < a.length {
				break
			}
			a.index = 0
			to -= a.length * a.stride
		}
	}
	return dst
}
