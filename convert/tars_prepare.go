package convert

import (
	"context"
	"errors"
	"slices"

	"github.com/google/renameio/v2"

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
func (f *tarFeed) stagedBytes(run *dataset.Run, vanishes bool) (bytes int64) {
	starts := f.selector.Starts(run)
	pipelines, err := f.runPipelines(run)
	if err != nil || len(starts) == 0 {
		return 0
	}
	for position, pipeline := range pipelines {
		if isStaged(run.Arrays[position], pipeline, vanishes) {
			bytes += int64(f.options.Window().Cover(starts).Frames()) * int64(pipeline.ShrunkBytes())
		}
		if f.options.UnGSR && position == run.BoldIndex() && !pipeline.Pools() {
			bytes += int64(pipeline.UnGSRBytes(run.Frames))
		}
	}
	for _, stat := range run.Stats {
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
	defer clear(f.preparers)
	return f.eachInput(ctx, prepareStage, missing, func(ctx context.Context, worker, input int) error {
		contents, err := f.root.Inputs[input].Open()
		if err != nil {
			return err
		}
		defer contents.Close()
		receipt, err := f.prepareInput(ctx, store, worker, spool{input: input, contents: contents, catalog: f.catalogs[input]})
		if err != nil {
			return err
		}
		return f.tolerate(receipt.Faults)
	})
}

func (f *tarFeed) keep(ctx context.Context, store *job.Store, worker int, s spool) (int64, []dataset.Fault, error) {
	receipt, err := f.prepareInput(ctx, store, worker, s)
	return receipt.Bytes, receipt.Faults, err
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

// prepareInput writes the work file and the receipt of an input. s has no file if it is read in place.
func (f *tarFeed) prepareInput(ctx context.Context, store *job.Store, worker int, s spool) (receipt preparedInput, err error) {
	p := &f.preparers[worker]
	p.start(f, store, s)
	defer p.stop()
	var file *renameio.PendingFile
	if s.file != nil && f.keepsSpool(s) {
		file, p.size, p.inStage, p.vanishes = s.file, s.contents.Size(), true, false
	} else if file, err = store.CreateWork(workName(s.input)); err != nil {
		return receipt, err
	}
	defer file.Cleanup()
	p.stage = file.File
	if receipt, err = f.prepareRuns(ctx, p, s.catalog); err != nil {
		return receipt, err
	}
	if receipt.Bytes > 0 {
		if err := errors.Join(file.Truncate(receipt.Bytes), file.CloseAtomicallyReplace()); err != nil {
			return receipt, err
		}
	}
	return receipt, store.Record(prepareStage, s.input, receipt)
}

func (f *tarFeed) prepareRuns(ctx context.Context, p *preparer, catalog *dataset.Catalog) (receipt preparedInput, err error) {
	for position := range catalog.Runs {
		run := &catalog.Runs[position]
		starts := f.selector.Starts(run)
		if len(starts) == 0 {
			continue
		}
		pipelines, err := f.runPipelines(run)
		if err != nil && (f.product != nil || f.servesSome(catalog)) {
			continue // it differs from other runs, so the plan leaves it out or fails
		}
		if err != nil || ctx.Err() != nil {
			return receipt, errors.Join(err, ctx.Err())
		}
		before := p.size
		prepared, err := p.prepareRun(run, pipelines, starts)
		switch {
		case err == nil:
			prepared.Position = position
			receipt.Runs = append(receipt.Runs, prepared)
		case dataset.IsIOError(err):
			return receipt, err
		default:
			p.size, receipt.Faults = before, append(receipt.Faults, f.root.Fault(run, err.Error()))
		}
	}
	receipt.Bytes = p.size
	return receipt, nil
}

// servesSome reports whether the options suit any run of a catalog.
func (f *tarFeed) servesSome(catalog *dataset.Catalog) bool {
	return slices.ContainsFunc(catalog.Runs, func(run dataset.Run) bool {
		_, err := f.runPipelines(&run)
		return err == nil
	})
}
