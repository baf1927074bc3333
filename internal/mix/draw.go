package mix

import (
	"math"
	"slices"
)

// block is how many random numbers are made at a time.
const block = 512

// population is the items of one source.
type population struct {
	size int
	// weights are at most 1, or nil for even odds.
	weights []float64
	// drawable counts the items whose weight is not zero.
	drawable int
	lengths  []float64
}

// smallestWeight keeps an exponential number divided by a weight finite.
const smallestWeight = 1e-290

// normalize scales weights so that the largest is 1 and no sum of them overflows.
func normalize(weights []float64) {
	var largest float64
	for _, weight := range weights {
		if weight > largest {
			largest = weight
		}
	}
	for i, weight := range weights {
		if weight > 0 {
			weights[i] = max(weight/largest, smallestWeight)
		} else {
			weights[i] = 0 // also for -0
		}
	}
}

// drawer holds the buffers of one worker.
type drawer struct {
	keys   []uint32
	counts [1 << 16]uint32
	sorted []uint64
}

// withoutReplacement fills out with distinct items, in no useful order.
//
// Each item gets an exponential time with its weight as the rate. The earliest
// are distributed as successive draws are (Efraimidis and Spirakis, 2006). A
// count of the keys' upper halves finds them; only those at the cut are sorted.
func (d *drawer) withoutReplacement(r *random, from *population, out []uint32) {
	d.makeKeys(r, from)
	cut, below := uint32(0), 0
	for below+int(d.counts[cut]) < len(out) {
		below += int(d.counts[cut])
		cut++
	}
	d.sorted = d.sorted[:0]
	taken := 0
	for item, key := range d.keys {
		out[taken] = uint32(item) // taken stays below len(out), as the cut supplies at least one item
		taken += int((key>>16 - cut) >> 31)
		if key>>16 == cut {
			tieBreak := r.Uint64() >> 48
			d.sorted = append(d.sorted, uint64(key)<<48|tieBreak<<32|uint64(item))
		}
	}
	slices.Sort(d.sorted)
	for i := range out[taken:] {
		out[taken+i] = uint32(d.sorted[i])
	}
}

func (d *drawer) makeKeys(r *random, from *population) {
	d.keys = slices.Grow(d.keys[:0], from.size)[:from.size]
	clear(d.counts[:])
	var times [block]float64
	for start := 0; start < from.size; start += block {
		keys := d.keys[start:min(start+block, from.size)]
		if from.weights == nil {
			for i := range keys {
				keys[i] = uint32(r.Uint64() >> 32)
			}
		} else {
			r.exponentials(times[:len(keys)])
			for i, weight := range from.weights[start:][:len(keys)] {
				// Positive floats sort as their bits do, and a zero weight gives +Inf, the last.
				keys[i] = uint32(math.Float64bits(times[i]/weight) >> 31)
			}
		}
		for _, key := range keys {
			d.counts[key>>16]++
		}
	}
}

// withReplacement fills out with independent draws, in no useful order.
//
// Running sums of exponential numbers are uniform points in ascending order,
// so one walk along the weights places them all, without a table or a search.
func withReplacement(r *random, from *population, out []uint32) {
	if from.weights == nil {
		for i := range out {
			out[i] = uint32(r.below(from.size))
		}
		return
	}
	var mass, span float64
	last := 0
	for item, weight := range from.weights {
		if mass += weight; weight > 0 {
			last = item
		}
	}
	rehearsal := *r
	rehearsal.eachExponential(len(out)+1, func(_ int, gap float64) { span += gap })
	scale := mass / span
	item, reached, point := 0, from.weights[0], 0.0
	r.eachExponential(len(out), func(i int, gap float64) {
		point += gap
		for reached <= point*scale && item < last {
			item++
			reached += from.weights[item]
		}
		out[i] = uint32(item)
	})
}

func (r *random) eachExponential(n int, use func(i int, x float64)) {
	var room [block]float64
	for start := 0; start < n; start += block {
		values := room[:min(block, n-start)]
		r.exponentials(values)
		for i, x := range values {
			use(start+i, x)
		}
	}
}

// sortByLength orders items by length, and keeps the order among equals.
func (d *drawer) sortByLength(items []uint32, lengths []float64) {
	d.sorted = d.sorted[:0]
	for place, item := range items {
		length := math.Float32bits(float32(min(math.Abs(lengths[item]), math.MaxFloat32)))
		d.sorted = append(d.sorted, uint64(length)<<32|uint64(place))
	}
	slices.Sort(d.sorted)
	d.keys = append(d.keys[:0], items...)
	for i, entry := range d.sorted {
		items[i] = d.keys[uint32(entry)]
	}
}
