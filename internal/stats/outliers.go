package stats

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/kernel"
)

// The reasons for which a run stands out, the gravest first.
var reasons = []string{nonFinite, oddStd, oddChange, constantPixels, short, noEvents, timeGaps, blankChannel}

const (
	nonFinite      = "nonfinite"
	oddStd         = "std"
	oddChange      = "change"
	constantPixels = "constant"
	short          = "short"
	noEvents       = "no_events"
	timeGaps       = "time_gaps"
	blankChannel   = "blank_channel"
)

const (
	// A value stands out if it lies this many robust standard deviations from its peers' median.
	outlierDeviations = 5
	// A task with fewer runs than leastPeers is judged among all runs, and fewer than leastRuns not at all.
	leastPeers, leastRuns = 8, 3
	// A run that lacks less than this share of the median length is not short.
	shortShare = 0.01
)

// measure is a number by which runs are compared.
type measure struct {
	reason string
	of     func(*summary) float64
	// least is the smallest distance from the median that matters.
	least func(median float64) float64
	show  func(float64) string
}

// findOutliers compares each run with those of the same task and TR.
func (d *description) findOutliers(measured summaries) {
	type peerage struct {
		task string
		tr   float64
	}
	runs, groups := d.distinctRuns(), map[peerage][]*run{}
	var order []peerage
	for _, r := range runs {
		group := peerage{r.task, r.tr}
		if groups[group] == nil {
			order = append(order, group)
		}
		groups[group] = append(groups[group], r)
		d.checkRun(r, measured[r.key])
	}
	var few []*run
	for _, group := range order {
		peers := groups[group]
		if !d.IsOutput() && d.Dataset != dataset.TCIR {
			d.compareMetadata(peers)
		}
		if len(peers) < leastPeers {
			few = append(few, peers...)
		} else {
			d.compareValues(peers, peers, measured)
		}
	}
	d.compareValues(few, runs, measured)
	d.compareBlanks(runs, measured)
	slices.SortStableFunc(d.Outliers, func(a, b Outlier) int {
		return cmp.Or(slices.Index(reasons, a.Reason)-slices.Index(reasons, b.Reason), cmp.Compare(a.Key, b.Key))
	})
}

func (d *description) note(r *run, reason, format string, args ...any) {
	d.Outliers = append(d.Outliers, Outlier{r.key, reason, fmt.Sprintf(format, args...)})
}

// checkRun notes what is odd in a run by itself.
func (d *description) checkRun(r *run, channels []summary) {
	if r.gaps > 0 {
		d.note(r, timeGaps, "gaps in time: %d", r.gaps)
	}
	for _, s := range channels {
		if s.NonFinite > 0 && (d.IsOutput() || d.Dataset != dataset.TCIR) { // TCIR marks missing pixels so
			d.note(r, nonFinite, "non-finite values: %d", s.NonFinite)
		}
	}
}

func (d *description) compareMetadata(peers []*run) {
	withEvents := 0
	for _, r := range peers {
		if r.hasEvents {
			withEvents++
		}
	}
	usual, deviation := robustMoments(peers, func(r *run) float64 { return float64(r.length) })
	for _, r := range peers {
		if usual-float64(r.length) > max(outlierDeviations*deviation, shortShare*usual) {
			d.note(r, short, "%d frames, usually %.0f", r.length, usual)
		}
		if !r.hasEvents && 2*withEvents >= len(peers) {
			d.note(r, noEvents, "no events, unlike %d of its %d peers", withEvents, len(peers)-1)
		}
	}
}

// compareBlanks notes blank frames in a channel, unless most storms have some, as they do in VIS by night.
func (d *description) compareBlanks(storms []*run, measured summaries) {
	for channel, name := range d.layout.Channels {
		blank := slices.DeleteFunc(slices.Clone(storms), func(r *run) bool { return measured[r.key] == nil || measured[r.key][channel].Blank == 0 })
		if 2*len(blank) > len(storms) {
			continue
		}
		for _, r := range blank {
			d.note(r, blankChannel, "blank %s frames: %d", name, measured[r.key][channel].Blank)
		}
	}
}

func (d *description) measures() []measure {
	fifth := func(median float64) float64 { return median / 5 }
	decoded := func(x float64) string { return Number(x * d.layout.Scale).String() }
	return []measure{
		{oddStd, func(s *summary) float64 { return s.Values.std() }, fifth, decoded},
		{oddChange, (*summary).change, fifth, decoded},
		{constantPixels, (*summary).constantShare, func(float64) float64 { return 0.05 }, percent},
	}
}

// compareValues notes those of some runs whose values are unlike their peers'.
func (d *description) compareValues(runs, peers []*run, measured summaries) {
	for channel := range d.layout.Planes() {
		name := ""
		if len(d.layout.Channels) > 0 {
			name = d.layout.Channels[channel] + " "
		}
		for _, m := range d.measures() {
			valueOf := func(r *run) float64 {
				if channels := measured[r.key]; channel < len(channels) {
					return m.of(&channels[channel])
				}
				return math.NaN()
			}
			usual, deviation := robustMoments(peers, valueOf)
			for _, r := range runs {
				if value := valueOf(r); math.Abs(value-usual) > max(outlierDeviations*deviation, m.least(usual)) {
					d.note(r, m.reason, "%s%s %s, usually %s", name, m.reason, m.show(value), m.show(usual))
				}
			}
		}
	}
}

// robustMoments returns the median, and the standard deviation as the median distance from it suggests. Too few runs give NaN.
func robustMoments(runs []*run, valueOf func(*run) float64) (center, deviation float64) {
	const deviationsPerMedian = 1.4826
	var values []float64
	for _, r := range runs {
		if value := valueOf(r); kernel.IsFinite(value) {
			values = append(values, value)
		}
	}
	if len(values) < leastRuns {
		return math.NaN(), math.NaN()
	}
	center = median(values)
	for i := range values {
		values[i] = math.Abs(values[i] - center)
	}
	return center, deviationsPerMedian * median(values)
}

// median sorts values, and returns the middle one or the greater of two.
func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}
