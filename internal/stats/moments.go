package stats

import "math"

// moments sums up finite values. Products are rounded explicitly, since a fused multiply-add would give other bits.
type moments struct {
	Count int64
	// Scatter is the sum of squared distances from Mean.
	Mean, Scatter, Min, Max float64
}

func (m *moments) add(o moments) {
	if m.Count == 0 || o.Count == 0 {
		if o.Count > 0 {
			*m = o
		}
		return
	}
	distance, share := o.Mean-m.Mean, float64(o.Count)/float64(m.Count+o.Count)
	m.Scatter += o.Scatter + float64(distance*distance*float64(m.Count)*share)
	m.Mean += float64(distance * share)
	m.Count, m.Min, m.Max = m.Count+o.Count, min(m.Min, o.Min), max(m.Max, o.Max)
}

func (m *moments) std() float64 { return math.Sqrt(m.Scatter / float64(m.Count)) }

// summary is what was measured of one channel of some runs or clips, in stored units.
type summary struct {
	Values                                    moments
	NonFinite, AboveCeiling, Saturated, Blank int64
	// Moved is the sum of Steps distances between frames.
	Moved float64
	Steps int64
	// Constant counts those that never change among Pixels, over all runs or clips of two frames or more.
	Constant, Pixels int64
	MostConstant     int
}

func (s *summary) add(o summary) {
	s.Values.add(o.Values)
	s.NonFinite += o.NonFinite
	s.AboveCeiling += o.AboveCeiling
	s.Saturated += o.Saturated
	s.Blank += o.Blank
	s.Moved += o.Moved
	s.Steps += o.Steps
	s.Constant += o.Constant
	s.Pixels += o.Pixels
	s.MostConstant = max(s.MostConstant, o.MostConstant)
}

func (s *summary) change() float64 { return s.Moved / float64(s.Steps) }

func (s *summary) constantShare() float64 { return float64(s.Constant) / float64(max(s.Pixels, 1)) }

// summaries holds a summary of each channel, by the key of a run.
type summaries map[string][]summary

func (s summaries) add(key string, channels []summary) {
	if s[key] == nil {
		s[key] = make([]summary, len(channels))
	}
	for i := range min(len(channels), len(s[key])) {
		s[key][i].add(channels[i])
	}
}
