package kernel

import (
	"math"
	"testing"

	"github.com/x448/float16"
)

// unifyNaNs removes the signs and payloads of NaNs, in which the twins may differ.
func unifyNaNs(halves []uint16) {
	for i, h := range halves {
		if float16.Frombits(h).IsNaN() {
			halves[i] = 0x7e00
		}
	}
}

func referenceHalves(x []float32) []uint16 {
	halves := make([]uint16, len(x))
	for i, v := range x {
		halves[i] = float16.Fromfloat32(v).Bits()
	}
	unifyNaNs(halves)
	return halves
}

func TestToHalf(t *testing.T) {
	check(t, func(t trial, n int) {
		src := noise[float32](t, n)
		equal(t, filled(t, n, func(dst []uint16) {
			ToHalf(dst, src)
			unifyNaNs(dst)
		}), referenceHalves(src))
	})
}

func TestToHalfAroundEveryTie(t *testing.T) {
	var src []float32
	for high := range uint32(1 << 20) {
		bits := high << 12
		src = append(src, math.Float32frombits(bits-1), math.Float32frombits(bits), math.Float32frombits(bits+1))
	}
	want := referenceHalves(src)
	convert := func() {
		got := make([]uint16, len(src))
		ToHalf(got, src)
		unifyNaNs(got)
		equal(t, got, want)
	}
	convert()
	portable(convert)
}

func TestFromHalf(t *testing.T) {
	check(t, func(t trial, n int) {
		src, want := noise[uint16](t, n), make([]float32, n)
		for i, h := range src {
			want[i] = float16.Frombits(h).Float32()
		}
		equal(t, filled(t, n, func(dst []float32) { FromHalf(dst, src) }), want)
	})
}

// checkFinite fills a row with good values, then puts a bad one in each place in turn.
func checkFinite[T item](t *testing.T, finite func([]T) bool, good, bad []T) {
	t.Helper()
	check(t, func(t trial, n int) {
		x := noise[T](t, n)
		for i := range x {
			x[i] = good[t.rng.IntN(len(good))]
		}
		scan := func() {
			if !finite(x) {
				t.Fatal("refused finite values")
			}
			for i, was := range x {
				if x[i] = bad[t.rng.IntN(len(bad))]; finite(x) {
					t.Fatalf("missed %v at %d", x[i], i)
				}
				x[i] = was
			}
		}
		scan()
		portable(scan)
	})
}

func TestFinite(t *testing.T) {
	checkFinite(t, Finite16, []uint16{0, 1, 0x3fff, 0x7bff, 0xfbff}, []uint16{0x7c00, 0xfc00, 0x7c01, 0xffff})
	checkFinite(t, Finite32, []float32{0, 1e-42, -1, math.MaxFloat32, -math.MaxFloat32}, []float32{infinity, -infinity, nan})
	checkFinite(t, Finite64, []float64{0, 1e-320, -1, math.MaxFloat64, -math.MaxFloat64}, []float64{math.Inf(1), math.Inf(-1), math.NaN()})
}
