package kernel

import (
	"math"
	"slices"
)

// Totals sums up some values. Without any, Min is +Inf and Max is -Inf.
type Totals struct {
	Sum, Squares float64
	Min, Max     float32
}

// Spread measures rows of len(sum) finite values. The first row is only what the second is compared with.
// For the value x at column d of every other row, it adds x to sum[d], x² to squares[d],
// and the distance from the value above x to moved[d]. It returns the totals of those rows.
func Spread(sum, squares []float64, moved, rows []float32) Totals {
	width := len(sum)
	checkLengths(width > 0 && len(squares) == width && len(moved) == width && len(rows) >= width && len(rows)%width == 0)
	var totals [2][lanes]float64
	var bounds [2][lanes]float32
	for i := range lanes {
		bounds[0][i], bounds[1][i] = float32(math.Inf(1)), float32(math.Inf(-1))
	}
	n := vectorPart(width, lanes)
	if n > 0 {
		spreadAVX2(sum[:n], squares, moved, rows, width, len(rows)/width-1, &totals, &bounds)
	}
	spreadGo(sum[n:], squares[n:], moved[n:], rows[n:], width, &totals, &bounds)
	// Adding 0 turns -0 into 0: the twins may pick either.
	return Totals{(*laneSums)(&totals[0]).total(), (*laneSums)(&totals[1]).total(), slices.Min(bounds[0][:]) + 0, slices.Max(bounds[1][:]) + 0}
}

func spreadGo(sum, squares []float64, moved, rows []float32, stride int, totals *[2][lanes]float64, bounds *[2][lanes]float32) {
	low, high := bounds[0][0], bounds[1][0]
	for d := range sum {
		var first, second float64
		distance, previous := moved[d], rows[d]
		for i := d + stride; i < len(rows); i += stride {
			x := rows[i]
			distance += math.Float32frombits(math.Float32bits(previous-x) &^ (1 << 31))
			first += float64(x)
			second += float64(float64(x) * float64(x))
			if x < low {
				low = x
			}
			if x > high {
				high = x
			}
			previous = x
		}
		sum[d], squares[d], moved[d] = sum[d]+first, squares[d]+second, distance
		totals[0][d%lanes] += first
		totals[1][d%lanes] += second
	}
	bounds[0][0], bounds[1][0] = low, high
}
