// Package clips is the arithmetic of cutting a time series into windows of
// frames. It does no I/O, and its results are the same on every machine.
package clips

import "math"

// Window is the shape of a clip: Frames frames, Step apart.
type Window struct{ Frames, Step int }

// Span returns how many consecutive frames a clip reaches over.
func (w Window) Span() int { return (w.Frames-1)*w.Step + 1 }

// Starts is Count first frames, Stride apart.
type Starts struct{ First, Stride, Count int }

// At returns the i-th start.
func (s Starts) At(i int) int { return s.First + i*s.Stride }

// Sequential returns the starts from first, stride apart, while the clip fits in length frames.
func (w Window) Sequential(length, first, stride int) Starts {
	starts := Starts{First: first, Stride: stride}
	if room := length - w.Span() - first; room >= 0 {
		starts.Count = room/stride + 1
	}
	return starts
}

// AtEvent returns the starts of an event's clips: one, or with fit as many as
// its duration holds. Times are in seconds. The starts may lie outside the run.
func (w Window) AtEvent(onset, duration, delay, tr float64, fit bool) Starts {
	starts := Starts{First: truncate((onset + delay) / tr), Stride: w.Frames * w.Step, Count: 1}
	if fit {
		starts.Count = max(truncate(duration/tr/float64(starts.Stride)), 1)
	}
	return starts
}

// truncate is Python's int, held within a range where sums of starts cannot overflow.
func truncate(x float64) int {
	if math.IsNaN(x) {
		return 0
	}
	return int(min(max(x, math.MinInt32), math.MaxInt32))
}

// Within returns the starts whose clips lie inside a run of length frames, and
// how many others begin before it and end after it.
func (w Window) Within(length int, s Starts) (inside Starts, early, late int) {
	if s.First < 0 {
		early = min((s.Stride-1-s.First)/s.Stride, s.Count)
	}
	inside = w.Sequential(length, s.At(early), s.Stride)
	inside.Count = min(inside.Count, s.Count-early)
	return inside, early, s.Count - early - inside.Count
}

// Random returns int(oversample*length/Frames) starts in ascending order. No
// start repeats until every possible one is taken.
func (w Window) Random(random *Rand, length int, oversample float64) []int {
	places := length - w.Span() + 1
	if places <= 0 {
		return nil
	}
	count := truncate(oversample * float64(length) / float64(w.Frames))
	starts := make([]int, 0, count)
	wanted := count % places
	for start := range places {
		times := count / places
		if wanted > 0 && random.IntN(places-start) < wanted {
			times++
			wanted--
		}
		for range times {
			starts = append(starts, start)
		}
	}
	return starts
}
