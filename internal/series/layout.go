// Package series is what stats and preview share: how the bytes of a signal
// become values and pictures, and where the clips and storms of an output lie.
package series

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/kernel"
	"fmriprep-go/internal/manifest"
	"fmriprep-go/internal/npy"
	"fmriprep-go/internal/tcir"
	"fmriprep-go/internal/transform"
	"fmriprep-go/mask"
)

// Layout says how to read the frames of a signal.
type Layout struct {
	// DType is never complex: the two parts of such an item count as two values.
	DType npy.DType
	// Scale and Offset decode it: x = stored*Scale + Offset.
	Scale, Offset float64
	// FrameBytes is the size of a stored frame, and Width the number of its values that count, in each channel.
	FrameBytes, Width int
	// Channels names the interleaved float32 channels of a storm. Other signals have none.
	Channels []string
	// Mask says where the values lie in a picture. It is zero if that is unknown.
	Mask mask.Mask
	// Columns is "pixels", "parcels" or "columns".
	Columns string
	// Coded says that the values are uint8 codes of a signal, which saturate.
	Coded bool

	inside *kernel.Selection // set where frames also hold the pixels outside the mask
}

// OfRun returns the layout of a run's first array.
func OfRun(run *dataset.Run) Layout {
	array := run.Arrays[0]
	if run.Storm != nil {
		return newLayout(array.DType, array.Shape[1:], tcir.Channels[:], mask.Mask{})
	}
	if !dataset.IsBold(array.Name) {
		return newLayout(array.DType, array.Shape[1:], nil, mask.Mask{})
	}
	l := newLayout(array.DType, array.Shape[1:], nil, run.Mask)
	l.decodeBy(transform.Decoding(array.DType))
	return l
}

// OfOutput returns the layout of the signal in the output in the folder out.
func OfOutput(out string, m *manifest.Manifest) (Layout, error) {
	pixels, err := readMask(out, m)
	if err != nil {
		return Layout{}, err
	}
	name := m.ArrayNames()[0]
	array := m.Arrays[name]
	if len(array.Shape) == 0 || slices.Min(append([]int{1}, array.Shape[1:]...)) < 1 ||
		len(m.Channels) > 0 && (array.DType != npy.Float32 && array.DType != npy.Float16 || len(array.Shape) != 4 || array.Shape[3] != len(m.Channels)) {
		return Layout{}, fmt.Errorf("%s: %s is %s %v, which is no signal", out, name, array.DType, array.Shape)
	}
	var l Layout
	switch frame := array.Shape[1:]; {
	case len(m.Parcels) > 0:
		l = newLayout(array.DType, frame, nil, mask.Mask{})
		l.Columns = "parcels"
	case strings.HasSuffix(name, "image") && len(frame) == 3 && slices.Equal(array.Shape, []int{1, frame[0], pixels.Height, pixels.Width}) && array.DType.Size() <= 8 && array.DType != npy.Complex64:
		l = newLayout(array.DType, frame[1:], nil, mask.Mask{})
		l.Mask, l.Width, l.inside = pixels, pixels.Count(), kernel.NewSelection(pixels.Pixels())
	default:
		l = newLayout(array.DType, frame, m.Channels, pixels)
	}
	l.decodeBy(array.Scale, array.Offset)
	return l, nil
}

func readMask(out string, m *manifest.Manifest) (pixels mask.Mask, err error) {
	if m.Mask == "" {
		return pixels, nil
	}
	file := dataset.File{Name: filepath.Join(out, manifest.MaskName)}
	if file.Data, err = os.ReadFile(file.Name); err != nil {
		return pixels, err
	}
	return file.Parse(mask.Parse)
}

func newLayout(dtype npy.DType, frame []int, channels []string, pixels mask.Mask) Layout {
	l := Layout{DType: dtype, Scale: 1, FrameBytes: npy.Header{Shape: frame}.Items() * dtype.Size(), Channels: channels, Columns: "columns"}
	switch dtype {
	case npy.Complex64:
		l.DType = npy.Float32
	case npy.Complex128:
		l.DType = npy.Float64
	}
	l.Width = l.FrameBytes / l.DType.Size() / l.Planes()
	switch {
	case l.Width == 0:
	case pixels.Count() == l.Width:
		l.Mask, l.Columns = pixels, "pixels"
	case len(frame) >= 2 && frame[0]*frame[1] == l.Width && l.Width <= mask.MaxPixels:
		l.Mask, l.Columns = mask.New(frame[0], frame[1], slices.Repeat([]bool{true}, l.Width)), "pixels"
	}
	return l
}

func (l *Layout) decodeBy(scale, offset float64) {
	if scale > 0 && (scale != 1 || offset != 0) {
		l.Scale, l.Offset, l.Coded = scale, offset, l.DType == npy.Uint8
	}
}

// Decode returns the value that a stored one stands for.
func (l *Layout) Decode(stored float64) float64 { return float64(stored*l.Scale) + l.Offset }

// FramesIn returns the length of a clip whose signal is this array of an output of clips.
func (l *Layout) FramesIn(signal manifest.Array) int {
	return npy.Header{Shape: signal.Shape}.Items() * signal.DType.Size() / l.FrameBytes
}

// Planes returns the number of channels: 1 for a signal that has none.
func (l *Layout) Planes() int { return max(len(l.Channels), 1) }

// Plane returns, for each of some whole frames, the Width stored values of a
// channel. The result is frames itself, or lies in the buffer, which it may grow.
func (l *Layout) Plane(buffer *[]byte, frames []byte, channel int) []byte {
	if l.inside == nil && len(l.Channels) == 0 {
		return frames
	}
	item, count := l.DType.Size(), len(frames)/l.FrameBytes
	*buffer = slices.Grow((*buffer)[:0], count*l.Width*item)[:count*l.Width*item]
	switch {
	case l.inside != nil:
		for t := range count {
			l.inside.Compress((*buffer)[t*l.Width*item:][:l.Width*item], frames[t*l.FrameBytes:][:l.FrameBytes], item)
		}
	case item == 2:
		takeEvery(kernel.View[uint16](*buffer), kernel.View[uint16](frames)[channel:], len(l.Channels))
	default:
		takeEvery(kernel.View[uint32](*buffer), kernel.View[uint32](frames)[channel:], len(l.Channels))
	}
	return *buffer
}

func takeEvery[T any](dst, src []T, step int) {
	for i := range dst {
		dst[i] = src[i*step]
	}
}

// FitsFloat32 reports whether Widen is exact.
func (l *Layout) FitsFloat32() bool { return l.DType.Size() <= 2 || l.DType == npy.Float32 }

// Widen converts stored values, without decoding them.
func (l *Layout) Widen(dst []float32, stored []byte) {
	switch l.DType {
	case npy.Uint8:
		kernel.Dequantize(dst, stored, 0, 1)
	case npy.Float16:
		kernel.FromHalf(dst, kernel.View[uint16](stored))
	case npy.Float32:
		copy(kernel.Bytes(dst), stored)
	default:
		for i, x := range l.Float64s(stored) {
			dst[i] = float32(x)
		}
	}
}

// Float64s converts stored values, without decoding them.
func (l *Layout) Float64s(stored []byte) []float64 {
	values, _ := npy.Array{DType: l.DType, Data: stored}.Float64s() // only complex types fail
	return values
}
