// Package transform turns stored frames into output frames: un-GSR, region,
// parcels, normalisation, clamp, layout and dtype, in that order. It does no I/O.
//
// A frame goes through two halves. Shrink drops or pools pixels, and its result
// can be staged. Finish does the rest, and may depend on the whole clip.
package transform

import (
	"errors"
	"fmt"
	"math"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/kernel"
	"fmriprep-go/internal/npy"
	"fmriprep-go/mask"
)

// What Normalize takes its mean and std over.
const (
	PerFrame = "frame"
	PerClip  = "clip"
)

// Options choose the steps. The zero Options copies frames unchanged.
type Options struct {
	UnGSR bool
	ROI   mask.Mask
	// Atlas labels each pixel of the flat map, or each column; 0 is no parcel.
	Atlas     *npy.Array
	Normalize string
	Clamp     float64
	Image     bool
	// PadHeight and PadWidth, unless 0, are the size of the output's mask.
	PadHeight, PadWidth int
	// DType is the output's; "" chooses it. KeepDType insists on the source's.
	DType     npy.DType
	KeepDType bool
}

// Pipeline is the steps for frames of one dtype, shape and mask. It never changes.
type Pipeline struct {
	// DType is the output's.
	DType npy.DType
	// Mask says where the output's pixels lie, or those that its parcels pool. It may be zero.
	Mask mask.Mask
	// Parcels are the labels of the output's columns, if it is parcellated.
	Parcels []int64

	options Options
	source  npy.DType
	shape   []int // of a stored frame
	width   int   // items in a stored frame
	used    []bool
	keep    *kernel.Selection
	pool    *kernel.Pool
	shrunk  npy.DType
	kept    int // items in a shrunk frame
	spread  *kernel.Selection
}

// New returns the pipeline for frames of this dtype and shape, whose items lie
// at the pixels of a mask. The mask may be zero if no step needs it.
func New(options Options, source npy.DType, shape []int, pixels mask.Mask) (*Pipeline, error) {
	width := npy.Header{Shape: shape}.Items()
	p := &Pipeline{options: options, source: source, shape: shape, width: width, shrunk: source, kept: width, Mask: pixels}
	if options.Changes() && (len(shape) != 1 || source == npy.Complex64 || source == npy.Complex128) {
		return nil, fmt.Errorf("transforms need real frames with one axis, and these are %s of the shape %v", source, shape)
	}
	for _, step := range []func() error{p.checkMask, p.planRegion, p.planParcels, p.planLayout, p.planDType} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	if options.Normalize != "" && p.kept < 2 {
		return nil, errors.New("--normalize needs at least two pixels or parcels")
	}
	return p, nil
}

// Changes reports whether the options ask for anything but a copy.
func (o Options) Changes() bool {
	return o.computes() || !o.ROI.IsZero() || o.Image || o.PadHeight > 0 || o.DType != ""
}

func (o Options) computes() bool {
	return o.UnGSR || o.Atlas != nil || o.Normalize != "" || o.Clamp > 0
}

func (p *Pipeline) checkMask() error {
	var needs string
	switch o := p.options; {
	case !p.Mask.IsZero():
	case !o.ROI.IsZero():
		needs = "--roi"
	case o.Atlas != nil && len(o.Atlas.Shape) != 1:
		needs = "--parcellate"
	case o.Image:
		needs = "--layout image"
	case o.PadHeight > 0:
		needs = "--pad"
	}
	if needs != "" {
		return fmt.Errorf("%s needs the dataset's mask, and neither the run nor its root has one: pass --mask", needs)
	}
	return nil
}

func (p *Pipeline) planLayout() (err error) {
	if p.options.Image && p.Pools() {
		return errors.New("--layout image cannot be combined with --parcellate: parcels are not pixels")
	}
	if !p.options.ROI.IsZero() {
		p.Mask, _ = p.Mask.And(p.options.ROI) // planRegion has checked the shapes
	}
	if p.options.PadHeight > 0 {
		if p.Mask, err = p.Mask.Pad(p.options.PadHeight, p.options.PadWidth); err != nil {
			return fmt.Errorf("--pad: %w", err)
		}
	}
	if p.options.Image {
		p.spread = kernel.NewSelection(p.Mask.Pixels())
	}
	return nil
}

func (p *Pipeline) planDType() error {
	o := p.options
	half, single := p.source == npy.Float16, p.source == npy.Float32
	needsFloat := !half && !single && (o.computes() || o.Image && p.source == npy.Uint8)
	switch {
	case needsFloat && o.KeepDType:
		return fmt.Errorf("--dtype source: these options compute values or fill in zeros, which cannot be stored as %s; choose float16 or float32", p.source)
	case o.DType != "":
		p.DType = o.DType
	case needsFloat:
		p.DType = npy.Float32
	default:
		p.DType = p.source
	}
	return nil
}

// ClipShape returns the shape of an output clip.
func (p *Pipeline) ClipShape(frames int) []int {
	switch {
	case p.spread != nil:
		return []int{1, frames, p.Mask.Height, p.Mask.Width}
	case p.Shrinks():
		return []int{frames, p.kept}
	}
	return append([]int{frames}, p.shape...)
}

// ShrunkBytes returns the size of a frame after Shrink.
func (p *Pipeline) ShrunkBytes() int { return p.kept * p.shrunk.Size() }

// FrameBytes returns the size of an output frame.
func (p *Pipeline) FrameBytes() int {
	return npy.Header{Shape: p.ClipShape(1)}.Items() * p.DType.Size()
}

// Shrinks reports whether Shrink does anything.
func (p *Pipeline) Shrinks() bool { return p.keep != nil || p.pool != nil }

// Pools reports whether Shrink parcellates, and so uses up the un-GSR coefficients.
func (p *Pipeline) Pools() bool { return p.pool != nil }

// keepsValues reports whether Finish changes no value, though it may move them.
func (p *Pipeline) keepsValues() bool {
	o := p.options
	return p.DType == p.shrunk && (!o.UnGSR || p.Pools()) && o.Normalize == "" && o.Clamp == 0
}

// Copies reports whether a shrunk frame is already an output frame.
func (p *Pipeline) Copies() bool { return p.keepsValues() && p.spread == nil }

// NeedsWholeClip reports whether Worker.Observe must see a clip before Finish does.
func (p *Pipeline) NeedsWholeClip() bool { return p.options.Normalize == PerClip }

// CanBeNonFinite reports whether a value can be NaN or infinite, as stored or once it is in the output's dtype.
func (p *Pipeline) CanBeNonFinite() bool {
	return p.source.IsFloat() || p.source == npy.Complex64 || p.source == npy.Complex128 || p.DType == npy.Float16 && p.source.Size() > 1
}

func (p *Pipeline) limit() float32 {
	if p.options.Clamp > 0 {
		return float32(p.options.Clamp)
	}
	return float32(math.Inf(1))
}

// Decoding returns the scale and offset that turn stored values of bold.npy
// into signal: x = stored*scale + offset.
func Decoding(dtype npy.DType) (scale, offset float64) {
	if dtype == npy.Uint8 {
		return 1.0 / dataset.CodesPerUnit, -dataset.CodeZero / dataset.CodesPerUnit
	}
	return 1, 0
}
