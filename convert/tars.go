package convert

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/field"
	"fmriprep-go/internal/manifest"
	"fmriprep-go/internal/npy"
	"fmriprep-go/internal/shard"
	"fmriprep-go/internal/transform"
	"fmriprep-go/mask"
)

// tarFeed is the feed of every dataset that comes as WebDataset tars.
type tarFeed struct {
	*Job
	transforms transform.Options
	pipelines  sync.Map // by pipelineKey
	preparers  preparerPool
	// warnOfUnsuited tells of wrong options before every stream has been read.
	warnOfUnsuited sync.Once
	// timeArray is the position of --time-array among a run's arrays, or -1.
	timeArray int

	sources map[*dataset.Run]*runSource // set by load
	cache   coefficientCache
}

func newTarFeed(ctx context.Context, j *Job) (*tarFeed, error) {
	signals := slices.DeleteFunc(slices.Clone(j.scanner.Arrays), func(name string) bool { return !dataset.IsBold(name) })
	if len(signals) > 1 && j.options.changeValues() {
		return nil, fmt.Errorf("transforms take one signal, and the arrays have %d (%s): run a job for each", len(signals), strings.Join(signals, ", "))
	}
	transforms, err := readTransforms(ctx, j.root, j.options.Transforms)
	f := &tarFeed{Job: j, transforms: transforms, timeArray: slices.Index(j.scanner.Arrays, j.options.TimeArray)}
	f.preparers = newPreparerPool(f)
	return f, err
}

type pipelineKey struct {
	frame string
	mask  mask.Mask
	bold  bool
}

// pipeline returns the steps for one array of a run. Only bold.npy is transformed.
func (f *tarFeed) pipeline(run *dataset.Run, position int) (*transform.Pipeline, error) {
	array := run.Arrays[position]
	key := pipelineKey{frame: fmt.Sprint(array.DType, array.Shape[1:]), bold: position == run.BoldIndex()}
	var options transform.Options
	if key.bold {
		key.mask, options = run.Mask, f.transforms
	}
	if known, found := f.pipelines.Load(key); found {
		return known.(*transform.Pipeline), nil
	}
	pipeline, err := transform.New(options, array.DType, array.Shape[1:], key.mask)
	if err != nil {
		return nil, fmt.Errorf("%s: %s: %s: %w", f.root.Inputs[run.Input], run.Key, array.Name, err)
	}
	known, _ := f.pipelines.LoadOrStore(key, pipeline)
	return known.(*transform.Pipeline), nil
}

func (f *tarFeed) runPipelines(run *dataset.Run) (pipelines []*transform.Pipeline, err error) {
	pipelines = make([]*transform.Pipeline, len(run.Arrays))
	for position := range pipelines {
		if pipelines[position], err = f.pipeline(run, position); err != nil {
			return nil, err
		}
	}
	if f.timeArray < 0 {
		return pipelines, nil
	}
	times := run.Arrays[f.timeArray]
	if times.FrameBytes() != times.DType.Size() {
		return nil, fmt.Errorf("--time-array must have one value for each frame, and %s has the shape %v", times.Name, times.Shape)
	}
	return pipelines, transform.CheckTimeType(times.DType)
}

func (f *tarFeed) shape(runs []*dataset.Run, frames int) (clipShape, error) {
	// The runs agree in their frames and masks, except that some may lack the mask.
	model := runs[max(slices.IndexFunc(runs, func(run *dataset.Run) bool { return !run.Mask.IsZero() }), 0)]
	var shape clipShape
	if _, err := f.runPipelines(runs[max(slices.IndexFunc(runs, func(run *dataset.Run) bool { return run.Mask.IsZero() }), 0)]); err != nil {
		return shape, err
	}
	pipelines, err := f.runPipelines(model)
	if err != nil {
		return shape, err
	}
	for position, pipeline := range pipelines {
		name := strings.TrimSuffix(model.Arrays[position].Name, ".npy")
		if dataset.IsBold(model.Arrays[position].Name) {
			shape.coded = append(shape.coded, position)
		}
		if position == model.BoldIndex() {
			shape.mask, shape.parcels = pipeline.Mask, pipeline.Parcels
			if f.transforms.Image {
				name = strings.TrimSuffix(name, "bold") + Image
			}
		}
		shape.arrays = append(shape.arrays, shard.Array{Name: name, DType: pipeline.DType, Shape: pipeline.ClipShape(frames)})
	}
	for position := range model.Stats {
		shape.arrays = append(shape.arrays, statArray(runs, position))
	}
	if f.timeArray >= 0 {
		times := model.Arrays[f.timeArray]
		shape.added = field.Fields{{Name: timeField, Value: transform.TimeValue(make([]byte, times.DType.Size()), times.DType)}}
	}
	return shape, nil
}

// statArray gives a stored statistic the one dtype that holds every run's values unchanged.
func statArray(runs []*dataset.Run, position int) shard.Array {
	first := runs[0].Stats[position]
	array := shard.Array{Name: first.Name, DType: first.DType, Shape: first.Shape}
	for _, run := range runs {
		switch dtype := run.Stats[position].DType; {
		case dtype == array.DType:
		case !dtype.IsFloat() || !array.DType.IsFloat():
			array.DType = npy.Float64
		case dtype.Size() > array.DType.Size():
			array.DType = dtype
		}
	}
	return array
}

func (*tarFeed) describe(*manifest.Manifest) {}
