package plan

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"fmriprep-go/events"
	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/manifest"
)

// model plans one clip and one frame at a time. Its split is by the value of
// SplitBy: 0 and 1 are train, 2 is test, and 3 is in no list.
type model struct {
	Options
	clips   []placed
	dropped map[string]int
}

var modelLists = []dataset.List{{Split: Train, Values: []string{"0", "01"}}, {Split: "test", Values: []string{"2"}}}

func newModel(o Options, runs []*dataset.Run) *model {
	m := &model{Options: o, dropped: map[string]int{}}
	for _, run := range runs {
		for start := 0; o.Mode == Seq && start+(o.Frames-1)*o.Step < run.Frames; start += o.Stride {
			m.offer(run, WholeRun, start)
		}
		for detail, event := range run.Events {
			if o.Mode != Event {
				break
			}
			count := 1
			if o.PerEvent == Fit {
				count = max(int(event.Duration/run.TR/float64(o.Frames*o.Step)), 1)
			}
			for i := range count {
				m.offer(run, detail, int((event.Onset+o.Delay)/run.TR)+i*o.Frames*o.Step)
			}
		}
	}
	if o.PurgeOverlap {
		held := m.frames("test")
		m.clips = slices.DeleteFunc(m.clips, func(c placed) bool {
			shares := c.split == Train && slices.ContainsFunc(m.framesOf(c), func(frame string) bool { return held[frame] })
			if shares {
				m.dropped["overlap"]++
			}
			return shares
		})
	}
	return m
}

func (m *model) offer(run *dataset.Run, detail, start int) {
	value := run.Subject()
	if m.SplitBy == events.NSDImage {
		value = text(run.Events[detail].Fields, events.NSDImage)
	}
	switch split := map[string]string{"0": Train, "1": Train, "2": "test"}[value]; {
	case start < 0:
		m.dropped["before_start_of_run"]++
	case start+(m.Frames-1)*m.Step >= run.Frames:
		m.dropped["past_end_of_run"]++
	case split == "":
		m.dropped["in_no_split"]++
	default:
		m.clips = append(m.clips, placed{split, run.Key, detail, start})
	}
}

func (m *model) framesOf(c placed) (frames []string) {
	for i := range m.Frames {
		frames = append(frames, fmt.Sprint(c.key, " ", c.start+i*m.Step))
	}
	return frames
}

func (m *model) frames(split string) map[string]bool {
	frames := map[string]bool{}
	for _, c := range m.clips {
		for _, frame := range m.framesOf(c) {
			if c.split == split {
				frames[frame] = true
			}
		}
	}
	return frames
}

// distinct returns the values of a trait among a split's clips.
func (m *model) distinct(split string, trait func(placed) string) map[string]bool {
	values := map[string]bool{}
	for _, c := range m.clips {
		if c.split == split {
			values[trait(c)] = true
		}
	}
	return values
}

func common(a, b map[string]bool) (count int) {
	for value := range a {
		if b[value] {
			count++
		}
	}
	return count
}

func subjectOf(c placed) string { return text(events.KeyFields(c.key), events.Subject) }

func (m *model) checkTally(t *rapid.T, tally *manifest.Tally) {
	if !maps.Equal(tally.Dropped, m.dropped) {
		t.Fatalf("dropped %v, want %v", tally.Dropped, m.dropped)
	}
	for name, split := range tally.Splits {
		clips := slices.DeleteFunc(slices.Clone(m.clips), func(c placed) bool { return c.split != name })
		want := [3]int{len(clips), len(m.distinct(name, func(c placed) string { return c.key })), len(m.distinct(name, subjectOf))}
		if got := [3]int{split.Clips, split.Runs, split.Subjects}; got != want {
			t.Fatalf("%s has clips, runs and subjects %v, want %v", name, got, want)
		}
	}
	shared := []manifest.Overlap{{
		Splits:   [2]string{"test", Train},
		Subjects: common(m.distinct("test", subjectOf), m.distinct(Train, subjectOf)), Frames: common(m.frames("test"), m.frames(Train)),
	}}
	if shared[0].Subjects == 0 {
		shared = nil
	}
	if !slices.Equal(tally.Shared, shared) {
		t.Fatalf("shared %v, want %v", tally.Shared, shared)
	}
}

func TestPlanMatchesModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		runs, o := drawRuns(t), filled(drawOptions(t, Event, Seq))
		if o.Mode == Event && !rapid.Bool().Draw(t, "by subject") {
			o.SplitBy, o.PurgeOverlap = events.NSDImage, rapid.Bool().Draw(t, "purge")
		}
		o.ShardSize, o.DropRemainder = rapid.IntRange(1, 7).Draw(t, "shard size"), rapid.Bool().Draw(t, "drop remainder")
		m := newModel(o, runs)
		total, left := len(m.clips), 0
		for _, size := range tallyOf(splitsOf(m.clips)) {
			if o.DropRemainder && size%o.ShardSize > 0 {
				m.dropped["remainder"] += size % o.ShardSize
			}
			left = total - m.dropped["remainder"]
		}
		p, err := deal(o, Tables{Lists: modelLists}, runs)
		if (err != nil) != (left == 0) {
			t.Fatalf("got %v with %d clips left", err, left)
		}
		if err != nil {
			return
		}
		wanted := tallyOf(m.clips)
		m.clips = contents(p) // the model does not say which clips are the remainder
		for clip, count := range tallyOf(m.clips) {
			if count != wanted[clip] {
				t.Fatalf("%v occurs %d times, want %d", clip, count, wanted[clip])
			}
		}
		if len(m.clips) != left {
			t.Fatalf("%d clips, want %d", len(m.clips), left)
		}
		m.checkTally(t, p.Tally)
	})
}

func splitsOf(clips []placed) (names []string) {
	for _, c := range clips {
		names = append(names, c.split)
	}
	return names
}

// Streams are staged by Starts before any plan exists.
func TestStartsHoldEveryPlannedClip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		runs, o := drawRuns(t), filled(drawOptions(t, Event, Seq, Random))
		o.Pick, o.Jitter = rapid.SampledFrom([]string{Random, First, All}).Draw(t, "pick"), rapid.Bool().Draw(t, "jitter")
		var tables Tables
		if o.Mode == Event {
			o.Target = rapid.SampledFrom([]string{events.TrialType, events.NSDImage, ""}).Draw(t, "target")
			o.SplitBy = rapid.SampledFrom([]string{events.NSDImage, events.Subject}).Draw(t, "split by")
			o.Where = rapid.SampledFrom([][]string{nil, {"trial_type!=b"}}).Draw(t, "where")
			tables.ClassMap = rapid.SampledFrom([]events.ClassMap{nil, {"a": 0, "c": 1, "1": 2}}).Draw(t, "classes")
		}
		if rapid.Bool().Draw(t, "lists") {
			tables.Lists, o.PurgeOverlap = modelLists, true
		} else {
			o.SplitRatio = []string{"train=0.5", "test=0.5"}
		}
		p, err := deal(o, tables, runs)
		if err != nil {
			return
		}
		selector := must(NewSelector(o, 0, tables))
		for _, c := range contents(p) {
			run := runs[slices.IndexFunc(runs, func(run *dataset.Run) bool { return run.Key == c.key })]
			if starts := selector.Starts(run); !slices.Contains(starts, c.start) {
				t.Fatalf("%v is not among %v", c, starts)
			}
		}
	})
}

func TestSkippedRunsStillDecideClassesAndSplits(t *testing.T) {
	runs := subjects(6)
	o := Options{Target: events.Subject, SplitRatio: []string{"a=0.5", "b=0.5"}, NoShuffle: true}
	want := slices.DeleteFunc(contents(must(deal(o, Tables{}, runs))), func(c placed) bool { return c.key == runs[0].Key })
	p := must(must(NewSelector(filled(o), 0, Tables{})).Select(runs, map[string]bool{runs[0].Key: true}, nil))
	must(0, p.Deal(1000))
	if classes, _ := p.Classes(); !slices.Equal(contents(p), want) || classes["2"] != 1 {
		t.Errorf("got %v and the classes %v, want %v", contents(p), classes, want)
	}
}

func TestRefusals(t *testing.T) {
	mixed := subjects(2)
	mixed[0].TR = 0.72
	_, err := must(NewSelector(filled(Options{}), 2, Tables{})).Select(mixed, nil, nil)
	wantError(t, err, "TRs differ (0.72, 1.0)")
	wantError(t, refusal(Options{Frames: 5}, Tables{}, mixed), "a clip spans 5 frames and the longest run has 4")
	wantError(t, refusal(Options{Mode: Event}, Tables{}, mixed), "no run has events")
	wantError(t, refusal(Options{ShardSize: 9, DropRemainder: true}, Tables{}, mixed), "no split fills one shard")
	wantError(t, refusal(Options{Target: "age"}, Tables{}, mixed), "the fields are key, sub, task")
	huge := []*dataset.Run{newRun("a", 1<<30, ""), newRun("b", 1<<30, "")}
	wantError(t, refusal(Options{}, Tables{}, huge), "more than the limit of 2147483647 clips")
}
