package tcir

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"fmriprep-go/internal/kernel"
)

// Channels names the values of a pixel, in their stored order.
var Channels = [4]string{"IR1", "WV", "VIS", "PMW"}

const (
	depth = len(Channels)

	// Ceiling is the largest real value. Cleaning sets larger ones to 0, like those that are not finite.
	Ceiling = 1000
)

// Moments holds the sums from which each channel's mean and deviation follow.
type Moments struct {
	// Count is the number of pixels.
	Count        int64
	Sum, Squares [4]float64
}

// Measure returns the moments of the cleaned pixels of one or more frames.
func Measure(frame []float32) Moments {
	sum, squares := kernel.CleanSums4(frame, Ceiling)
	return Moments{int64(len(frame) / depth), sum, squares}
}

// Add adds the pixels of o. The last bits of the result depend on the order of the calls.
func (m *Moments) Add(o Moments) {
	m.Count += o.Count
	for c := range depth {
		m.Sum[c] += o.Sum[c]
		m.Squares[c] += o.Squares[c]
	}
}

// MeanStd returns each channel's mean and standard deviation (ddof 0), or zeros if there are no pixels.
func (m Moments) MeanStd() (mean, std [4]float64) {
	const rounding = 1e-10 // the share of the mean square that a constant channel may show as variance
	count := float64(max(m.Count, 1))
	for c := range depth {
		mean[c] = m.Sum[c] / count
		square := m.Squares[c] / count
		if variance := square - float64(mean[c]*mean[c]); variance > rounding*square {
			std[c] = math.Sqrt(variance)
		}
	}
	return mean, std
}

// ParseChannels returns the indexes of the named channels, in the order given. No names means all.
func ParseChannels(names []string) ([]int, error) {
	if len(names) == 0 {
		names = Channels[:]
	}
	var channels []int
	for _, name := range names {
		c := slices.Index(Channels[:], strings.ToUpper(strings.TrimSpace(name)))
		if c < 0 {
			return nil, fmt.Errorf("unknown channel %.40q: choose from %s", name, strings.Join(Channels[:], ", "))
		}
		if slices.Contains(channels, c) {
			return nil, fmt.Errorf("the channel %s is named twice", Channels[c])
		}
		channels = append(channels, c)
	}
	return channels, nil
}

// Shaper turns stored frames into output frames. It is safe for concurrent use.
type Shaper struct {
	storedWidth   int
	top, left     int
	height, width int
	channels      []int
	asStored      bool // all channels, in their order
	mean, std     [4]float32
}

// NewShaper returns a Shaper for frames of a size, with channels from
// ParseChannels. A crop other than 0 keeps the centred square of that side;
// an odd pixel is cut from the bottom and the right. Mean and std are in
// stored order, and a channel whose std is 0 becomes 0.
func NewShaper(height, width int, channels []int, crop int, mean, std [4]float64) (*Shaper, error) {
	if crop < 0 || crop > min(height, width) {
		return nil, fmt.Errorf("a crop of %d does not fit frames of %dx%d", crop, height, width)
	}
	if len(channels) == 0 || len(channels) > depth || slices.Min(channels) < 0 || slices.Max(channels) >= depth {
		return nil, fmt.Errorf("%v is not a choice among %d channels", channels, depth)
	}
	s := &Shaper{
		storedWidth: width, height: height, width: width,
		channels: slices.Clone(channels), asStored: slices.Equal(channels, []int{0, 1, 2, 3}),
	}
	if crop > 0 {
		s.top, s.left, s.height, s.width = (height-crop)/2, (width-crop)/2, crop, crop
	}
	for c := range depth {
		s.mean[c], s.std[c] = float32(mean[c]), float32(std[c])
		if s.std[c] == 0 { // with these, every cleaned value gives +0
			s.mean[c], s.std[c] = -math.MaxFloat32, float32(math.Inf(1))
		}
	}
	return s, nil
}

// Shape returns the height, width and channels of an output frame.
func (s *Shaper) Shape() []int { return []int{s.height, s.width, len(s.channels)} }

// Apply cleans, normalises and crops one frame, and writes its chosen channels
// to dst. It may overwrite frame. If nothing is cut, dst may be frame.
func (s *Shaper) Apply(dst, frame []float32) {
	rows, pixels := s.height, s.width
	if s.asStored && s.width == s.storedWidth {
		rows, pixels = 1, rows*pixels
	}
	size := pixels * len(s.channels)
	for y := range rows {
		in, out := frame[((s.top+y)*s.storedWidth+s.left)*depth:][:pixels*depth], dst[y*size:][:size]
		if s.asStored {
			kernel.CleanStandardize4(out, in, Ceiling, s.mean, s.std)
		} else {
			kernel.CleanStandardize4(in, in, Ceiling, s.mean, s.std)
			choose(out, in, s.channels)
		}
	}
}

// choose copies the given channels of each pixel. It has a loop for each count,
// which keeps the indexes in registers and reads a pixel before writing it.
func choose(dst, src []float32, channels []int) {
	var chosen [depth]int
	copy(chosen[:], channels)
	a, b, c, d := chosen[0]&3, chosen[1]&3, chosen[2]&3, chosen[3]&3
	switch len(channels) {
	case 1:
		for i := range dst {
			dst[i] = src[i*depth+a]
		}
	case 2:
		for ; len(src) >= depth && len(dst) >= 2; src, dst = src[depth:], dst[2:] {
			dst[0], dst[1] = src[a], src[b]
		}
	case 3:
		for ; len(src) >= depth && len(dst) >= 3; src, dst = src[depth:], dst[3:] {
			dst[0], dst[1], dst[2] = src[a], src[b], src[c]
		}
	default:
		for ; len(src) >= depth && len(dst) >= depth; src, dst = src[depth:], dst[depth:] {
			dst[0], dst[1], dst[2], dst[3] = src[a], src[b], src[c], src[d]
		}
	}
}
