package convert

import (
	"encoding/binary"
	"fmt"
	"math"

	"fmriprep-go/clips"
	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/field"
	"fmriprep-go/internal/kernel"
	"fmriprep-go/internal/npy"
	"fmriprep-go/internal/plan"
	"fmriprep-go/internal/shard"
	"fmriprep-go/internal/transform"
)

// stormReader is the clipReader of a stormFeed.
type stormReader struct {
	*stormFeed
	dtype          npy.DType
	values         int // in an output frame
	stored, shaped scratchSink
}

func (f *stormFeed) newReader(shape clipShape) clipReader { return f.newStormReader(shape) }

func (f *stormFeed) newStormReader(shape clipShape) *stormReader {
	return &stormReader{stormFeed: f, dtype: shape.arrays[0].DType, values: npy.Header{Shape: shape.arrays[0].Shape[1:]}.Items()}
}

func (*stormReader) annotate(fields field.Fields, _ plan.Clip) (field.Fields, error) {
	return fields, nil
}

func (r *stormReader) fill(sink shard.Sink, clip plan.Clip, array int) error {
	frames := clips.Starts{First: clip.Start, Stride: r.options.Step, Count: r.options.Frames}
	if array == 0 {
		return r.emitImages(sink, clip.Run, frames)
	}
	dst, err := sink.Next(8 * frames.Count)
	if err == nil {
		appendIntensities(dst[:0], clip.Run, frames)
	}
	return err
}

func appendIntensities(dst []byte, run *dataset.Run, frames clips.Starts) []byte {
	for i := range frames.Count {
		dst = binary.LittleEndian.AppendUint64(dst, math.Float64bits(run.Storm.Rows[frames.At(i)].Vmax))
	}
	return dst
}

func (r *stormReader) emitImages(sink shard.Sink, run *dataset.Run, frames clips.Starts) error {
	for i := range frames.Count {
		row := run.Storm.Rows[frames.At(i)]
		dst, err := sink.Next(r.values * r.dtype.Size())
		if err == nil {
			err = r.readImage(dst, row)
		}
		if err != nil {
			return err
		}
		if !transform.Finite(dst, r.dtype) {
			fault := r.root.Fault(&dataset.Run{Key: run.Key, Input: row.Input}, fmt.Sprintf("row %d: %v", row.Row, transform.ErrOverflow))
			return r.refuse(fault)
		}
	}
	return nil
}

// readImage works in dst alone where the frame keeps its size.
func (r *stormReader) readImage(dst []byte, row dataset.StormRow) error {
	unit := r.bandOf(row)
	b, shaped := r.bands[unit], dst
	if r.dtype != npy.Float32 {
		shaped, _ = r.shaped.Next(4 * r.values)
	}
	stored := shaped
	if len(stored) != b.matrix.FrameBytes() || len(r.options.Channels) > 0 {
		stored, _ = r.stored.Next(b.matrix.FrameBytes())
	}
	if err := readAt(r.plain[unit], stored, b.rowOffset(row.Row)); err != nil {
		return err
	}
	r.shaper.Apply(kernel.View[float32](shaped), kernel.View[float32](stored))
	if r.dtype != npy.Float32 {
		kernel.ToHalf(kernel.View[uint16](dst), kernel.View[float32](shaped))
	}
	return nil
}
