package kernel

import (
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"
)

type item interface {
	byte | uint16 | int32 | uint32 | int64 | float32 | float64
}

// portable runs f with the assembly turned off.
func portable(f func()) {
	defer func(was bool) { useAVX2 = was }(useAVX2)
	useAVX2 = false
	f()
}

// trial makes the operands of one random call.
type trial struct {
	*rapid.T
	rng *rand.Rand
}

// check runs property on random trials with a random length, mostly a short one.
func check(t *testing.T, property func(t trial, n int)) {
	t.Helper()
	rapid.Check(t, func(t *rapid.T) {
		seed := rapid.Uint64().Draw(t, "seed")
		n := rapid.OneOf(rapid.IntRange(0, 80), rapid.IntRange(0, 1500)).Draw(t, "n")
		property(trial{t, newRand(seed)}, n)
	})
}

func newRand(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

// twins returns the result of call, which both twins must give bit for bit.
func twins[T item](t trial, call func() []T) []T {
	t.Helper()
	got := call()
	portable(func() { equal(t, call(), got) })
	return got
}

// filled returns what both twins write over n items of noise.
func filled[T item](t trial, n int, fill func(dst []T)) []T {
	t.Helper()
	return twins(t, func() []T {
		dst := noise[T](t, n)
		fill(dst)
		return dst
	})
}

// equal tells the zeros apart, but not the NaNs.
func equal[T item](t rapid.TB, got, want []T) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d items, want %d", len(got), len(want))
	}
	for i := range got {
		g, w := float64(got[i]), float64(want[i])
		if math.Float64bits(g) != math.Float64bits(w) && (!math.IsNaN(g) || !math.IsNaN(w)) {
			t.Fatalf("item %d of %d is %v, want %v", i, len(got), got[i], want[i])
		}
	}
}

func near(t rapid.TB, got, want, tolerance float64) {
	t.Helper()
	if math.IsNaN(got) || math.Abs(got-want) > tolerance {
		t.Fatalf("got %v, want %v within %v", got, want, tolerance)
	}
}

func randomBytes(rng *rand.Rand, n int) []byte {
	b := make([]byte, n)
	for i := range b {
		b[i] = byte(rng.Uint32())
	}
	return b
}

// randomFloats returns values of both signs below 128, with magnitudes so varied that their sums round.
func randomFloats[T float32 | float64](rng *rand.Rand, n int) []T {
	x := make([]T, n)
	for i := range x {
		x[i] = T(math.Ldexp(float64(rng.Int64()>>10-1<<52), -45-rng.IntN(12)))
	}
	return x
}

func randomWeights(rng *rand.Rand, n int) []int32 {
	weights := make([]int32, n)
	for i := range weights {
		weights[i] = int32(rng.Int64N(2<<WeightBits+1) - 1<<WeightBits)
	}
	return weights
}

func (t trial) floats(n int) []float32 { return place(t, randomFloats[float32](t.rng, n)) }

var (
	infinity = float32(math.Inf(1))
	nan      = float32(math.NaN())
	specials = []float32{0, float32(math.Copysign(0, -1)), infinity, -infinity, nan, math.MaxFloat32, -math.MaxFloat32, 1e-42}
)

// wild returns floats mixed with special values.
func (t trial) wild(n int) []float32 {
	x := t.floats(n)
	for i := range x {
		if t.rng.IntN(8) == 0 {
			x[i] = specials[t.rng.IntN(len(specials))]
		}
	}
	return x
}

// place copies x to a random spot in fenced memory.
func place[T item](t trial, x []T) []T {
	placed := noise[T](t, len(x))
	copy(placed, x)
	return placed
}
