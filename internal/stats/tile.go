package stats

import (
	"math"
	"slices"

	"fmriprep-go/internal/kernel"
	"fmriprep-go/internal/tcir"
)

const (
	// The histogram of a run of more than exactValues takes those whose frame and column add up to a multiple of sampleStep.
	sampleStep  = 16
	exactValues = 1 << 12
)

// totalsAt returns the pile's totals of the columns at a place, or stand-ins if it keeps none.
func (m *meter) totalsAt(channel int, at place) (sum, squares []float64) {
	if p := m.pile.Planes[channel]; p.Sum != nil {
		return p.Sum[at.column:][:at.columns], p.Squares[at.column:][:at.columns]
	}
	unused := sized(&m.unused, 2*at.columns)
	return unused[:at.columns], unused[at.columns:]
}

// measureFinite measures a tile of finite values, below the row above it, on the vector kernel.
func (m *meter) measureFinite(channel int, at place, tile []float32) {
	c := &m.channels[channel]
	sum, squares := m.totalsAt(channel, at)
	totals := kernel.Spread(sum, squares, c.moved[at.column:][:at.columns], tile)
	count := at.frames * at.columns
	found := moments{Count: int64(count), Mean: totals.Sum / float64(count), Min: float64(totals.Min), Max: float64(totals.Max)}
	found.Scatter = totals.Squares - float64(totals.Sum*found.Mean)
	if found.Scatter < totals.Squares/1e6 { // the values lie so far from 0 that the difference has lost its digits
		center := float32(found.Mean)
		first, second := kernel.Sums(tile[at.columns:], center)
		found.Scatter = max(second-first*first/float64(count), 0)
	}
	c.Values.add(found)
	if c.Steps += int64(count); at.frame == 0 {
		c.Steps -= int64(at.columns)
	}
	sample(m, channel, at, tile[at.columns:])
}

// measureCarefully is measureFinite for a tile that has values that are not finite, or needs float64.
func measureCarefully[T float32 | float64](m *meter, channel int, at place, tile []T) {
	c, totals := &m.channels[channel], m.pile.Planes[channel]
	sum, squares := m.totalsAt(channel, at)
	moved, found := c.moved[at.column:][:at.columns], moments{Min: math.Inf(1), Max: math.Inf(-1)}
	var center, first, second float64
	for t := range at.frames {
		above := tile[t*at.columns:][:at.columns]
		for d, value := range tile[(t+1)*at.columns:][:at.columns] {
			x := float64(value)
			if !kernel.IsFinite(x) {
				if c.NonFinite++; totals.Sum != nil {
					totals.missing()[at.column+d]++
				}
				continue
			}
			if found.Count++; found.Count == 1 {
				center = x
			}
			first, second = first+(x-center), second+float64((x-center)*(x-center))
			sum[d], squares[d] = sum[d]+x, squares[d]+float64(x*x)
			if x < found.Min {
				found.Min = x
			}
			if x > found.Max {
				found.Max = x
			}
			if at.frame+t > 0 && kernel.IsFinite(float64(above[d])) {
				moved[d] += float32(math.Abs(x - float64(above[d])))
				c.Steps++
			}
		}
	}
	found.Mean, found.Scatter = center+first/float64(found.Count), max(second-first*first/float64(found.Count), 0)
	c.Values.add(found)
	sample(m, channel, at, tile[at.columns:])
}

// sample gives the histogram and the clip that is kept their parts of some rows.
func sample[T float32 | float64](m *meter, channel int, at place, rows []T) {
	bins, step := (*[fineBins]int64)(m.pile.Planes[channel].Bins), sampleStep
	if m.frames*m.layout.Width <= exactValues {
		step = 1
	}
	for t := range at.frames {
		row := rows[t*at.columns:][:at.columns]
		for d := -(at.frame + t + at.column) & (step - 1); d < len(row); d += step {
			bins[fineBin(float32(row[d]))] += int64(step)
		}
	}
	if m.clip == nil {
		return
	}
	for i, t := range m.clip.Times {
		if t -= at.frame; t >= 0 && t < at.frames {
			kept := m.clip.Planes[channel][i*m.layout.Width+at.column:]
			for d, x := range rows[t*at.columns:][:at.columns] {
				kept[d] = float32(x)
			}
		}
	}
}

// inspectStorm counts the blank frames among rows of one channel, and turns fill values into NaN.
func (m *meter) inspectStorm(c *channel, rows []byte, frameBytes int) {
	for frame := range slices.Chunk(rows, frameBytes) {
		values := sized(&m.narrow, m.layout.Width)
		if m.hasFill {
			values = kernel.View[float32](frame)
			filled := dropFill(values)
			c.AboveCeiling, c.NonFinite = c.AboveCeiling+filled, c.NonFinite-filled
		} else {
			m.layout.Widen(values, frame)
		}
		if isBlank(values) {
			c.Blank++
		}
	}
}

func dropFill(values []float32) (count int64) {
	for i, x := range values {
		if x > tcir.Ceiling && x <= math.MaxFloat32 {
			values[i] = float32(math.NaN())
			count++
		}
	}
	return count
}

// isBlank reports whether no two finite values differ.
func isBlank(values []float32) bool {
	first := slices.IndexFunc(values, func(x float32) bool { return kernel.IsFinite(float64(x)) })
	return first < 0 || !slices.ContainsFunc(values[first:], func(x float32) bool { return x != values[first] && kernel.IsFinite(float64(x)) })
}
