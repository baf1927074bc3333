package hdf5

import (
	"fmt"
	"math"
	"strconv"

	"github.com/x448/float16"
)

type class int

const (
	float class = iota // IEEE, of 2, 4 or 8 bytes
	signed
	unsigned
	boolean // as PyTables stores it: a bit field of one byte
	text
	pickled // a reference to a sequence of bytes, which PyTables uses for Python objects
)

// Type describes one element of an array.
type Type struct {
	class     class
	Size      int
	BigEndian bool
}

// String names the type as NumPy does.
func (t Type) String() string {
	name := [...]string{"float", "int", "uint", "bool", "string", "object"}[t.class]
	if t.class <= unsigned {
		name += strconv.Itoa(8 * t.Size)
	}
	return name
}

const (
	// maxTextSize bounds one string of a frame.
	maxTextSize = 4 << 10

	referenceSize = 16
)

// The datatype classes, as the file numbers them.
var storedClasses = [16]string{
	"integer", "float", "time", "string", "bit field", "opaque", "compound", "reference",
	"enum", "variable-length", "array", "complex", "unknown", "unknown", "unknown", "unknown",
}

// mantissaBits tells the IEEE floats, by their size, from others such as bfloat16.
var mantissaBits = map[int]int{2: 10, 4: 23, 8: 52}

func parseType(data []byte) (Type, error) {
	const bigEndianFlag, signedFlag, vaxFlag = 1, 8, 64
	c := cursor{data: data}
	stored, flags, size := storedClasses[c.int(1)&15], c.int(3), c.int(4)
	if c.short {
		return Type{}, damaged("a datatype is incomplete")
	}
	bigEndian := flags&bigEndianFlag != 0
	shift, precision := c.int(2), c.int(2)
	c.take(3) // where the exponent and the mantissa lie
	mantissa := c.int(1)
	whole := size > 0 && size <= 8 && shift == 0 && precision == 8*size
	switch {
	case stored == "integer" && whole && flags&signedFlag != 0:
		return Type{signed, size, bigEndian}, nil
	case stored == "integer" && whole:
		return Type{unsigned, size, bigEndian}, nil
	case stored == "float" && whole && flags&vaxFlag == 0 && mantissa > 0 && mantissa == mantissaBits[size]:
		return Type{float, size, bigEndian}, nil
	case stored == "bit field" && size == 1:
		return Type{class: boolean, Size: size}, nil
	case stored == "string" && size > 0 && size <= maxTextSize:
		return Type{class: text, Size: size}, nil
	case stored == "variable-length" && size == referenceSize:
		return Type{class: pickled, Size: size}, nil
	}
	return Type{}, unsupported(fmt.Sprintf("the %s datatype of %d bytes", stored, size), "store plain numbers")
}

// value decodes one element of any class but pickled.
func (t Type) value(data []byte) any {
	if t.class == text {
		return cString(data)
	}
	bits := littleEndian(data)
	if t.BigEndian {
		bits = bigEndian(data)
	}
	switch {
	case t.class == signed:
		return signExtend(bits, t.Size)
	case t.class == unsigned:
		return bits
	case t.class == boolean:
		return bits != 0
	case t.Size == 2:
		return float16.Frombits(uint16(bits)).Float32()
	case t.Size == 4:
		return math.Float32frombits(uint32(bits))
	default:
		return math.Float64frombits(bits)
	}
}

func signExtend(bits uint64, size int) int64 {
	spare := 64 - 8*size
	return int64(bits<<spare) >> spare
}

// parseShape returns nil for the null dataspace, which holds no value, and an empty shape for a scalar.
func parseShape(data []byte) ([]int, error) {
	const nullSpace, maxElements = 2, 1 << 48
	c := cursor{data: data}
	version, rank, _, kind := c.int(1), c.int(1), c.int(1), c.int(1)
	if version == 1 {
		c.take(4) // reserved
	} else if kind == nullSpace {
		return nil, nil
	}
	shape := make([]int, rank)
	for i := range shape {
		shape[i] = c.int(8)
	}
	if _, ok := product(shape, maxElements); c.short || !ok {
		return nil, damaged("an array has an impossible shape")
	}
	return shape, nil
}

// product multiplies sizes. It fails if one is negative, or if those that are not 0 multiply to more than limit.
func product(sizes []int, limit int) (int, bool) {
	total := 1
	for _, size := range sizes {
		if size < 0 || size > limit {
			return 0, false
		}
		total *= size
		limit /= max(size, 1)
	}
	return total, true
}
