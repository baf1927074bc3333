package transform

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"

	"fmriprep-go/internal/field"
	"fmriprep-go/internal/npy"
)

// CheckTimeType returns an error unless Rebase can take the dtype.
func CheckTimeType(dtype npy.DType) error {
	if dtype == npy.Bool || dtype == npy.Complex64 || dtype == npy.Complex128 {
		return fmt.Errorf("--time-array must hold real numbers, not %s", dtype)
	}
	return nil
}

// Rebase subtracts the item origin from every item of times, in their own
// dtype. origin may be one of them.
func Rebase(times, origin []byte, dtype npy.DType) {
	size := dtype.Size()
	if !dtype.IsFloat() { // two's complement: exact whatever the size and sign
		zero := widen(origin)
		for item := range slices.Chunk(times, size) {
			var difference [8]byte
			binary.LittleEndian.PutUint64(difference[:], widen(item)-zero)
			copy(item, difference[:])
		}
		return
	}
	values, zero := floats(times, dtype), floats(origin, dtype)[0]
	for i := range values {
		values[i] -= zero
	}
	copy(times, npy.FromFloat64s(dtype, []int{len(values)}, values).Data)
}

// TimeValue returns one item as metadata, exactly.
func TimeValue(item []byte, dtype npy.DType) field.Value {
	switch {
	case dtype.IsFloat():
		return field.OfFloat(floats(item, dtype)[0], 64)
	case dtype[0] == 'u':
		return field.Value{Kind: field.Int, Text: strconv.FormatUint(widen(item), 10)}
	}
	unused := 64 - 8*len(item)
	return field.OfInt(int64(widen(item)<<unused) >> unused)
}

func widen(item []byte) uint64 {
	var wide [8]byte
	copy(wide[:], item)
	return binary.LittleEndian.Uint64(wide[:])
}

func floats(data []byte, dtype npy.DType) []float64 {
	values, _ := npy.Array{DType: dtype, Shape: []int{len(data) / dtype.Size()}, Data: data}.Float64s() // floats always convert
	return values
}
