package clips

import (
	"fmt"
	"testing"
)

// A change here changes every user's shards and splits.
func TestStreamIsFixed(t *testing.T) {
	random, items := NewRand(7, "shuffle", "train"), []int{0, 1, 2, 3, 4, 5, 6, 7}
	random.Shuffle(items)
	got := fmt.Sprint(items, random.IntN(1000), random.IntN(3<<61), Window{4, 1}.Random(random, 20, 1), NewRand(-1, "", "").IntN(1<<30))
	if want := "[0 7 2 5 4 3 1 6] 471 1300176181001559642 [1 2 3 5 16] 952416043"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// checkUniform draws from many streams and applies a chi-squared test at p = 0.001.
func checkUniform(t *testing.T, outcomes int, limit float64, draw func(*Rand) string) {
	const each = 1000
	counts := map[string]float64{}
	for seed := range each * outcomes {
		counts[draw(NewRand(int64(seed/2), "test", fmt.Sprint(seed%2)))]++
	}
	var chiSquared float64
	for _, count := range counts {
		chiSquared += (count - each) * (count - each) / each
	}
	if len(counts) != outcomes || chiSquared > limit {
		t.Errorf("chi-squared is %.1f over %v", chiSquared, counts)
	}
}

func TestShuffleIsUniform(t *testing.T) {
	checkUniform(t, 24, 49.7, func(random *Rand) string {
		letters := []byte("abcd")
		random.Shuffle(letters)
		return string(letters)
	})
}

func TestRandomStartsAreUniform(t *testing.T) {
	checkUniform(t, 10, 27.9, func(random *Rand) string { return fmt.Sprint(Window{4, 1}.Random(random, 8, 1)) })
}
