package kernel

import (
	"fmt"
	"testing"
)

const benchRow = 77763

// measure times both twins of a call that handles the given number of values.
func measure(b *testing.B, name string, values int, call func()) {
	b.Helper()
	run := func(b *testing.B) {
		for b.Loop() {
			call()
		}
		b.ReportMetric(float64(b.Elapsed())/float64(b.N*values), "ns/value")
	}
	if useAVX2 {
		b.Run(name+"/avx2", run)
	}
	portable(func() { b.Run(name+"/portable", run) })
}

func BenchmarkRow(b *testing.B) {
	for _, n := range []int{benchRow / 4 * 4, 100} {
		rng := newRand(1)
		u, x, doubles := randomBytes(rng, n), randomFloats[float32](rng, 3*n), randomFloats[float64](rng, n)
		src, out, halves := x[:n], make([]float32, n), make([]uint16, n)
		row := func(name string, call func()) { measure(b, fmt.Sprint(name, "/", n), n, call) }
		row("Dequantize", func() { Dequantize(out, u, 127, 25.4) })
		row("Affine", func() { Affine(out, u, src, x[n:2*n], x[2*n:], 0.3) })
		row("AffineHalf", func() { AffineHalf(halves, u, src, x[n:2*n], x[2*n:], 0.3) })
		row("ToHalf", func() { ToHalf(halves, src) })
		row("FromHalf", func() { FromHalf(out, halves) })
		row("Finite16", func() { Finite16(halves) })
		row("Finite32", func() { Finite32(src) })
		row("Finite64", func() { Finite64(doubles) })
		row("Sums", func() { Sums(src, 0.1) })
		row("Standardize", func() { Standardize(out, src, 0.1, 0.7, 80) })
		row("CleanSums4", func() { CleanSums4(src, 120) })
		row("CleanStandardize4", func() { CleanStandardize4(out, src, 120, [4]float32(x), [4]float32(x[4:])) })
	}
}

func BenchmarkColumnSums(b *testing.B) {
	for _, n := range []int{benchRow, 1 << 16} {
		sum, squares, weighted := make([]uint32, n), make([]uint32, n), make([]int64, n)
		for _, count := range []int{8, 16, 32} {
			rows, weights := randomBytes(newRand(1), n*count), randomWeights(newRand(1), count)
			measure(b, fmt.Sprint(count, "x", n), len(rows), func() { ColumnSums(sum, squares, weighted, rows, weights) })
		}
	}
}

func BenchmarkSelection(b *testing.B) {
	for _, runLength := range []int{1, 100} {
		s := NewSelection(randomMask(newRand(1), benchRow, runLength, 0.6))
		for _, size := range []int{1, 2, 4, 8} {
			row, packed := randomBytes(newRand(1), benchRow*size), make([]byte, s.Count()*size)
			name := fmt.Sprintf("/run=%d/size=%d", runLength, size)
			measure(b, "Compress"+name, benchRow, func() { s.Compress(packed, row, size) })
			measure(b, "Expand"+name, benchRow, func() { s.Expand(row, packed, size) })
		}
	}
}

func BenchmarkPool(b *testing.B) {
	const n, count = 29859, 200
	pool := NewPool(segmentGroups(newRand(1), n, count), count)
	dst, src := make([]float32, count), randomFloats[float32](newRand(1), n)
	measure(b, "Means", n, func() { pool.Means(dst, src) })
}

// BenchmarkTranspose fills a large buffer band by band from a source that stays in the cache.
func BenchmarkTranspose(b *testing.B) {
	const rows, cols = 400, 300
	dst := make([]byte, 16<<20)
	for _, size := range []int{1, 2, 4, 8} {
		src, stride := randomBytes(newRand(1), rows*cols*size), len(dst)/size/cols
		measure(b, fmt.Sprint("size=", size), stride/rows*rows*cols, func() {
			for band := range stride / rows {
				Transpose(dst[band*rows*size:], stride, src, cols, rows, cols, size)
			}
		})
	}
}
