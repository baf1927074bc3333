package kernel

import (
	"math"
	"slices"
	"testing"
)

func TestDequantize(t *testing.T) {
	check(t, func(t trial, n int) {
		src, divisor := noise[byte](t, n), 1+100*t.rng.Float32()
		got := filled(t, n, func(dst []float32) { Dequantize(dst, src, 127, divisor) })
		for d, u := range src {
			near(t, float64(got[d]), float64(float32((float64(u)-127)/float64(divisor))), 0)
		}
	})
}

func TestAffine(t *testing.T) {
	check(t, func(t trial, n int) {
		src, a, m, b, g := noise[byte](t, n), t.floats(n), t.floats(n), t.floats(n), t.floats(1)[0]
		got := filled(t, n, func(dst []float32) { Affine(dst, src, a, m, b, g) })
		for d, u := range src {
			left, right := float64(a[d])*(float64(u)-float64(m[d])), float64(b[d])*float64(g)
			near(t, float64(got[d]), left+right, 2e-7*(math.Abs(left)+math.Abs(right)))
		}
	})
}

func TestAffineHalfRoundsAffine(t *testing.T) {
	check(t, func(t trial, n int) {
		src, a, m, b, g := noise[byte](t, n), t.wild(n), t.wild(n), t.wild(n), t.floats(1)[0]
		full := filled(t, n, func(dst []float32) { Affine(dst, src, a, m, b, g) })
		got := filled(t, n, func(dst []uint16) {
			AffineHalf(dst, src, a, m, b, g)
			unifyNaNs(dst)
		})
		equal(t, got, referenceHalves(full))
	})
}

func TestColumnSums(t *testing.T) {
	check(t, func(t trial, n int) {
		weights := place(t, randomWeights(t.rng, t.rng.IntN([]int{40, 600}[t.rng.IntN(8)/7])))
		rows := noise[byte](t, n*len(weights))
		sum, squares, weighted := noise[uint32](t, n), noise[uint32](t, n), noise[int64](t, n)
		wantSum, wantSquares, wantWeighted := slices.Clone(sum), slices.Clone(squares), slices.Clone(weighted)
		for i, u := range rows {
			wantSum[i%n] += uint32(u)
			wantSquares[i%n] += uint32(u) * uint32(u)
			wantWeighted[i%n] += int64(u) * int64(weights[i/n])
		}
		equal(t, twins(t, func() []int64 {
			sum, squares, weighted := place(t, sum), place(t, squares), place(t, weighted)
			ColumnSums(sum, squares, weighted, rows, weights)
			equal(t, sum, wantSum)
			equal(t, squares, wantSquares)
			return weighted
		}), wantWeighted)
	})
}

func TestColumnSumsAtTheRowLimit(t *testing.T) {
	const n, rows = 17, 66000
	for _, weight := range []int32{1 << WeightBits, -1 << WeightBits, 1 << 15, 1<<15 - 1} {
		sum, squares, weighted := make([]uint32, n), make([]uint32, n), make([]int64, n)
		ColumnSums(sum, squares, weighted, slices.Repeat([]byte{255}, n*rows), slices.Repeat([]int32{weight}, rows))
		equal(t, sum, slices.Repeat([]uint32{255 * rows}, n))
		equal(t, squares, slices.Repeat([]uint32{255 * 255 * rows}, n))
		equal(t, weighted, slices.Repeat([]int64{255 * rows * int64(weight)}, n))
	}
}

// checkMoments compares a sum and a sum of squares with those of terms.
func checkMoments(t trial, sum, squares float64, terms []float64) {
	var wantSum, wantSquares, size float64
	for _, x := range terms {
		wantSum, wantSquares, size = wantSum+x, wantSquares+x*x, size+math.Abs(x)
	}
	near(t, sum, wantSum, 1e-12*size)
	near(t, squares, wantSquares, 1e-12*wantSquares)
}

func TestSums(t *testing.T) {
	check(t, func(t trial, n int) {
		x, center := t.floats(n), t.floats(1)[0]
		got := twins(t, func() []float64 {
			sum, squares := Sums(x, center)
			return []float64{sum, squares}
		})
		var terms []float64
		for _, v := range x {
			terms = append(terms, float64(v)-float64(center))
		}
		checkMoments(t, got[0], got[1], terms)
	})
}

func TestStandardize(t *testing.T) {
	check(t, func(t trial, n int) {
		src, mean, scale := t.wild(n), t.floats(1)[0], t.floats(1)[0]
		limit := []float32{0, 3, infinity}[t.rng.IntN(3)]
		got := filled(t, n, func(dst []float32) { Standardize(dst, src, mean, scale, limit) })
		for i, x := range src {
			want := max(-limit, min(limit, float32(float64(x-mean)*float64(scale))))
			equal(t, []float32{got[i] + 0}, []float32{want + 0}) // Adding 0 drops the sign of a zero.
		}
		Standardize(src, src, mean, scale, limit)
		equal(t, src, got)
	})
}

func TestStandardizeCanLeaveValuesAlone(t *testing.T) {
	check(t, func(t trial, n int) {
		src := t.wild(n)
		equal(t, filled(t, n, func(dst []float32) { Standardize(dst, src, 0, 1, infinity) }), src)
	})
}

// dirtyPixels returns n pixels, a ceiling that may equal one of their values, and the cleaned values.
func dirtyPixels(t trial, n int) (x []float32, ceiling float32, cleaned []float32) {
	x = t.wild(4 * n)
	ceilings := append([]float32{infinity, 1, -1}, x[:min(n, 2)]...)
	ceiling = ceilings[t.rng.IntN(len(ceilings))]
	cleaned = slices.Clone(x)
	for i, v := range x {
		if !IsFinite(float64(v)) || v > ceiling {
			cleaned[i] = 0
		}
	}
	return x, ceiling, cleaned
}

func TestCleanSums4(t *testing.T) {
	check(t, func(t trial, n int) {
		x, ceiling, cleaned := dirtyPixels(t, n)
		got := twins(t, func() []float64 {
			sum, squares := CleanSums4(x, ceiling)
			return append(sum[:], squares[:]...)
		})
		var terms [4][]float64
		for i, v := range cleaned {
			terms[i%4] = append(terms[i%4], float64(v))
		}
		for c := range terms {
			checkMoments(t, got[c], got[4+c], terms[c])
		}
	})
}

func TestCleanStandardize4(t *testing.T) {
	check(t, func(t trial, n int) {
		src, ceiling, want := dirtyPixels(t, n)
		mean, std := [4]float32(t.floats(4)), [4]float32(t.floats(4))
		for i, v := range want {
			want[i] = float32(float64(v-mean[i%4]) / float64(std[i%4]))
		}
		equal(t, filled(t, 4*n, func(dst []float32) { CleanStandardize4(dst, src, ceiling, mean, std) }), want)
		CleanStandardize4(src, src, ceiling, mean, std)
		equal(t, src, want)
	})
}
