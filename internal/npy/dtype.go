// Package npy reads and writes NumPy's .npy arrays and reads .npz archives.
//
// Errors state the cause and leave the file's name to the caller. Errors of
// the underlying reader stay wrapped.
package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// DType is the type of an array's items, by NumPy's name for it.
type DType string

// The supported types.
const (
	Bool       DType = "bool"
	Uint8      DType = "uint8"
	Uint16     DType = "uint16"
	Uint32     DType = "uint32"
	Uint64     DType = "uint64"
	Int8       DType = "int8"
	Int16      DType = "int16"
	Int32      DType = "int32"
	Int64      DType = "int64"
	Float16    DType = "float16"
	Float32    DType = "float32"
	Float64    DType = "float64"
	Complex64  DType = "complex64"
	Complex128 DType = "complex128"
)

// typeInfo describes a DType. Its code is NumPy's kind letter and the size.
type typeInfo struct {
	dtype DType
	code  string
	size  int
}

// types starts with the most used, since lookups scan it.
var types = []typeInfo{
	{Uint8, "u1", 1}, {Float16, "f2", 2}, {Float32, "f4", 4}, {Float64, "f8", 8},
	{Bool, "b1", 1}, {Int8, "i1", 1}, {Int16, "i2", 2}, {Int32, "i4", 4}, {Int64, "i8", 8},
	{Uint16, "u2", 2}, {Uint32, "u4", 4}, {Uint64, "u8", 8},
	{Complex64, "c8", 8}, {Complex128, "c16", 16},
}

func (d DType) info() typeInfo {
	for _, t := range types {
		if t.dtype == d {
			return t
		}
	}
	return typeInfo{}
}

// Size returns the bytes in one item, or 0 for an unknown type.
func (d DType) Size() int { return d.info().size }

// IsFloat reports whether d is float16, float32 or float64.
func (d DType) IsFloat() bool { return d == Float16 || d == Float32 || d == Float64 }

func (d DType) isComplex() bool { return d == Complex64 || d == Complex128 }

// parseDescr interprets a header's type string, such as "<f4".
func parseDescr(descr string) (dtype DType, bigEndian bool, err error) {
	code := strings.TrimLeft(descr, "<>|=")
	for _, t := range types {
		if t.code == code {
			return t.dtype, descr[0] == '>' && t.size > 1, nil
		}
	}
	switch code[:min(1, len(code))] {
	case "O":
		return "", false, errors.New("a pickled array of Python objects is not supported: save it with a numeric dtype")
	case "S", "U":
		return "", false, fmt.Errorf("a string array (dtype %.20q) is not supported", descr)
	case "M", "m":
		return "", false, fmt.Errorf("an array of dates or durations (dtype %.20q) is not supported", descr)
	}
	return "", false, fmt.Errorf("dtype %.20q is not supported", descr)
}

// SwapBytes reverses the byte order of each item of data, in place.
func SwapBytes(data []byte, dtype DType) {
	width := dtype.Size()
	if dtype.isComplex() {
		width /= 2
	}
	switch width {
	case 2:
		for b := range slices.Chunk(data, 2) {
			le.PutUint16(b, binary.BigEndian.Uint16(b))
		}
	case 4:
		for b := range slices.Chunk(data, 4) {
			le.PutUint32(b, binary.BigEndian.Uint32(b))
		}
	case 8:
		for b := range slices.Chunk(data, 8) {
			le.PutUint64(b, binary.BigEndian.Uint64(b))
		}
	}
}

var le = binary.LittleEndian
