package clips

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func drawWindow(t *rapid.T) Window {
	return Window{Frames: rapid.IntRange(1, 20).Draw(t, "frames"), Step: rapid.IntRange(1, 4).Draw(t, "step")}
}

func (s Starts) list() (starts []int) {
	for i := range s.Count {
		starts = append(starts, s.At(i))
	}
	return starts
}

func (w Window) last(start int) int { return start + (w.Frames-1)*w.Step }

func TestSequentialMatchesALoop(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w, length := drawWindow(t), rapid.IntRange(0, 200).Draw(t, "length")
		first, stride := rapid.IntRange(0, 30).Draw(t, "first"), rapid.IntRange(1, 30).Draw(t, "stride")
		var want []int
		for start := first; w.last(start) < length; start += stride {
			want = append(want, start)
		}
		if got := w.Sequential(length, first, stride).list(); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestWithinMatchesALoop(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w, length := drawWindow(t), rapid.IntRange(0, 200).Draw(t, "length")
		starts := Starts{rapid.IntRange(-100, 250).Draw(t, "first"), rapid.IntRange(1, 30).Draw(t, "stride"), rapid.IntRange(1, 20).Draw(t, "count")}
		var want []int
		var wantEarly, wantLate int
		for _, start := range starts.list() {
			switch {
			case start < 0:
				wantEarly++
			case w.last(start) >= length:
				wantLate++
			default:
				want = append(want, start)
			}
		}
		if inside, early, late := w.Within(length, starts); !slices.Equal(inside.list(), want) || early != wantEarly || late != wantLate {
			t.Fatalf("got %v, %d early and %d late, want %v, %d and %d", inside.list(), early, late, want, wantEarly, wantLate)
		}
	})
}

func TestAtEventRoundsAsPythonDoes(t *testing.T) {
	for _, c := range []struct {
		onset, duration, delay, tr float64
		want                       Starts
	}{
		{8.01, 27.5, 2.88, 0.72, Starts{15, 16, 2}},
		{0.3, 0, 0, 0.1, Starts{2, 16, 1}}, // 0.3/0.1 falls short of 3
		{-0.5, 32, 0, 1, Starts{0, 16, 2}},
		{-1.5, -4, 0, 1, Starts{-1, 16, 1}},
		{1e300, 1e300, 0, 1, Starts{1<<31 - 1, 16, 1<<31 - 1}},
	} {
		if got := (Window{8, 2}).AtEvent(c.onset, c.duration, c.delay, c.tr, true); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestRandomStartsFitAndRepeatLast(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w, length, oversample := drawWindow(t), rapid.IntRange(0, 200).Draw(t, "length"), rapid.Float64Range(0, 50).Draw(t, "oversample")
		starts := w.Random(NewRand(rapid.Int64().Draw(t, "seed"), "", ""), length, oversample)
		if w.last(0) >= length {
			if len(starts) > 0 {
				t.Fatalf("got %v in a run that is too short", starts)
			}
			return
		}
		times := make([]int, length-w.last(0))
		for _, start := range starts {
			times[start]++
		}
		if len(starts) != int(oversample*float64(length)/float64(w.Frames)) || !slices.IsSorted(starts) || slices.Max(times)-slices.Min(times) > 1 {
			t.Fatalf("got %v", starts)
		}
	})
}

func TestCoverHoldsJustTheSpannedFrames(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w, starts := drawWindow(t), rapid.SliceOf(rapid.IntRange(0, 300)).Draw(t, "starts")
		cover, slot := w.Cover(starts), 0
		for frame := range 400 {
			spanned := slices.ContainsFunc(starts, func(start int) bool { return start <= frame && frame <= w.last(start) })
			if got, held := cover.Slot(frame, 1); held != spanned || held && got != slot {
				t.Fatalf("%v has frame %d at %d (%t), want %d (%t)", cover, frame, got, held, slot, spanned)
			}
			if spanned {
				slot++
			}
		}
		if cover.Frames() != slot {
			t.Fatalf("%v has %d frames, want %d", cover, cover.Frames(), slot)
		}
	})
}
