package picture

import (
	"image/color"
	"math"
	"slices"

	"fmriprep-go/internal/kernel"

	"gonum.org/v1/plot/palette"
	"gonum.org/v1/plot/palette/moreland"
)

// A palette holds greys from white to black, then the colour of what is not finite, then the ramp.
const (
	greys       = 16
	notFinite   = greys
	rampStart   = notFinite + 1
	rampColours = 256 - rampStart
)

// Scale maps values to colours. Those beyond its ends take the colours of its ends.
type Scale struct {
	Low, High float64
	// Label says what the values are.
	Label     string
	diverging bool
}

// Diverging returns a scale from blue to red that covers low and high. If they lie on both sides of 0, that is its middle.
func Diverging(low, high float64) Scale {
	if low <= 0 && high >= 0 {
		high = max(-low, high)
		low = -high
	}
	scale := Sequential(low, high)
	scale.diverging = true
	return scale
}

// Sequential returns a scale from dark to light that covers low and high.
func Sequential(low, high float64) Scale {
	if high <= low {
		margin := max(math.Abs(low)/10, 1)
		low, high = low-margin, low+margin
	}
	step := math.Pow(10, math.Floor(math.Log10((high-low)/4))) / 2
	return Scale{Low: math.Floor(low/step) * step, High: math.Ceil(high/step) * step}
}

// Range returns the bounds of all but the outermost hundredth of the finite values, judged by a sample.
func Range(lists ...[]float32) (low, high float64) {
	const samples = 1 << 16
	var sample []float32
	for _, list := range lists {
		for i := 0; i < len(list); i += len(list)*len(lists)/samples | 1 {
			if kernel.IsFinite(float64(list[i])) {
				sample = append(sample, list[i])
			}
		}
	}
	if len(sample) == 0 {
		return 0, 0
	}
	slices.Sort(sample)
	cut := len(sample) / 200
	return float64(sample[cut]), float64(sample[len(sample)-1-cut])
}

func (s Scale) index(x float64) uint8 {
	if !kernel.IsFinite(x) {
		return notFinite
	}
	return rampStart + uint8(min(max((x-s.Low)/(s.High-s.Low), 0), 1)*(rampColours-1)+0.5)
}

func (s Scale) palette() (colours color.Palette) {
	for i := range greys {
		colours = append(colours, color.Gray{Y: uint8(255 - i*255/(greys-1))})
	}
	colours = append(colours, color.RGBA{R: 130, G: 195, B: 130, A: 255})
	var ramp palette.ColorMap = moreland.SmoothBlueRed()
	top := 1.0
	if !s.diverging {
		ramp, top = moreland.ExtendedBlackBody(), 0.9 // it ends in the white of the paper
	}
	ramp.SetMin(0)
	ramp.SetMax(1)
	for i := range rampColours {
		colour, _ := ramp.At(top * float64(i) / (rampColours - 1)) // it is in range
		colours = append(colours, colour)
	}
	return colours
}
