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

// Rebase subtracts the first item of times from them all, in their own dtype.
// It returns ErrOverflow if that cannot hold a difference.
func Rebase(times []byte, dtype npy.DType) error {
	if dtype.IsFloat() {
		values := floats(times, dtype)
		origin := values[0]
		for i := range values {
			values[i] -= origin
		}
		if copy(times, npy.FromFloat64s(dtype, []int{len(values)}, values).Data); !Finite(times, dtype) {
			return ErrOverflow
		}
		return nil
	}
	// With their top bits aligned, integers of every size wrap as 64-bit ones do.
	unused := 64 - 8*dtype.Size()
	origin := widen(times[:dtype.Size()]) << unused
	for item := range slices.Chunk(times, dtype.Size()) {
		value := widen(item) << unused
		difference := value - origin
		if dtype[0] == 'u' && value < origin || dtype[0] == 'i' && (int64(value) < int64(origin)) != (int64(difference) < 0) {
			return ErrOverflow
		}
		var room [8]byte
		copy(item, binary.LittleEndian.AppendUint64(room[:0], difference>>unused))
	}
	return nil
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
