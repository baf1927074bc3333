package transform

import (
	"errors"
	"slices"
	"testing"

	"fmriprep-go/internal/npy"
)

func TestRebase(t *testing.T) {
	for _, c := range []struct {
		dtype       npy.DType
		times, want []float64
		start       string
	}{
		{npy.Uint8, []float64{200, 201, 255}, []float64{0, 1, 55}, "200"},
		{npy.Int16, []float64{-300, -400, 5}, []float64{0, -100, 305}, "-300"},
		{npy.Int64, []float64{1 << 60, 1<<60 + 256}, []float64{0, 256}, "1152921504606846976"},
		{npy.Uint64, []float64{1 << 63, 1<<63 + 2048}, []float64{0, 2048}, "9223372036854775808"},
		{npy.Float16, []float64{1.5, 2.25}, []float64{0, 0.75}, "1.5"},
		{npy.Float64, []float64{1.7e9, 1.7e9 + 0.125}, []float64{0, 0.125}, "1700000000.0"},
	} {
		times := npy.FromFloat64s(c.dtype, []int{len(c.times)}, c.times)
		origin := times.Data[:c.dtype.Size()]
		start := TimeValue(origin, c.dtype).Text
		if err := Rebase(times.Data, c.dtype); err != nil {
			t.Errorf("%s: %v", c.dtype, err)
		}
		if got := must(times.Float64s()); !slices.Equal(got, c.want) || start != c.start {
			t.Errorf("%s: got %v from %s, want %v from %s", c.dtype, got, start, c.want, c.start)
		}
	}
	for dtype, times := range map[npy.DType][]float64{npy.Uint32: {5, 4}, npy.Int8: {-100, 100}, npy.Int16: {1, -32768}, npy.Float16: {-6e4, 6e4}} {
		if err := Rebase(npy.FromFloat64s(dtype, []int{2}, times).Data, dtype); !errors.Is(err, ErrOverflow) {
			t.Errorf("%s %v: got %v, want an overflow", dtype, times, err)
		}
	}
	if CheckTimeType(npy.Bool) == nil || CheckTimeType(npy.Complex64) == nil || CheckTimeType(npy.Int32) != nil {
		t.Error("times must be real numbers, and may be any")
	}
}
