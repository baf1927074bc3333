package plan

import (
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"fmriprep-go/clips"
	"fmriprep-go/internal/dataset"
)

// startsOf returns the sorted starts of one run in a plan of several.
func startsOf(o Options, key string, runs ...*dataset.Run) (starts []int) {
	p, err := deal(o, Tables{}, runs)
	if err != nil {
		return nil
	}
	for _, c := range contents(p) {
		if c.key == key {
			starts = append(starts, c.start)
		}
	}
	slices.Sort(starts)
	return starts
}

func TestSeededStartsDependOnlyOnSeedAndKey(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		runs, o := drawRuns(t), drawOptions(t, Seq, Random)
		run := rapid.SampledFrom(runs).Draw(t, "run")
		o.Jitter = o.Mode == Seq
		want := o.Window().Random(clips.NewRand(o.Seed, "random", run.Key), run.Frames, o.Oversample)
		if o.Jitter {
			want = nil
			for start := clips.NewRand(o.Seed, "jitter", run.Key).IntN(o.Stride); start+o.Window().Span() <= run.Frames; start += o.Stride {
				want = append(want, start)
			}
		}
		if among, alone := startsOf(o, run.Key, runs...), startsOf(o, run.Key, run); !slices.Equal(among, want) || !slices.Equal(alone, want) {
			t.Fatalf("got %v among others and %v alone, want %v", among, alone, want)
		}
	})
}

func TestPickKeepsOneClipOfEachRun(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		runs, o := drawRuns(t), drawOptions(t, Event, Seq, Random)
		key := rapid.SampledFrom(runs).Draw(t, "run").Key
		all := startsOf(o, key, runs...)
		for _, o.Pick = range []string{First, Random} {
			got := startsOf(o, key, runs...)
			if len(got) != min(len(all), 1) || len(got) == 1 && (!slices.Contains(all, got[0]) || o.Pick == First && got[0] != all[0]) {
				t.Fatalf("--pick %s of %v gives %v", o.Pick, all, got)
			}
		}
	})
}

func TestRandomPickWeighsClipsNotEvents(t *testing.T) {
	run := newRun("a", 20, `[{"onset":0,"duration":3},{"onset":10,"duration":1}]`)
	counts := map[int]int{}
	for seed := range int64(2000) {
		counts[startsOf(Options{Mode: Event, PerEvent: Fit, Pick: Random, Seed: seed}, "a", run)[0]]++
	}
	for _, start := range []int{0, 1, 2, 10} {
		if counts[start] < 420 || counts[start] > 580 {
			t.Errorf("the starts were picked %v times, want about 500 each", counts)
		}
	}
}

func TestEventsAreCountedByReasonAndClass(t *testing.T) {
	run := newRun("a", 10, `[{"onset":-2,"trial_type":"x"},{"onset":1,"trial_type":"x"},{"onset":1,"trial_type":"y"},
		{"onset":4,"trial_type":"cue"},{"onset":8,"duration":9,"trial_type":"y"}]`)
	p := must(deal(Options{Mode: Event, Frames: 3, PerEvent: Fit, Conditions: []string{"x", "y"}}, Tables{}, []*dataset.Run{run}))
	if byClass := p.Tally.DroppedByClass; p.Tally.Splits[All].Clips != 2 || p.Tally.Filtered["events_by_conditions"] != 1 ||
		!maps.Equal(byClass[beforeStart], map[string]int{"x": 1}) || !maps.Equal(byClass[pastEnd], map[string]int{"y": 3}) {
		t.Errorf("got %v and %+v", contents(p), p.Tally)
	}
}

func TestNoWindowCrossesAGap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		o, storm := filled(drawOptions(t, Seq)), &dataset.Storm{Year: 2010}
		o.ValidFrom = 2015
		var hour int64
		for _, pause := range rapid.SliceOfN(rapid.SampledFrom([]int64{3, 3, 3, 3, 3, 6}), 20, 40).Draw(t, "pauses") {
			hour += pause
			storm.Rows = append(storm.Rows, dataset.StormRow{Hour: hour})
		}
		var want []int
		for start, span := 0, (o.Frames-1)*o.Step; start+span < len(storm.Rows); start += o.Stride {
			if storm.Rows[start+span].Hour-storm.Rows[start].Hour == int64(3*span) {
				want = append(want, start)
			}
		}
		if got := startsOf(o, "a", &dataset.Run{Key: "a", Frames: len(storm.Rows), Storm: storm}); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
