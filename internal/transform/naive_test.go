package transform

import (
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/npy"
	"fmriprep-go/mask"
)

// run is stored frames with all that a pipeline needs to know of them.
type run struct {
	bold       npy.Array
	pixels     mask.Mask
	regression dataset.Regression
}

func fill(n int, value func(i int) float64) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = value(i)
	}
	return values
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// randomMask always has its first three pixels.
func randomMask(random *rand.Rand, height, width int) mask.Mask {
	pixels := make([]bool, height*width)
	for i := range pixels {
		pixels[i] = i < 3 || random.IntN(4) > 0
	}
	return mask.New(height, width, pixels)
}

func randomRun(random *rand.Rand, dtype npy.DType, frames int, pixels mask.Mask) run {
	width := pixels.Count()
	around := func(n int, mean, std float64) []float64 {
		return fill(n, func(int) float64 { return mean + std*random.NormFloat64() })
	}
	values := around(frames*width, 0, 2)
	if !dtype.IsFloat() {
		values = fill(frames*width, func(int) float64 { return float64(random.IntN(256)) })
	}
	return run{npy.FromFloat64s(dtype, []int{frames, width}, values), pixels, dataset.Regression{
		Mean: around(width, 0, 1), Std: around(width, 80, 10), Beta: around(width, 1, 0.5),
		Offset: around(width, 10_000, 2000), Signal: around(frames, 10_000, 30),
	}}
}

// fit returns the run's coefficients as they come back from a work file.
func (r run) fit(p *Pipeline, fit *Fit) (*UnGSR, error) {
	if err := fit.Start(r.regression); err != nil {
		return nil, err
	}
	for frames := range slices.Chunk(r.bold.Data, 7*r.bold.Shape[1]) {
		fit.Add(frames)
	}
	solved, err := fit.Solve(p)
	return new(p.LoadUnGSR(slices.Clone(solved.Bytes()), r.bold.Shape[0])), err
}

// clip transforms the run's frames from first on.
func (r run) clip(options Options, first int) (npy.Array, error) {
	p, err := New(options, r.bold.DType, r.bold.Shape[1:], r.pixels)
	if err != nil {
		return npy.Array{}, err
	}
	var gsr *UnGSR
	if options.UnGSR {
		if gsr, err = r.fit(p, new(Fit)); err != nil {
			return npy.Array{}, err
		}
	}
	stored := slices.Collect(slices.Chunk(slices.Clone(r.bold.Data), len(r.bold.Data)/r.bold.Shape[0]))
	clip, worker := npy.Array{DType: p.DType, Shape: p.ClipShape(len(stored) - first)}, p.NewWorker()
	worker.StartClip()
	for t := first; t < len(stored) && p.NeedsWholeClip(); t++ {
		worker.Observe(worker.Shrink(stored[t], gsr, t), gsr, t)
	}
	for t := first; t < len(stored); t++ {
		frame, shrunk := slices.Repeat([]byte{0xff}, p.FrameBytes()), worker.Shrink(stored[t], gsr, t)
		if err := worker.Finish(frame, shrunk, gsr, t); err != nil {
			return clip, err
		}
		if len(shrunk) != p.ShrunkBytes() || p.Copies() && !slices.Equal(frame, shrunk) {
			return clip, errors.New("ShrunkBytes or Copies is wrong")
		}
		clip.Data = append(clip.Data, frame...)
	}
	return clip, nil
}

func total(values []float64) (sum float64) {
	for _, x := range values {
		sum += x
	}
	return sum
}

func meanStd(values []float64, ddof int) (mean, std float64) {
	mean = values[0] + total(fill(len(values), func(i int) float64 { return values[i] - values[0] }))/float64(len(values))
	for _, x := range values {
		std += (x - mean) * (x - mean)
	}
	return mean, math.Sqrt(std / float64(len(values)-ddof))
}

// signal returns the decoded frames, by the plain formulas in float64.
func (r run) signal(ungsr bool) [][]float64 {
	values := must(r.bold.Float64s())
	if r.bold.DType == npy.Uint8 {
		values = fill(len(values), func(i int) float64 { return (values[i]/255 - 0.5) / 0.2 })
	}
	frames, g := slices.Collect(slices.Chunk(values, r.bold.Shape[1])), r.regression
	for d := 0; ungsr && d < r.bold.Shape[1]; d++ {
		y := fill(len(frames), func(t int) float64 { return g.Std[d]*frames[t][d] + g.Mean[d] + g.Signal[t]*g.Beta[d] + g.Offset[d] })
		mean, std := meanStd(y, 0)
		for t := range frames {
			if frames[t][d] = 0; std >= float32Epsilon {
				frames[t][d] = (y[t] - mean) / std
			}
		}
	}
	return frames
}

// naive is clip in float64. It also returns the most by which normalising magnifies an error.
func (r run) naive(o Options, first int) (clip []float64, gain float64) {
	frames, gain := r.signal(o.UnGSR)[first:], 1.0
	var places []int
	for t := range frames {
		frames[t], places = r.naiveShrink(o, frames[t])
	}
	all := slices.Concat(frames...)
	for _, frame := range frames {
		if over := map[string][]float64{PerFrame: frame, PerClip: all}[o.Normalize]; over != nil {
			mean, std := meanStd(over, 1)
			frame, gain = fill(len(frame), func(i int) float64 { return (frame[i] - mean) / (std + 1e-6) }), max(gain, 1/(std+1e-6))
		}
		if o.Clamp > 0 {
			frame = fill(len(frame), func(i int) float64 { return min(max(frame[i], -o.Clamp), o.Clamp) })
		}
		if o.Image {
			height, width := max(o.PadHeight, r.pixels.Height), max(o.PadWidth, r.pixels.Width)
			image := make([]float64, height*width)
			for i, place := range places {
				y, x := place/r.pixels.Width+(height-r.pixels.Height)/2, place%r.pixels.Width+(width-r.pixels.Width)/2
				image[y*width+x] = frame[i]
			}
			frame = image
		}
		clip = append(clip, frame...)
	}
	return clip, gain
}

func (r run) naiveShrink(o Options, frame []float64) (kept []float64, places []int) {
	region, d := r.pixels.Pixels(), 0
	if !o.ROI.IsZero() {
		region = o.ROI.Pixels()
	}
	for place, inside := range r.pixels.Pixels() {
		if inside && region[place] {
			kept, places = append(kept, frame[d]), append(places, place)
		}
		if inside {
			d++
		}
	}
	if o.Atlas == nil {
		return kept, places
	}
	labels, parcels := must(o.Atlas.Int64s()), map[int64][]float64{}
	for i, place := range places {
		parcels[labels[place]] = append(parcels[labels[place]], kept[i])
	}
	delete(parcels, 0)
	order := slices.Sorted(maps.Keys(parcels))
	return fill(len(order), func(i int) float64 { mean, _ := meanStd(parcels[order[i]], 0); return mean }), nil
}

func checkClose(t *testing.T, got npy.Array, want []float64, tolerance float64) {
	t.Helper()
	values := must(got.Float64s())
	if len(values) != len(want) || len(values) != (npy.Header{Shape: got.Shape}).Items() {
		t.Fatalf("%d values of the shape %v, want %d", len(values), got.Shape, len(want))
	}
	for i := range want {
		if !(math.Abs(values[i]-want[i]) <= tolerance) {
			t.Fatalf("value %d is %v, want %v", i, values[i], want[i])
		}
	}
}
