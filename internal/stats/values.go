package stats

import (
	"math"

	"fmriprep-go/internal/series"
)

// pictures is what the page draws beside its charts.
type pictures struct {
	Layout series.Layout
	// Mean and Std hold a map of each channel, if the signal has a mask.
	Mean, Std [][]float32
	Clips     []*series.Clip
}

// addValues fills in the values of the described runs, and returns their pictures.
func (d *description) addValues(all *receipt) pictures {
	l := &d.layout
	shown := pictures{Layout: *l}
	if len(all.Piles) == 0 {
		return shown
	}
	whole := newPile(l)
	for _, kind := range d.kinds {
		if found := all.Piles[kind]; found != nil {
			whole.add(found)
		}
	}
	channels := make([]summary, l.Planes())
	for _, r := range d.distinctRuns() {
		for i, found := range all.Runs[r.key] {
			channels[i].add(found)
		}
	}
	var total summary
	for i, channel := range channels {
		total.add(channel)
		d.Values = valuesOf(l, channel)
		d.Values.Histogram = whole.Planes[i].histogram(l, channel.Values)
		if len(l.Channels) > 0 {
			d.Values.Channel, d.Channels = l.Channels[i], append(d.Channels, d.Values)
		}
		if mean, std := whole.Planes[i].maps(l); mean != nil {
			shown.Mean, shown.Std = append(shown.Mean, mean), append(shown.Std, std)
		}
	}
	if len(l.Channels) > 0 {
		d.Values = valuesOf(l, total)
	}
	shown.Clips = whole.Clips
	return shown
}

// distinctRuns returns one run for each key.
func (d *description) distinctRuns() (runs []*run) {
	seen := map[string]bool{}
	for _, r := range d.runs {
		if !seen[r.key] {
			runs, seen[r.key] = append(runs, r), true
		}
	}
	return runs
}

func valuesOf(l *series.Layout, s summary) *Values {
	if nan := math.NaN(); s.Values.Count == 0 {
		s.Values = moments{Mean: nan, Min: nan, Max: nan}
	}
	v := &Values{
		Count: s.Values.Count, NonFinite: s.NonFinite, AboveCeiling: s.AboveCeiling,
		Mean: Number(l.Decode(s.Values.Mean)), Std: Number(l.Scale * s.Values.std()),
		Min: Number(l.Decode(s.Values.Min)), Max: Number(l.Decode(s.Values.Max)),
		Change: Number(l.Scale * s.change()), Constant: s.constantShare(), MostConstant: s.MostConstant,
	}
	if l.Coded {
		v.Saturated = new(float64(s.Saturated) / float64(max(s.Values.Count, 1)))
	}
	if len(l.Channels) > 0 {
		v.BlankFrames = new(s.Blank)
	}
	return v
}
