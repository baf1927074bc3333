package clips

import (
	"math/bits"
	"math/rand/v2"

	"github.com/zeebo/xxh3"
)

// Rand is a random stream that no Go release can change: it takes only raw PCG
// output from math/rand/v2, whose other methods promise no stable results.
type Rand struct{ source rand.PCG }

// NewRand returns the stream of a seed for one purpose and one subject, such
// as "jitter" and a run's key.
func NewRand(seed int64, purpose, subject string) *Rand {
	state := xxh3.HashString128Seed(purpose+"\x00"+subject, uint64(seed))
	return &Rand{*rand.NewPCG(state.Hi, state.Lo)}
}

// IntN returns a uniform number in [0, n), by Lemire's method.
func (r *Rand) IntN(n int) int {
	bound := uint64(n)
	for {
		if high, low := bits.Mul64(r.source.Uint64(), bound); low >= bound || low >= -bound%bound {
			return int(high)
		}
	}
}

// Shuffle puts items in a uniformly random order.
func (r *Rand) Shuffle[T any](items []T) {
	for i := len(items) - 1; i > 0; i-- {
		j := r.IntN(i + 1)
		items[i], items[j] = items[j], items[i]
	}
}
