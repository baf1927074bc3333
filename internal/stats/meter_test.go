package stats

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/kernel"
	"fmriprep-go/internal/npy"
	"fmriprep-go/internal/series"
	"fmriprep-go/mask"
)

// stored is an array of shape (frames, width), in C or Fortran order.
type stored struct {
	layout  series.Layout
	frames  int
	data    []byte
	fortran bool
}

func store(array npy.Array, fortran bool) stored {
	frames, width := array.Shape[0], array.Shape[1]
	run := dataset.Run{
		Mask:   mask.New(1, width, slices.Repeat([]bool{true}, width)),
		Arrays: []dataset.Array{{Name: dataset.Bold, DType: array.DType, Shape: array.Shape}},
	}
	s := stored{series.OfRun(&run), frames, slices.Clone(array.Data), fortran}
	if fortran {
		kernel.Transpose(s.data, frames, array.Data, width, frames, width, array.DType.Size())
	}
	return s
}

func (s *stored) measure(m *meter, p *pile) summary {
	m.begin(&s.layout, p, s.frames, func() string { return "" })
	measure, size := m.measureRows, s.layout.FrameBytes
	if s.fortran {
		measure, size = m.measureColumns, s.frames*s.layout.DType.Size()
	}
	_ = measure(func(first, count int) ([]byte, error) { return s.data[first*size:][:count*size], nil })
	return m.end()[0]
}

// naiveSummary measures rows of values by the definitions.
func naiveSummary(values []float64, width int) (s summary) {
	finite := slices.DeleteFunc(slices.Clone(values), func(x float64) bool { return !kernel.IsFinite(x) })
	s.Values.Count, s.NonFinite = int64(len(finite)), int64(len(values)-len(finite))
	if len(finite) == 0 {
		return s
	}
	s.Values.Min, s.Values.Max = slices.Min(finite), slices.Max(finite)
	for _, x := range finite {
		s.Values.Mean += x
	}
	s.Values.Mean /= float64(len(finite))
	for _, x := range finite {
		s.Values.Scatter += (x - s.Values.Mean) * (x - s.Values.Mean)
	}
	moves := map[int]bool{}
	for i := width; i < len(values); i++ {
		if step := math.Abs(values[i] - values[i-width]); kernel.IsFinite(step) {
			s.Moved, s.Steps = s.Moved+step, s.Steps+1
			if step > 0 {
				moves[i%width] = true
			}
		}
	}
	if len(values) > width {
		s.Constant = int64(width - len(moves))
	}
	return s
}

func randomArray(t *rapid.T) npy.Array {
	dtype := rapid.SampledFrom([]npy.DType{npy.Uint8, npy.Float16, npy.Float32, npy.Float64, npy.Int16, npy.Int64}).Draw(t, "dtype")
	frames, width := rapid.IntRange(1, 70).Draw(t, "frames"), rapid.IntRange(1, 1200).Draw(t, "width")
	holes := dtype.IsFloat() && rapid.Bool().Draw(t, "holes")
	offset := 0.0
	if dtype.Size() >= 4 {
		offset = rapid.SampledFrom([]float64{0, 1e7}).Draw(t, "offset")
	}
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	values := make([]float64, frames*width)
	for i := range values {
		switch values[i] = offset + 256*random.Float64(); {
		case i%width%29 == 3:
			values[i] = offset + 7
		case holes && random.IntN(500) == 0:
			values[i] = []float64{math.NaN(), math.Inf(1), math.Inf(-1)}[random.IntN(3)]
		}
	}
	return npy.FromFloat64s(dtype, []int{frames, width}, values)
}

func TestMeterAgreesWithTheDefinitions(t *testing.T) {
	m := meter{clipQuota: 1} // reused, as by a worker
	rapid.Check(t, func(t *rapid.T) {
		array := randomArray(t)
		s, width := store(array, rapid.Bool().Draw(t, "fortran")), array.Shape[1]
		values, _ := array.Float64s()
		p := newPile(&s.layout)
		got, want := s.measure(&m, p), naiveSummary(values, width)
		near := func(name string, got, want, tolerance float64) {
			if !(math.Abs(got-want) <= tolerance*(1+math.Abs(want))) {
				t.Fatalf("%s is %v, want %v", name, got, want)
			}
		}
		exact := func(s summary) [6]float64 {
			return [6]float64{float64(s.Values.Count), float64(s.NonFinite), float64(s.Steps), float64(s.Constant), s.Values.Min, s.Values.Max}
		}
		if want.Values.Count > 0 && exact(got) != exact(want) {
			t.Fatalf("got %+v, want %+v", got, want)
		}
		near("mean", got.Values.Mean, want.Values.Mean, 1e-11)
		near("scatter", got.Values.Scatter, want.Values.Scatter, 1e-8)
		near("moved", got.Moved, want.Moved, 1e-5)

		var last []float64
		for i := width - 1; i < len(values); i += width {
			last = append(last, values[i])
		}
		if column := naiveSummary(last, 1).Values; column.Count > 0 {
			mean, _ := p.Planes[0].maps(&s.layout)
			near("the last pixel's mean", float64(mean[width-1]), s.layout.Decode(column.Mean), 1e-6)
		}
		for i, frame := range p.Clips[0].Times {
			if want := values[frame*width+width-1]; kernel.IsFinite(want) {
				near("the kept clip", float64(p.Clips[0].Planes[0][i*width+width-1]), want, 1e-6)
			}
		}
	})
}

func TestHistogramOfCodesAndOfFloats(t *testing.T) {
	const frames, width = 256, 1024
	values := make([]float64, frames*width)
	for i := range values {
		values[i] = float64(i / width) // every code is as common as any other
	}
	for _, dtype := range []npy.DType{npy.Uint8, npy.Float32} {
		s := store(npy.FromFloat64s(dtype, []int{frames, width}, values), false)
		p := newPile(&s.layout)
		found := s.measure(&meter{}, p)
		for bin, share := range p.Planes[0].histogram(&s.layout, found.Values).Shares {
			if math.Abs(share*histogramBins-1) > 0.3 || dtype == npy.Uint8 && math.Abs(share*histogramBins-1) > 1e-9 {
				t.Errorf("%s: bin %d has the share %v", dtype, bin, share)
			}
		}
		if dtype == npy.Uint8 && found.Saturated != 2*width {
			t.Errorf("%d values are saturated", found.Saturated)
		}
	}
}

func BenchmarkMeter(b *testing.B) {
	for name, c := range map[string]struct {
		dtype         npy.DType
		frames, width int
		fortran       bool
	}{"v1": {npy.Uint8, 64, 29859, false}, "v2": {npy.Float16, 400, 4000, true}, "clip": {npy.Float16, 16, 29859, false}} {
		b.Run(name, func(b *testing.B) {
			values := make([]float64, c.frames*c.width)
			for i := range values {
				values[i] = 256 * rand.Float64()
			}
			s, m := store(npy.FromFloat64s(c.dtype, []int{c.frames, c.width}, values), c.fortran), &meter{}
			p := newPile(&s.layout)
			b.SetBytes(int64(len(s.data)))
			for b.Loop() {
				s.measure(m, p)
			}
		})
	}
}
