package transform

import (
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
		Rebase(times.Data, origin, c.dtype)
		if got := must(times.Float64s()); !slices.Equal(got, c.want) || start != c.start {
			t.Errorf("%s: got %v from %s, want %v from %s", c.dtype, got, start, c.want, c.start)
		}
	}
	if CheckTimeType(npy.Bool) == nil || CheckTimeType(npy.Complex64) == nil || CheckTimeType(npy.Int32) != nil {
		t.Error("times must be real numbers, and may be any")
	}
}
