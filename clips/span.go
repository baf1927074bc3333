package clips

import (
	"slices"
	"sort"
)

// Span is a stretch of a run's frames, stored from position Slot on.
type Span struct{ First, Count, Slot int }

// Cover is the stretches of a run that its clips reach over, laid end to end.
type Cover []Span

// Cover returns the least stretches that hold the clips at these starts.
func (w Window) Cover(starts []int) Cover {
	var cover Cover
	for _, start := range slices.Sorted(slices.Values(starts)) {
		if last := len(cover) - 1; last >= 0 && start <= cover[last].First+cover[last].Count {
			cover[last].Count = start + w.Span() - cover[last].First
		} else {
			cover = append(cover, Span{First: start, Count: w.Span(), Slot: cover.Frames()})
		}
	}
	return cover
}

// Whole returns the cover of all length frames of a run.
func Whole(length int) Cover { return Cover{{Count: length}} }

// Frames returns how many frames the cover holds.
func (c Cover) Frames() int {
	if len(c) == 0 {
		return 0
	}
	return c[len(c)-1].Slot + c[len(c)-1].Count
}

// Slot returns where count frames from first on are stored, if the cover holds them all.
func (c Cover) Slot(first, count int) (slot int, held bool) {
	i := sort.Search(len(c), func(i int) bool { return c[i].First > first }) - 1
	if i < 0 || first+count > c[i].First+c[i].Count {
		return 0, false
	}
	return c[i].Slot + first - c[i].First, true
}
