package mix

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func weighted(weights ...float64) *population {
	items := rows{count: len(weights), weights: slices.Clone(weights)}.items()
	return &items
}

// checkOdds fails if a count lies more than 4.5 standard deviations from what its odds give.
func checkOdds(t *testing.T, counts []int, odds []float64, trials int) {
	t.Helper()
	for i, p := range odds {
		mean := p * float64(trials)
		if math.Abs(float64(counts[i])-mean) > 4.5*math.Sqrt(mean*(1-p)) {
			t.Errorf("outcome %d came %d times, want about %.1f", i, counts[i], mean)
		}
	}
}

func TestNegativeLogs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x := rapid.Float64Range(0x1p-53, 1-0x1p-53).Draw(t, "x")
		got := []float64{x}
		if negativeLogs(got); math.Abs(got[0]/-math.Log(x)-1) > 1e-9 {
			t.Fatalf("got %v, want %v", got[0], -math.Log(x))
		}
	})
}

func TestPairsHaveTheOddsOfSuccessiveDraws(t *testing.T) {
	const trials = 6000
	for _, c := range []struct {
		from *population
		odds []float64
	}{
		{weighted(1, 0, 2, 5, 12), []float64{0.05, 0, 0.1, 0.25, 0.6}},
		{&population{size: 5}, []float64{0.2, 0.2, 0.2, 0.2, 0.2}},
	} {
		counts, odds := make([]int, 25), make([]float64, 25)
		for first, p := range c.odds {
			for second, q := range c.odds {
				if first != second {
					odds[5*min(first, second)+max(first, second)] += p * q / (1 - p)
				}
			}
		}
		var d drawer
		pair := make([]uint32, 2)
		for epoch := range trials {
			d.withoutReplacement(newRandom(1, epoch, 1), c.from, pair)
			counts[5*slices.Min(pair)+slices.Max(pair)]++
		}
		checkOdds(t, counts, odds, trials)
	}
}

func TestLargeDrawWithoutReplacement(t *testing.T) {
	// With weights 1 and 2, an item is left with odds x and x². Here x = ½, so ⅝ are drawn.
	const size = 400_000
	out := make([]uint32, size*5/8)
	new(drawer).withoutReplacement(newRandom(2, 0, 1), weighted(slices.Repeat([]float64{1, 2}, size/2)...), out)
	counts := make([]int, 4)
	for _, item := range out {
		counts[item%2+2*(item/(size/2))]++
	}
	checkOdds(t, counts, []float64{0.5, 0.75, 0.5, 0.75}, size/4)
}

func TestOddsWithReplacement(t *testing.T) {
	const trials = 120_000
	for _, size := range []int{1, 3, trials} {
		for from, odds := range map[*population][]float64{
			weighted(0, 1, 0, 2, 5, 0): {0, 0.125, 0, 0.25, 0.625, 0},
			{size: 4}:                  {0.25, 0.25, 0.25, 0.25},
		} {
			counts, out := make([]int, from.size), make([]uint32, size)
			for epoch := range trials / size {
				withReplacement(newRandom(3, epoch, 1), from, out)
				for _, item := range out {
					counts[item]++
				}
			}
			checkOdds(t, counts, odds, trials)
		}
	}
}

func TestExtremeWeightsAreDrawnAndZeroNever(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		weight := rapid.SampledFrom([]float64{0, math.Copysign(0, -1), 5e-324, 1e-300, 1, 3, math.MaxFloat64})
		weights := append(rapid.SliceOfN(weight, 0, 40).Draw(t, "weights"), 1)
		from, r := weighted(weights...), newRandom(rapid.Int64().Draw(t, "seed"), 0, 1)
		distinct, repeated := make([]uint32, rapid.IntRange(1, from.drawable).Draw(t, "quota")), make([]uint32, 50)
		new(drawer).withoutReplacement(r, from, distinct)
		withReplacement(r, from, repeated)
		for _, item := range slices.Concat(distinct, repeated) {
			if weights[item] == 0 {
				t.Fatalf("drew item %d", item)
			}
		}
		if slices.Sort(distinct); len(slices.Compact(slices.Clone(distinct))) != len(distinct) {
			t.Fatalf("drew an item twice: %v", distinct)
		}
	})
}

func TestDrawsPast2To24Items(t *testing.T) {
	const size = 1<<24 + 3
	from := &population{size: size, weights: make([]float64, size)}
	copy(from.weights[size-2:], []float64{1, 1})
	out := make([]uint32, 2)
	new(drawer).withoutReplacement(newRandom(0, 0, 1), from, out)
	if slices.Sort(out); out[0] != size-2 || out[1] != size-1 {
		t.Errorf("drew %v", out)
	}
}

func TestShuffleIsEven(t *testing.T) {
	const size, trials = 70, 20_000
	r, items := newRandom(4, 0, 0), make([]uint32, size)
	first, last := make([]int, size), make([]int, size)
	for range trials {
		for i := range items {
			items[i] = uint32(i)
		}
		r.shuffle(items)
		first[items[0]]++
		last[items[size-1]]++
	}
	checkOdds(t, first, slices.Repeat([]float64{1.0 / size}, size), trials)
	checkOdds(t, last, slices.Repeat([]float64{1.0 / size}, size), trials)
}
