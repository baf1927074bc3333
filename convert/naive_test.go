package convert

import (
	"maps"
	"math"
	"slices"

	"fmriprep-go/clips"
	"fmriprep-go/internal/npy"
	"fmriprep-go/internal/plan"
	"fmriprep-go/internal/transform"
)

// naive gives what the options should make of a world, one float64 at a time.
type naive struct {
	*world
	Options
}

func (n naive) starts(r *recording) (starts []int) {
	last := len(r.bold) - 1 - (n.Frames-1)*n.Step
	switch n.Mode {
	case plan.Random:
		return n.Window().Random(clips.NewRand(n.Seed, "random", r.key), len(r.bold), n.Oversample)
	case plan.Event:
		for _, onset := range r.onsets {
			if int(onset) <= last {
				starts = append(starts, int(onset))
			}
		}
	default:
		for start := 0; start <= last; start += n.Stride {
			starts = append(starts, start)
		}
	}
	return starts
}

func meanStd(values []float64, ddof int) (mean, std float64) {
	for _, x := range values {
		mean += x
	}
	mean /= float64(len(values))
	for _, x := range values {
		std += (x - mean) * (x - mean)
	}
	return mean, math.Sqrt(std / float64(len(values)-ddof))
}

func (n naive) outputDType() npy.DType {
	switch {
	case n.DType != "":
		return npy.DType(n.DType)
	case n.isV1() && (n.UnGSR || n.Parcellate != "" || n.Normalize != "" || n.Clamp > 0 || n.Layout == Image):
		return npy.Float32
	}
	return n.dtype()
}

func (n naive) value(r *recording, frame, column int) float64 {
	if !n.isV1() || n.outputDType() == npy.Uint8 {
		return r.bold[frame][column]
	}
	var series []float64
	for t := range r.bold {
		x := (r.bold[t][column]/255 - 0.5) / 0.2
		if m := r.misc; n.UnGSR {
			x = m["std"][column]*x + m["mean"][column] + m["global_signal"][t]*m["beta"][column] + m["offset"][column]
		}
		series = append(series, x)
	}
	switch mean, std := meanStd(series, 0); {
	case !n.UnGSR:
		return series[frame]
	case std < 0x1p-23:
		return 0
	default:
		return (series[frame] - mean) / std
	}
}

func (n naive) keeps(pixel int) bool { return n.inside[pixel] && (n.ROI == "" || n.roi[pixel]) }

// frame returns the kept pixels, or the parcels' means.
func (n naive) frame(r *recording, t int) (values []float64) {
	column, parcels := 0, map[float64][]float64{}
	for pixel, inside := range n.inside {
		if n.keeps(pixel) {
			x := n.value(r, t, column)
			values, parcels[n.atlas[pixel]] = append(values, x), append(parcels[n.atlas[pixel]], x)
		}
		if inside {
			column++
		}
	}
	if n.Parcellate == "" {
		return values
	}
	delete(parcels, 0)
	values = nil
	for _, label := range slices.Sorted(maps.Keys(parcels)) {
		mean, _ := meanStd(parcels[label], 0)
		values = append(values, mean)
	}
	return values
}

// mask returns the output's pixels. The only pad is 9x12, which leaves an odd pixel on both axes.
func (n naive) mask() []bool {
	rows, columns, margin := height, width, 0
	if n.Pad != "" {
		rows, columns, margin = 9, 12, 1
	}
	pixels := make([]bool, rows*columns)
	for pixel := range n.inside {
		pixels[(pixel/width+margin)*columns+pixel%width+margin] = n.keeps(pixel)
	}
	return pixels
}

func (n naive) signal(r *recording, start int) (values []float64) {
	var frames [][]float64
	for i := range n.Frames {
		frames = append(frames, n.frame(r, start+i*n.Step))
	}
	mean, std := meanStd(slices.Concat(frames...), 1)
	for _, frame := range frames {
		if n.Normalize == transform.PerFrame {
			mean, std = meanStd(frame, 1)
		}
		for i := range frame {
			if n.Normalize != "" {
				frame[i] = (frame[i] - mean) / (std + 1e-6)
			}
			if n.Clamp > 0 {
				frame[i] = min(max(frame[i], -n.Clamp), n.Clamp)
			}
		}
		for pixel, inside := range n.mask() {
			if n.Layout == Image && !inside {
				frame = slices.Insert(frame, pixel, 0)
			}
		}
		values = append(values, frame...)
	}
	return values
}

// signalName is the only array whose values are computed, and so inexact.
func (n naive) signalName() string {
	if n.Layout == Image {
		return "image"
	}
	return "bold"
}

func (n naive) arrays(r *recording, start int) map[string][]float64 {
	arrays := map[string][]float64{n.signalName(): n.signal(r, start)}
	if n.RunStats {
		arrays["mean"], arrays["std"] = r.misc["mean"], r.misc["std"]
	}
	for i := 0; n.isGeneric() && i < n.Frames; i++ {
		frame := start + i*n.Step
		arrays["video"], arrays["t"] = append(arrays["video"], r.video[6*frame:][:6]...), append(arrays["t"], r.times[frame]-r.times[start])
	}
	return arrays
}

// isBad reports whether a NaN would reach the output.
func (n naive) isBad(r *recording) bool {
	return slices.ContainsFunc(n.starts(r), func(start int) bool { return slices.ContainsFunc(n.signal(r, start), math.IsNaN) })
}
