package transform

import (
	"errors"
	"fmt"
	"slices"

	"fmriprep-go/internal/kernel"
	"fmriprep-go/internal/npy"
	"fmriprep-go/mask"
)

// planRegion marks the used columns. It leaves p.Mask as the source's.
func (p *Pipeline) planRegion() error {
	if p.options.ROI.IsZero() {
		return nil
	}
	region, err := p.Mask.And(p.options.ROI)
	if err != nil {
		return fmt.Errorf("--roi: %w", err)
	}
	if region.Count() == 0 {
		return errors.New("--roi shares no pixel with the dataset's mask")
	}
	p.used = atPixels(p.Mask, region.Pixels())
	if p.options.Atlas == nil {
		p.keep, p.kept = kernel.NewSelection(p.used), region.Count()
	}
	return nil
}

// atPixels returns the items of an image that lie inside the mask.
func atPixels[T any](m mask.Mask, image []T) []T {
	var items []T
	for i, inside := range m.Pixels() {
		if inside {
			items = append(items, image[i])
		}
	}
	return items
}

func (p *Pipeline) planParcels() error {
	if p.options.Atlas == nil {
		return nil
	}
	labels, err := p.columnLabels()
	if err != nil {
		return fmt.Errorf("--parcellate: %w", err)
	}
	used := make([]bool, p.width)
	for d, label := range labels {
		if used[d] = label != 0 && (p.used == nil || p.used[d]); used[d] {
			p.Parcels = append(p.Parcels, label)
		}
	}
	slices.Sort(p.Parcels)
	if p.Parcels = slices.Clone(slices.Compact(p.Parcels)); len(p.Parcels) == 0 {
		return errors.New("--parcellate: no kept pixel has a label other than 0")
	}
	groups := slices.Repeat([]int32{-1}, p.width)
	for d, label := range labels {
		if group, _ := slices.BinarySearch(p.Parcels, label); used[d] {
			groups[d] = int32(group)
		}
	}
	p.used, p.pool, p.shrunk, p.kept = used, kernel.NewPool(groups, len(p.Parcels)), npy.Float32, len(p.Parcels)
	return nil
}

func (p *Pipeline) columnLabels() ([]int64, error) {
	atlas := p.options.Atlas
	labels, err := atlas.Int64s()
	switch {
	case err != nil:
		return nil, err
	case slices.Equal(atlas.Shape, []int{p.width}):
		return labels, nil
	case slices.Equal(atlas.Shape, []int{p.Mask.Height, p.Mask.Width}):
		return atPixels(p.Mask, labels), nil
	}
	return nil, fmt.Errorf("the atlas has the shape %v, which fits neither the %dx%d mask nor its %d pixels", atlas.Shape, p.Mask.Height, p.Mask.Width, p.width)
}
