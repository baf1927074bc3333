package plan

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"fmriprep-go/internal/dataset"
)

func shardSizes(o Options, clips int) (sizes []int) {
	for _, ids := range must(deal(o, Tables{}, []*dataset.Run{newRun("a", clips, "")})).Splits[0].Shards {
		sizes = append(sizes, len(ids))
	}
	return sizes
}

func TestShardSizes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		clips, n := rapid.IntRange(1, 200).Draw(t, "clips"), rapid.IntRange(1, 30).Draw(t, "n")
		exact, even := make([]int, (clips+n-1)/n), make([]int, min(n, clips))
		for clip := range clips {
			exact[clip/n]++
			even[clip%n]++
		}
		if got := shardSizes(Options{ShardSize: n}, clips); !slices.Equal(got, exact) {
			t.Fatalf("--shard-size gives %v, want %v", got, exact)
		}
		if got := shardSizes(Options{NumShards: n}, clips); !slices.Equal(got, even) {
			t.Fatalf("--num-shards gives %v, want %v", got, even)
		}
	})
	if got := shardSizes(Options{}, 600_000); !slices.Equal(got, []int{512_000, 88_000}) {
		t.Errorf("clips of 1 kB give %v, want shards of 512 MB", got)
	}
}

// Four clips of two runs in two shards have 24 orders.
func TestShuffleIsUniformOverRunsAndShards(t *testing.T) {
	const orders, each, oneInAThousand = 24, 250, 49.7
	runs, seen := []*dataset.Run{newRun("a", 3, ""), newRun("b", 1, "")}, map[string]float64{}
	for seed := range int64(orders * each) {
		seen[fmt.Sprint(contents(must(deal(Options{Seed: seed, ShardSize: 2}, Tables{}, runs))))]++
	}
	var chiSquared float64
	for _, count := range seen {
		chiSquared += (count - each) * (count - each) / each
	}
	if len(seen) != orders || chiSquared > oneInAThousand {
		t.Errorf("%d orders with a chi squared of %.1f", len(seen), chiSquared)
	}
}

func order(o Options, runs ...*dataset.Run) (clips string) {
	for _, c := range contents(must(deal(o, Tables{}, runs))) {
		clips += fmt.Sprint(c.key, c.start, " ")
	}
	return clips
}

// Published outputs depend on these orders.
func TestGoldenOrder(t *testing.T) {
	a, b := newRun("a", 12, ""), newRun("b", 9, "")
	for _, c := range []struct {
		Options
		want string
	}{
		{Options{Frames: 3}, "a3 a0 b0 a9 b3 a6 b6 "},
		{Options{Frames: 3, Seed: 7, Jitter: true}, "a6 b1 a9 a3 a0 b4 "},
		{Options{Frames: 3, Mode: Random, Oversample: 1}, "a3 a2 b3 a8 b4 a6 b6 "},
		{Options{Pick: Random}, "a10 b8 "},
	} {
		if got := order(c.Options, a, b); got != c.want || order(c.Options, b, a) != got {
			t.Errorf("got %q, want %q for either order of the runs", got, c.want)
		}
	}
	if got := order(Options{Frames: 4, NoShuffle: true}, b, a); got != "b0 b4 a0 a4 a8 " {
		t.Errorf("--no-shuffle gives %q", got)
	}
}
