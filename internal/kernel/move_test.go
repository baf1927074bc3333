package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// randomMask chooses runs of the given length with the given probability.
func randomMask(rng *rand.Rand, n, runLength int, probability float64) []bool {
	var chosen []bool
	for len(chosen) < n {
		chosen = append(chosen, slices.Repeat([]bool{rng.Float64() < probability}, runLength)...)
	}
	return chosen[:n]
}

func TestSelection(t *testing.T) {
	check(t, func(t trial, n int) {
		chosen := randomMask(t.rng, n, []int{1, 5, 70}[t.rng.IntN(3)], []float64{0, 0.05, 0.5, 0.5, 0.9, 1}[t.rng.IntN(6)])
		s := NewSelection(chosen)
		for _, size := range []int{1, 2, 4, 8} {
			row := noise[byte](t, n*size)
			var wantPacked []byte
			wantRow := make([]byte, len(row))
			for i, b := range row {
				if chosen[i/size] {
					wantPacked, wantRow[i] = append(wantPacked, b), b
				}
			}
			packed := filled(t, s.Count()*size, func(dst []byte) { s.Compress(dst, row, size) })
			equal(t, packed, wantPacked)
			equal(t, filled(t, len(row), func(dst []byte) { s.Expand(dst, packed, size) }), wantRow)
		}
	})
}

// segmentGroups puts segments of about ten items in random groups, or in none.
func segmentGroups(rng *rand.Rand, n, count int) []int32 {
	var groups []int32
	for len(groups) < n {
		groups = append(groups, slices.Repeat([]int32{int32(rng.IntN(count+1) - 1)}, 1+rng.IntN(19))...)
	}
	return groups[:n]
}

func TestPool(t *testing.T) {
	check(t, func(t trial, n int) {
		count := t.rng.IntN(30)
		groups, src := segmentGroups(t.rng, n, count), t.floats(n)
		if t.rng.IntN(2) == 0 {
			t.rng.Shuffle(n, func(i, j int) { groups[i], groups[j] = groups[j], groups[i] })
		}
		sums, sizes := make([]float64, count), make([]float64, count)
		for i, group := range groups {
			if group < 0 {
				src[i] = nan
				continue
			}
			sums[group] += float64(src[i])
			sizes[group]++
		}
		pool := NewPool(groups, count)
		for group, got := range filled(t, count, func(dst []float32) { pool.Means(dst, src) }) {
			want := sums[group] / max(sizes[group], 1)
			near(t, float64(got), want, 1e-7*math.Abs(want)+1e-12)
		}
	})
}

// Sums of huge values that cancel show the order of addition even after rounding to float32.
func TestPoolTwinsAddInTheSameOrder(t *testing.T) {
	check(t, func(t trial, n int) {
		pool, src := NewPool(segmentGroups(t.rng, n, 3), 3), t.floats(n)
		for i := 0; i+3 < n; i += 4 + t.rng.IntN(60) {
			src[i], src[i+1+t.rng.IntN(3)] = 1e18, -1e18
		}
		filled(t, 3, func(dst []float32) { pool.Means(dst, src) })
	})
}

func TestTranspose(t *testing.T) {
	check(t, func(t trial, rows int) {
		cols := t.rng.IntN(40)
		dstStride, srcStride := rows+t.rng.IntN(3), cols+t.rng.IntN(3)
		for _, size := range []int{1, 2, 4, 8} {
			src := noise[byte](t, max((rows-1)*srcStride+cols, 0)*size)
			old := randomBytes(t.rng, max((cols-1)*dstStride+rows, 0)*size)
			want := slices.Clone(old)
			for i := range rows * cols {
				r, c := i/cols, i%cols
				copy(want[(c*dstStride+r)*size:][:size], src[(r*srcStride+c)*size:])
			}
			equal(t, filled(t, len(old), func(dst []byte) {
				copy(dst, old)
				Transpose(dst, dstStride, src, srcStride, rows, cols, size)
			}), want)
		}
	})
}
