package plan

import (
	"math"

	"fmriprep-go/clips"
	"fmriprep-go/events"
	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/manifest"
)

// The reasons for which clips are dropped.
const (
	beforeStart = "before_start_of_run"
	pastEnd     = "past_end_of_run"
	crossesGap  = "crosses_gap"
	inNoSplit   = "in_no_split"
	noClass     = "no_class"
	noValue     = "no_value"
	overlapping = "overlap"
	remainder   = "remainder"
)

// cut is evenly spaced clips of one item in one split. A plan of ten million
// clips has only some thousand cuts.
type cut struct {
	run, detail, split   int32
	first, stride, count int32
}

func (c cut) start(i int) int { return int(c.first) + i*int(c.stride) }

// part returns count of the cut's clips, from the i-th on.
func (c cut) part(i, count int) cut {
	c.first, c.count = int32(c.start(i)), int32(count)
	return c
}

// appendCut extends the last cut where next continues it.
func appendCut(cuts []cut, next cut) []cut {
	if len(cuts) > 0 && next.count == 1 {
		last := &cuts[len(cuts)-1]
		if last.run == next.run && last.detail == next.detail && (last.count == 1 || last.start(int(last.count)) == int(next.first)) {
			last.stride, last.count = (next.first-last.first)/last.count, last.count+1
			return cuts
		}
	}
	return append(cuts, next)
}

// cutter finds the clips of one run at a time, and counts those that it leaves out.
type cutter struct {
	*Selector
	tally *manifest.Tally
	cuts  []cut
}

// Starts returns the first frames of a run's clips, in no order. They depend on
// no other run, so a plan may drop some of them but never adds one.
func (s *Selector) Starts(run *dataset.Run) []int {
	it := Item{run, WholeRun, s.tables.Labels.of(run)}
	if !s.where.KeepsRun(it) {
		return nil
	}
	var starts []int
	for _, c := range (&cutter{Selector: s, tally: newTally()}).cutRun(it) {
		for i := range int(c.count) {
			starts = append(starts, c.start(i))
		}
	}
	return starts
}

// cutRun returns cuts that are valid until the next call.
func (c *cutter) cutRun(it Item) []cut {
	c.cuts = c.cuts[:0]
	run, window := it.Run, c.Window()
	switch c.Mode {
	case Event:
		for detail := range run.Events {
			c.cutEvent(it.At(detail))
		}
	case Random:
		for _, start := range window.Random(clips.NewRand(c.Seed, "random", run.Key), run.Frames, c.Oversample) {
			c.offerWindows(it, clips.Starts{First: start, Count: 1})
		}
	default:
		first := 0
		if c.Jitter {
			first = clips.NewRand(c.Seed, "jitter", run.Key).IntN(c.Stride)
		}
		c.offerWindows(it, window.Sequential(run.Frames, first, c.Stride))
	}
	c.pick(run)
	return c.cuts
}

func (c *cutter) cutEvent(it Item) {
	trialType, _ := it.Get(events.TrialType)
	if c.conditions != nil && !c.conditions[events.Canonical(events.TrialType, trialType.Text)] {
		c.tally.Filtered["events_by_conditions"]++
		return
	}
	if !c.where.Keeps(it) {
		c.tally.Filtered["events_by_where"]++
		return
	}
	event := &it.Run.Events[it.Detail]
	starts := c.Window().AtEvent(event.Onset, event.Duration, c.Delay, c.trOf(it.Run), c.PerEvent == Fit && !math.IsNaN(event.Duration))
	inside, early, late := c.Window().Within(it.Run.Frames, starts)
	c.drop(c.tally, beforeStart, it, early)
	c.drop(c.tally, pastEnd, it, late)
	c.offer(it, inside)
}

// offerWindows gives each window of a storm the fields of its last frame.
func (c *cutter) offerWindows(it Item, starts clips.Starts) {
	if it.Run.Storm == nil {
		c.offer(it, starts)
		return
	}
	for i := range starts.Count {
		first := starts.At(i)
		it := it.At(first + c.Window().Span() - 1)
		gap := it.Detail
		for gap > first && !it.Run.Storm.GapBefore(gap) {
			gap--
		}
		switch {
		case !c.where.Keeps(it):
			c.tally.Filtered["clips_by_where"]++
		case gap > first:
			c.drop(c.tally, crossesGap, it, 1)
		default:
			c.offer(it, clips.Starts{First: first, Count: 1})
		}
	}
}

// offer keeps clips that have a split and a target.
func (c *cutter) offer(it Item, starts clips.Starts) {
	split := c.splitter.Of(it)
	_, usable := c.target(it)
	switch {
	case starts.Count == 0:
	case split == NoSplit:
		c.drop(c.tally, inNoSplit, it, starts.Count)
	case !usable && c.TargetType == manifest.Value:
		c.drop(c.tally, noValue, it, starts.Count)
	case !usable:
		c.drop(c.tally, noClass, it, starts.Count)
	default:
		c.cuts = appendCut(c.cuts, cut{
			detail: int32(it.Detail), split: int32(split), first: int32(starts.First), stride: int32(starts.Stride), count: int32(starts.Count),
		})
	}
}

func (c *cutter) pick(run *dataset.Run) {
	total := countClips(c.cuts)
	if c.Pick == All || total <= 1 {
		return
	}
	c.tally.Filtered["clips_by_pick"] += total - 1
	chosen := c.cuts[0].part(0, 1)
	place := clips.NewRand(c.Seed, "pick", run.Key).IntN(total)
	for _, candidate := range c.cuts {
		if c.Pick == First && candidate.first < chosen.first {
			chosen = candidate.part(0, 1)
		} else if c.Pick == Random && place >= 0 && place < int(candidate.count) {
			chosen = candidate.part(place, 1)
		}
		place -= int(candidate.count)
	}
	c.cuts = append(c.cuts[:0], chosen)
}

func countClips(cuts []cut) (total int) {
	for _, c := range cuts {
		total += int(c.count)
	}
	return total
}

func (s *Selector) drop(tally *manifest.Tally, reason string, it Item, count int) {
	if count == 0 {
		return
	}
	tally.Dropped[reason] += count
	if name := s.className(it); name != "" {
		if tally.DroppedByClass[reason] == nil {
			tally.DroppedByClass[reason] = map[string]int{}
		}
		tally.DroppedByClass[reason][name] += count
	}
}

func newTally() *manifest.Tally {
	return &manifest.Tally{
		Splits: map[string]*manifest.Split{}, Dropped: map[string]int{}, DroppedByClass: map[string]map[string]int{}, Filtered: map[string]int{},
	}
}
