package npy

import (
	"fmt"
	"math"
	"slices"

	"github.com/x448/float16"
)

// Float64s returns the values of an array of any type but complex. Bools become 0 and 1.
func (a Array) Float64s() ([]float64, error) { return a.Float64sIn(nil) }

// Float64sIn is Float64s that uses room if it is large enough.
func (a Array) Float64sIn(room []float64) ([]float64, error) { return numbers(room, a) }

// Int64s returns the values of an array of integers, bools or whole floats.
// It refuses fractions, NaN and whatever int64 cannot hold.
func (a Array) Int64s() ([]int64, error) {
	if a.DType.IsFloat() {
		floats, err := a.Float64s()
		if err != nil {
			return nil, err
		}
		return wholeNumbers(floats)
	}
	ints, err := numbers[int64](nil, a)
	if a.DType == Uint64 {
		for i, v := range ints {
			if v < 0 {
				return nil, fmt.Errorf("value %d at index %d does not fit in int64", uint64(v), i)
			}
		}
	}
	return ints, err
}

func wholeNumbers(floats []float64) ([]int64, error) {
	ints := make([]int64, len(floats))
	for i, v := range floats {
		if v != math.Trunc(v) {
			return nil, fmt.Errorf("value %v at index %d is not a whole number", v, i)
		}
		if v < -(1<<63) || v >= 1<<63 {
			return nil, fmt.Errorf("value %v at index %d does not fit in int64", v, i)
		}
		ints[i] = int64(v)
	}
	return ints, nil
}

func numbers[T int64 | float64](room []T, a Array) ([]T, error) {
	count := len(a.Data) / max(a.DType.Size(), 1)
	values := slices.Grow(room[:0], count)[:count]
	switch a.DType {
	case Bool:
		return decode(values, a.Data, 1, func(b []byte) T { return T(min(b[0], 1)) }), nil
	case Uint8:
		return decode(values, a.Data, 1, func(b []byte) T { return T(b[0]) }), nil
	case Uint16:
		return decode(values, a.Data, 2, func(b []byte) T { return T(le.Uint16(b)) }), nil
	case Uint32:
		return decode(values, a.Data, 4, func(b []byte) T { return T(le.Uint32(b)) }), nil
	case Uint64:
		return decode(values, a.Data, 8, func(b []byte) T { return T(le.Uint64(b)) }), nil
	case Int8:
		return decode(values, a.Data, 1, func(b []byte) T { return T(int8(b[0])) }), nil
	case Int16:
		return decode(values, a.Data, 2, func(b []byte) T { return T(int16(le.Uint16(b))) }), nil
	case Int32:
		return decode(values, a.Data, 4, func(b []byte) T { return T(int32(le.Uint32(b))) }), nil
	case Int64:
		return decode(values, a.Data, 8, func(b []byte) T { return T(int64(le.Uint64(b))) }), nil
	case Float16:
		return decode(values, a.Data, 2, func(b []byte) T { return T(float16.Frombits(le.Uint16(b)).Float32()) }), nil
	case Float32:
		return decode(values, a.Data, 4, func(b []byte) T { return T(math.Float32frombits(le.Uint32(b))) }), nil
	case Float64:
		return decode(values, a.Data, 8, func(b []byte) T { return T(math.Float64frombits(le.Uint64(b))) }), nil
	default:
		return nil, fmt.Errorf("the array holds %s values, not real numbers", a.DType)
	}
}

// decode is small enough to be inlined together with item.
func decode[T any](values []T, data []byte, size int, item func([]byte) T) []T {
	for i := range values {
		values[i] = item(data[i*size:])
	}
	return values
}

// FromFloat64s builds an array of any type but complex from values in C order.
// Integer types drop the fraction of a value, which must be in their range;
// float16 is rounded from float32. It panics if values do not fill the shape.
func FromFloat64s(dtype DType, shape []int, values []float64) Array {
	size := dtype.Size()
	if size == 0 || dtype.isComplex() || len(values) != (Header{Shape: shape}).Items() {
		panic(fmt.Sprintf("npy: %d real values do not make a %s array of shape %v", len(values), dtype, shape))
	}
	// Each item is stored as 8 bytes, of which the next item overwrites the excess.
	data := make([]byte, len(values)*size+8)
	for i, v := range values {
		le.PutUint64(data[i*size:], itemBits(dtype, v))
	}
	return Array{DType: dtype, Shape: shape, Data: data[:len(values)*size]}
}

func itemBits(dtype DType, v float64) uint64 {
	switch dtype {
	case Bool:
		if v == 0 {
			return 0
		}
		return 1
	case Float16:
		return uint64(float16.Fromfloat32(float32(v)).Bits())
	case Float32:
		return uint64(math.Float32bits(float32(v)))
	case Float64:
		return math.Float64bits(v)
	case Uint64:
		return uint64(v)
	default:
		return uint64(int64(v))
	}
}
