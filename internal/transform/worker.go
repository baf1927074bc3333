package transform

import (
	"errors"
	"math"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/kernel"
	"fmriprep-go/internal/npy"
)

// The faults of a frame.
var (
	ErrNonFinite = errors.New("it has a non-finite value (NaN or infinity)")
	ErrOverflow  = errors.New("it has a value too large for the output's dtype, which would become non-finite")
)

// Worker runs a pipeline on one goroutine, with its own buffers.
type Worker struct {
	*Pipeline
	values []float32
	small  []byte // a shrunk frame
	packed []byte // an output frame before it is spread into an image
	clip   moments
}

// NewWorker returns a worker for the pipeline.
func (p *Pipeline) NewWorker() *Worker {
	w := &Worker{Pipeline: p}
	if p.options.Changes() {
		w.values, w.small, w.packed = make([]float32, p.width), make([]byte, p.ShrunkBytes()), make([]byte, p.kept*p.DType.Size())
	}
	return w
}

// Shrink returns frame t of a run without the pixels that the output lacks, or
// pooled into parcels. The result is valid until the next call.
func (w *Worker) Shrink(stored []byte, gsr *UnGSR, t int) []byte {
	switch {
	case w.pool != nil:
		w.pool.Means(kernel.View[float32](w.small), decode(w.values, stored, w.source, gsr, t))
	case w.keep != nil:
		w.keep.Compress(w.small, stored, w.source.Size())
	default:
		return stored
	}
	return w.small
}

// decode returns a frame as float32: in dst, unless it is float32 already.
func decode(dst []float32, frame []byte, dtype npy.DType, gsr *UnGSR, t int) []float32 {
	switch {
	case dtype == npy.Float32:
		return kernel.View[float32](frame)
	case dtype == npy.Float16:
		kernel.FromHalf(dst, kernel.View[uint16](frame))
	case dtype == npy.Uint8 && gsr != nil:
		gsr.apply(dst, frame, t)
	case dtype == npy.Uint8:
		kernel.Dequantize(dst, frame, dataset.CodeZero, dataset.CodesPerUnit)
	default:
		wide, _ := npy.Array{DType: dtype, Shape: []int{len(dst)}, Data: frame}.Float64s() // New has refused complex numbers
		for i, x := range wide {
			dst[i] = float32(x)
		}
	}
	return dst
}

// StartClip forgets the frames that Observe has seen.
func (w *Worker) StartClip() { w.clip = moments{} }

// Observe adds a shrunk frame to the mean and std of its clip.
func (w *Worker) Observe(shrunk []byte, gsr *UnGSR, t int) {
	w.clip.add(decode(w.values[:w.kept], shrunk, w.shrunk, gsr, t))
}

// CheckFinite returns an error if any of these shrunk frames has a non-finite value.
func (p *Pipeline) CheckFinite(shrunk []byte) error {
	if p.CanBeNonFinite() && !Finite(shrunk, p.shrunk) {
		return ErrNonFinite
	}
	return nil
}

// Finish writes the output frame of a shrunk one to dst.
func (w *Worker) Finish(dst, shrunk []byte, gsr *UnGSR, t int) error {
	if err := w.CheckFinite(shrunk); err != nil {
		return err
	}
	packed := dst
	if w.spread != nil {
		packed = w.packed
	}
	switch {
	case !w.keepsValues():
		w.compute(packed, shrunk, gsr, t)
		if w.CanBeNonFinite() && !Finite(packed, w.DType) {
			return ErrOverflow
		}
	case w.spread != nil:
		packed = shrunk
	default:
		copy(dst, shrunk)
	}
	if w.spread != nil {
		w.spread.Expand(dst, packed, w.DType.Size())
	}
	return nil
}

func (w *Worker) compute(dst, shrunk []byte, gsr *UnGSR, t int) {
	adjusts := w.options.Normalize != "" || w.options.Clamp > 0
	if w.DType == npy.Float16 && w.shrunk == npy.Uint8 && !adjusts && gsr != nil && len(gsr.fixes) == 0 {
		kernel.AffineHalf(kernel.View[uint16](dst), shrunk, gsr.a, gsr.m, gsr.b, gsr.g[t])
		return
	}
	room := w.values[:w.kept]
	if w.DType == npy.Float32 {
		room = kernel.View[float32](dst)
	}
	values := decode(room, shrunk, w.shrunk, gsr, t)
	if adjusts {
		mean, scale := w.standardization(values)
		kernel.Standardize(room, values, mean, scale, w.limit())
		values = room
	}
	if w.DType == npy.Float16 {
		kernel.ToHalf(kernel.View[uint16](dst), values)
	}
}

func (w *Worker) standardization(frame []float32) (mean, scale float32) {
	switch w.options.Normalize {
	case PerClip:
		return w.clip.standardization()
	case PerFrame:
		var m moments
		m.add(frame)
		return m.standardization()
	}
	return 0, 1
}

// moments sums around the first value, so that a large mean costs no precision.
type moments struct {
	center       float32
	count        float64
	sum, squares float64
}

func (m *moments) add(values []float32) {
	if m.count == 0 {
		m.center = values[0]
	}
	sum, squares := kernel.Sums(values, m.center)
	m.count, m.sum, m.squares = m.count+float64(len(values)), m.sum+sum, m.squares+squares
}

func (m *moments) standardization() (mean, scale float32) {
	shift := m.sum / m.count
	variance := max(m.squares-float64(shift*m.sum), 0) / (m.count - 1)
	return float32(float64(m.center) + shift), float32(1 / (math.Sqrt(variance) + 1e-6))
}

// Finite reports whether data holds no NaN or infinity.
func Finite(data []byte, dtype npy.DType) bool {
	switch dtype {
	case npy.Float16:
		return kernel.Finite16(kernel.View[uint16](data))
	case npy.Float32, npy.Complex64:
		return kernel.Finite32(kernel.View[float32](data))
	case npy.Float64, npy.Complex128:
		return kernel.Finite64(kernel.View[float64](data))
	}
	return true
}
