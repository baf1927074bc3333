package kernel

import (
	"math"
	"slices"
	"testing"

	"github.com/zeebo/xxh3"
)

func TestViewsShareMemory(t *testing.T) {
	b := []byte{9, 0, 0, 0x80, 0x3f, 9}
	x := View[float32](b[1:5])
	equal(t, x, []float32{1})
	x[0] = -2
	equal(t, b, []byte{9, 0, 0, 0, 0xc0, 9})
	if back := Bytes(x); &back[0] != &b[1] || cap(back) != 4 {
		t.Errorf("Bytes gave other memory: %v", back)
	}
	if !slices.Equal(View[int64](b[5:5]), nil) || len(Bytes[uint16](nil)) != 0 {
		t.Error("the view of nothing is not empty")
	}
}

func TestWrongLengthsPanic(t *testing.T) {
	f, h, b := make([]float32, 64), make([]uint16, 64), make([]byte, 64)
	u := make([]uint32, 32)
	selection, pool := NewSelection(slices.Repeat([]bool{true}, 64)), NewPool(make([]int32, 64), 1)
	for name, call := range map[string]func(){
		"View":                func() { View[uint32](b[:63]) },
		"Dequantize":          func() { Dequantize(f, b[:63], 0, 1) },
		"Affine":              func() { Affine(f, b, f, f[:63], f, 1) },
		"AffineHalf":          func() { AffineHalf(h[:63], b, f, f, f, 1) },
		"ColumnSums rows":     func() { ColumnSums(u, u, make([]int64, len(u)), b, make([]int32, 3)) },
		"ColumnSums totals":   func() { ColumnSums(u, u, make([]int64, 31), b, make([]int32, 2)) },
		"ToHalf":              func() { ToHalf(h[:63], f) },
		"FromHalf":            func() { FromHalf(f, h[:63]) },
		"Standardize":         func() { Standardize(f[:63], f, 0, 1, 1) },
		"CleanSums4":          func() { CleanSums4(f[:63], 1) },
		"CleanStandardize4":   func() { CleanStandardize4(f[:60], f, 1, [4]float32{}, [4]float32{}) },
		"Compress":            func() { selection.Compress(b[:63], b, 1) },
		"Expand":              func() { selection.Expand(b, b, 2) },
		"NewPool":             func() { NewPool([]int32{1}, 1) },
		"Means":               func() { pool.Means(f[:1], f[:63]) },
		"Transpose dst":       func() { Transpose(b[:63], 8, b, 8, 8, 8, 1) },
		"Transpose stride":    func() { Transpose(b, 8, b, 7, 8, 8, 1) },
		"Transpose overflow":  func() { Transpose(b, 8, b, math.MaxInt/2+1, 5, 8, 1) },
		"Transpose item size": func() { Transpose(b, 2, b, 2, 2, 2, 3) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			call()
		})
	}
}

// A compiler that fuses a product into a sum, as Go does on arm64, would change this hash.
func TestSameBitsOnEveryMachine(t *testing.T) {
	const n, want = 1004, 0x22352937fbaa76
	rng, hash := newRand(1), xxh3.New()
	record := func(b []byte) { _, _ = hash.Write(b) }
	u, x := randomBytes(rng, n), randomFloats[float32](rng, 3*n)
	a, m, b := x[:n], x[n:2*n], x[2*n:]
	out, halves := make([]float32, n), make([]uint16, n)

	Dequantize(out, u, 127, 25.4)
	record(Bytes(out))
	Affine(out, u, a, m, b, 0.3)
	record(Bytes(out))
	AffineHalf(halves, u, a, m, b, 0.3)
	record(Bytes(halves))
	Standardize(out, a, 0.1, 0.7, 5)
	record(Bytes(out))
	CleanStandardize4(out, a, 50, [4]float32(m), [4]float32(b))
	record(Bytes(out))
	NewPool(segmentGroups(rng, n, 9), 9).Means(out[:9], a)
	record(Bytes(out))

	for size := 0; size <= n; size += 4 {
		sum, squares := Sums(a[:size], 0.1)
		sums4, squares4 := CleanSums4(a[:size], 50)
		record(Bytes(slices.Concat([]float64{sum, squares}, sums4[:], squares4[:])))
	}
	if got := hash.Sum64(); got != want {
		t.Errorf("hash is %#x, want %#x", got, uint64(want))
	}
}
