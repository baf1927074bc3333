package kernel

import (
	"math"
	"slices"
	"testing"
)

func TestSpread(t *testing.T) {
	check(t, func(t trial, n int) {
		width, count := n+1, 1+t.rng.IntN(20)
		rows, before := t.floats(width*(count+1)), randomFloats[float64](t.rng, width)
		got := twins(t, func() []float64 {
			sum, squares, moved := place(t, before), place(t, before), place(t, make([]float32, width))
			totals := Spread(sum, squares, moved, rows)
			all := slices.Concat([]float64{totals.Sum, totals.Squares, float64(totals.Min), float64(totals.Max)}, sum, squares)
			for _, distance := range moved {
				all = append(all, float64(distance))
			}
			return all
		})
		want := slices.Concat([]float64{0, 0, float64(slices.Min(rows[width:])), float64(slices.Max(rows[width:]))}, before, before, make([]float64, width))
		for i, value := range rows[width:] {
			x, column := float64(value), want[4+i%width:]
			want[0], want[1] = want[0]+x, want[1]+x*x
			column[0], column[width] = column[0]+x, column[width]+x*x
			column[2*width] += math.Abs(x - float64(rows[i]))
		}
		for i := range want {
			tolerance := 1e-5
			if i >= 4+2*width { // summed in float32
				tolerance *= want[i]
			}
			near(t, got[i], want[i], tolerance)
		}
	})
}

func BenchmarkSpread(b *testing.B) {
	const width, count = 512, 16
	rows := randomFloats[float32](newRand(0), width*(count+1))
	sum, squares, moved := make([]float64, width), make([]float64, width), make([]float32, width)
	b.SetBytes(4 * width * count)
	for b.Loop() {
		Spread(sum, squares, moved, rows)
	}
}
