package convert

import (
	"context"
	"slices"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/job"
	"fmriprep-go/internal/npy"
	"fmriprep-go/internal/transform"
)

// preparedInput is the receipt of an input's prepare.
type preparedInput struct {
	// Bytes is the size of its work file.
	Bytes  int64
	Runs   []preparedRun
	Faults []dataset.Fault
}

// preparedRun says where everything that a run's clips need lies.
type preparedRun struct {
	// Position is the run's in its catalog.
	Position int
	Arrays   []placement
	UnGSR    extent
	Stats    []extent
}

// extent is a range of a work file.
type extent struct {
	Offset int64
	Size   int
}

// isStaged reports whether the frames of an array are copied into the work file.
func isStaged(array dataset.Array, pipeline *transform.Pipeline, vanishes bool) bool {
	return vanishes || !array.IsPlain() || pipeline.Pools()
}

// needsPreparing reports whether a local input has a unit in the prepare stage.
func (f *tarFeed) needsPreparing(input int) bool {
	o := f.options
	if o.UnGSR || o.RunStats || o.Parcellate != "" || o.OnError == Skip {
		return true
	}
	return slices.ContainsFunc(f.catalogs[input].Runs, func(run dataset.Run) bool {
		return slices.ContainsFunc(run.Arrays, func(array dataset.Array) bool { return !array.IsPlain() })
	})
}

func (f *tarFeed) hasUnit(input int) bool {
	return f.root.Inputs[input].IsStream() || f.needsPreparing(input)
}

func (f *tarFeed) receipt(store *job.Store, input int) (receipt preparedInput, done bool) {
	done = store != nil && store.Receipt(prepareStage, input, &receipt) && store.HasWork(workName(input), receipt.Bytes)
	return receipt, done
}

func (f *tarFeed) work(store *job.Store) (units int, bytes int64) {
	inputs := f.inputs(job.Share{}, f.hasUnit)
	for _, input := range inputs {
		if _, done := f.receipt(store, input); done || f.prepared {
			continue
		}
		for i := range f.catalogs[input].Runs {
			bytes += f.stagedBytes(&f.catalogs[input].Runs[i], f.root.Inputs[input].IsStream())
		}
	}
	return len(inputs), bytes
}

// stagedBytes estimates what a run takes in the work file.
func (f *tarFeed) stagedBytes(run *dataset.Run, vanishes bool) int64 {
	pipelines, _ := f.runPipelines(run) // a run that has none is not staged
	return f.taskBytes(runTask{run: run, pipelines: pipelines, starts: f.selector.Starts(run)}, vanishes)
}

// taskBytes is the most that a run takes in the work file.
func (f *tarFeed) taskBytes(task runTask, vanishes bool) (bytes int64) {
	if len(task.starts) == 0 {
		return 0
	}
	for position, pipeline := range task.pipelines {
		array, fits := task.run.Arrays[position], f.options.UnGSR && position == task.run.BoldIndex()
		if fits && !array.IsPlain() && !pipeline.Shrinks() {
			bytes += array.DataSize()
		} else if isStaged(array, pipeline, vanishes) {
			bytes += int64(f.options.Window().Cover(task.starts).Frames()) * int64(pipeline.ShrunkBytes())
		}
		if fits && !pipeline.Pools() {
			bytes += int64(pipeline.UnGSRBytes(task.run.Frames) + pipeline.MostFixBytes())
		}
	}
	for _, stat := range task.run.Stats {
		bytes += npy.Header{DType: stat.DType, Shape: stat.Shape}.DataSize()
	}
	return bytes
}

func (f *tarFeed) prepare(ctx context.Context, store *job.Store) error {
	missing := f.inputs(store.Share, func(input int) bool {
		if f.root.Inputs[input].IsStream() || !f.needsPreparing(input) {
			return false
		}
		_, done := f.receipt(store, input)
		return !done
	})
	defer f.preparers.rest()
	return f.eachInput(ctx, prepareStage, missing, func(ctx context.Context, input int) error {
		contents, err := f.root.Inputs[input].Open()
		if err != nil {
			return err
		}
		defer contents.Close()
		receipt, err := f.prepareInput(ctx, store, spool{input: input, contents: contents, catalog: f.catalogs[input]})
		if err != nil {
			return err
		}
		return f.tolerate(receipt.Faults)
	})
}

func (f *tarFeed) keep(ctx context.Context, store *job.Store, s spool) ([]dataset.Fault, error) {
	receipt, err := f.prepareInput(ctx, store, s)
	return receipt.Faults, err
}

func (f *tarFeed) kept(store *job.Store, input int) bool {
	_, done := f.receipt(store, input)
	return done
}

// keepsSpool reports whether so much of a stream is needed, as it is, that copying would gain little.
func (f *tarFeed) keepsSpool(s spool) bool {
	var needed int64
	for i := range s.catalog.Runs {
		run := &s.catalog.Runs[i]
		if slices.ContainsFunc(run.Arrays, func(array dataset.Array) bool { return !array.IsPlain() }) {
			return false
		}
		needed += f.stagedBytes(run, true)
	}
	return needed >= s.contents.Size()/5*4
}
