package mix

import (
	"encoding/binary"
	"math"
	"math/bits"
	"math/rand/v2"
)

// Plans must be the same bytes on every machine. So this package takes only raw
// words from math/rand, calls no function of math that rounds, and converts
// each product that is added to something, which keeps compilers from fusing the two.

// random is a stream of random numbers. A copy repeats it.
type random struct{ rand.PCG }

// newRandom returns one of the independent streams of an epoch.
func newRandom(seed int64, epoch, stream int) *random {
	var key [32]byte
	for i, part := range []int64{seed, int64(epoch), int64(stream)} {
		binary.LittleEndian.PutUint64(key[8*i:], uint64(part))
	}
	mixer := rand.NewChaCha8(key)
	return &random{*rand.NewPCG(mixer.Uint64(), mixer.Uint64())}
}

// below returns a number in [0, n), whose odds are even to within n/2⁶⁴.
func (r *random) below(n int) int {
	high, _ := bits.Mul64(r.Uint64(), uint64(n))
	return int(high)
}

func (r *random) shuffle(items []uint32) {
	// Drawing places ahead of the swaps lets the processor overlap their cache misses.
	var places [64]int
	for top := len(items); top > 1; top -= len(places) {
		batch := places[:min(len(places), top)]
		for i := range batch {
			batch[i] = r.below(top - i)
		}
		for i, place := range batch {
			items[top-1-i], items[place] = items[place], items[top-1-i]
		}
	}
}

// exponentials fills out with positive, exponentially distributed numbers.
func (r *random) exponentials(out []float64) {
	for i := range out {
		out[i] = float64(int64(r.Uint64()>>11|1)) * 0x1p-53
	}
	negativeLogs(out)
}

// negativeLogs replaces each x in (0, 1) by -ln x, to nine digits.
func negativeLogs(values []float64) {
	const rootHalf = 0x3fe6a09e667f3bcd // the bits of √½
	for i, x := range values {
		// x = m·2^exponent with m in [√½, √2), and ln m = 2·atanh(s).
		exponent := int64(math.Float64bits(x)-rootHalf) >> 52
		m := math.Float64frombits(math.Float64bits(x) - uint64(exponent)<<52)
		s := (m - 1) / (m + 1)
		square := s * s
		low := 2 + float64(square*(2.0/3))
		middle := 2.0/5 + float64(square*(2.0/7))
		high := 2.0/9 + float64(square*(2.0/11))
		fourth := square * square
		series := low + float64(fourth*(middle+float64(fourth*high)))
		values[i] = float64(float64(-exponent)*math.Ln2) - float64(s*series)
	}
}
