package stats

import (
	"fmt"
	"math"

	"fmriprep-go/internal/job"
	"fmriprep-go/internal/kernel"
	"fmriprep-go/internal/series"
)

const (
	// fineBins has a bin for each upper half of a float32, so no range need be known beforehand.
	fineBins      = 1 << 16
	histogramBins = 64
	// maxMapPixels bounds the memory of mean and std maps.
	maxMapPixels = 1 << 20
	shownClips   = 3
)

// pile is what is kept of many runs together, all with the same kind of frames.
type pile struct {
	Planes []*plane
	Clips  []*series.Clip
}

// plane is the histogram and the totals by pixel of one channel. A signal without a mask has no totals.
type plane struct {
	Bins         []int64
	Frames       int64
	Sum, Squares []float64
	// Missing counts the values that were left out. It is nil until there is one.
	Missing []int64
}

// kindOf names what the runs of a pile have in common. Those of another kind than most are bad runs.
func kindOf(l *series.Layout) string {
	return fmt.Sprint(l.DType, l.Scale, l.Width, l.Mask.Height, l.Mask.Width, job.Hash([]byte(l.Mask.Bits)))
}

func newPile(l *series.Layout) *pile {
	p := &pile{}
	for range l.Planes() {
		added := &plane{Bins: make([]int64, fineBins)}
		if !l.Mask.IsZero() && l.Width <= maxMapPixels {
			added.Sum, added.Squares = make([]float64, l.Width), make([]float64, l.Width)
		}
		p.Planes = append(p.Planes, added)
	}
	return p
}

func (p *pile) add(o *pile) {
	p.Clips = append(p.Clips, o.Clips[:min(len(o.Clips), shownClips-len(p.Clips))]...)
	for i, from := range o.Planes {
		to := p.Planes[i]
		addItems(to.Bins, from.Bins)
		if len(to.Sum) != len(from.Sum) {
			continue
		}
		to.Frames += from.Frames
		addItems(to.Sum, from.Sum)
		addItems(to.Squares, from.Squares)
		if from.Missing != nil {
			addItems(to.missing(), from.Missing)
		}
	}
}

func addItems[T int64 | float64](to, from []T) {
	for i, x := range from {
		to[i] += x
	}
}

func (p *plane) missing() []int64 {
	if p.Missing == nil {
		p.Missing = make([]int64, len(p.Sum))
	}
	return p.Missing
}

// maps returns the decoded mean and std of each pixel.
func (p *plane) maps(l *series.Layout) (mean, std []float32) {
	for d, sum := range p.Sum {
		count := float64(p.Frames - p.missing()[d])
		average := sum / count
		mean = append(mean, float32(l.Decode(average)))
		std = append(std, float32(l.Scale*math.Sqrt(max(p.Squares[d]/count-float64(average*average), 0))))
	}
	return mean, std
}

func fineBin(x float32) uint16 { return uint16(math.Float32bits(x) >> 16) }

func isFiniteBin(bin int) bool {
	return kernel.IsFinite(float64(math.Float32frombits(uint32(bin) << 16)))
}

// histogram spreads each fine bin over the equal bins that it overlaps.
func (p *plane) histogram(l *series.Layout, values moments) *Histogram {
	low, high, shift := values.Min, values.Max, 0.0
	if l.Coded {
		low, high, shift = 0, 256, 0.5 // four whole codes to a bin
	}
	var total int64
	for bin, count := range p.Bins {
		if isFiniteBin(bin) {
			total += count
		}
	}
	if total == 0 || high <= low || max(-low, high) > math.MaxFloat32 {
		return nil
	}
	h := &Histogram{Low: l.Decode(low - shift), High: l.Decode(high - shift), Shares: make([]float64, histogramBins)}
	place := func(bits uint32) float64 {
		return min(max((float64(math.Float32frombits(bits))-low)/(high-low), 0), 1) * histogramBins
	}
	for bin, count := range p.Bins {
		if count > 0 && isFiniteBin(bin) {
			a, b := place(uint32(bin)<<16), place(uint32(bin)<<16|0xffff)
			h.spread(min(a, b), max(a, b), float64(count)/float64(total))
		}
	}
	return h
}

func (h *Histogram) spread(from, to, share float64) {
	first, last := min(int(from), histogramBins-1), min(int(to), histogramBins-1)
	if first == last {
		h.Shares[first] += share
		return
	}
	for i := first; i <= last; i++ {
		h.Shares[i] += share * (min(to, float64(i+1)) - max(from, float64(i))) / (to - from)
	}
}
