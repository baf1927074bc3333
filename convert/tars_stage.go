package convert

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/job"
	"fmriprep-go/internal/transform"
)

// staging is an input and its work file, which the preparers of its runs share.
type staging struct {
	contents *dataset.Contents
	vanishes bool // the contents are gone after this
	inStage  bool // the work file starts with the contents
	checks   bool // bad values must be found now, not while writing

	stage         *os.File
	scratchFolder string
}

// runTask is a run to prepare. Its part of the work file is fixed beforehand,
// so that the file is the same however many preparers fill it.
type runTask struct {
	run       *dataset.Run
	pipelines []*transform.Pipeline
	starts    []int
	offset    int64
	end       int64

	prepared preparedRun
	fault    error
}

// prepareInput writes the work file and the receipt of an input. s has no file if it is read in place.
func (f *tarFeed) prepareInput(ctx context.Context, store *job.Store, s spool) (receipt preparedInput, err error) {
	isStream, file := s.file != nil, s.file
	into := staging{contents: s.contents, vanishes: isStream, checks: isStream || f.options.OnError == Skip, scratchFolder: store.ScratchFolder()}
	if isStream && f.keepsSpool(s) {
		receipt.Bytes, into.inStage, into.vanishes = s.contents.Size(), true, false
	} else if file, err = store.CreateWork(workName(s.input)); err != nil {
		return receipt, err
	}
	defer file.Cleanup()
	into.stage = file.File
	tasks, err := f.runTasks(s.catalog, into.vanishes, &receipt.Bytes)
	if err != nil {
		return receipt, err
	}
	if err := f.preparers.do(ctx, into, tasks); err != nil {
		return receipt, err
	}
	for _, task := range tasks {
		if task.fault != nil {
			receipt.Faults = append(receipt.Faults, f.root.Fault(task.run, task.fault.Error()))
		} else {
			receipt.Runs = append(receipt.Runs, task.prepared)
		}
	}
	if receipt.Bytes > 0 {
		if err := errors.Join(file.Truncate(receipt.Bytes), file.CloseAtomicallyReplace()); err != nil {
			return receipt, err
		}
	}
	return receipt, store.Record(prepareStage, s.input, receipt)
}

// runTasks lays out the runs that have clips, and adds their bytes to size.
func (f *tarFeed) runTasks(catalog *dataset.Catalog, vanishes bool, size *int64) (tasks []runTask, err error) {
	for position := range catalog.Runs {
		task := runTask{run: &catalog.Runs[position], offset: *size, prepared: preparedRun{Position: position}}
		if task.starts = f.selector.Starts(task.run); len(task.starts) == 0 {
			continue
		}
		task.pipelines, err = f.runPipelines(task.run)
		if err != nil && (f.product != nil || f.servesSome(catalog)) {
			continue // it differs from other runs, so the plan leaves it out or fails
		}
		if err != nil {
			return nil, err
		}
		*size += f.taskBytes(task, vanishes)
		if f.options.UnGSR {
			*size += int64(task.pipelines[task.run.BoldIndex()].MostFixBytes())
		}
		task.end = *size
		tasks = append(tasks, task)
	}
	return tasks, nil
}

// servesSome reports whether the options suit any run of a catalog.
func (f *tarFeed) servesSome(catalog *dataset.Catalog) bool {
	return slices.ContainsFunc(catalog.Runs, func(run dataset.Run) bool {
		_, err := f.runPipelines(&run)
		return err == nil
	})
}

// preparerPool holds the idle preparers, of which there is one for each worker.
type preparerPool chan *preparer

func newPreparerPool(f *tarFeed) preparerPool {
	pool := make(preparerPool, f.env.Workers)
	for range f.env.Workers {
		pool <- &preparer{window: f.options.Window(), unGSR: f.options.UnGSR, timeArray: f.timeArray}
	}
	return pool
}

// do keeps one preparer for an input's runs, and borrows any that no other input has taken.
func (pool preparerPool) do(ctx context.Context, into staging, tasks []runTask) (err error) {
	own := <-pool
	var helpers errgroup.Group
	for i := 0; i < len(tasks) && err == nil && ctx.Err() == nil; i++ {
		select {
		case idle := <-pool:
			helpers.Go(func() error {
				defer func() { pool <- idle }()
				return idle.do(into, &tasks[i])
			})
		default:
			err = own.do(into, &tasks[i])
		}
	}
	pool <- own
	return cmp.Or(err, helpers.Wait(), ctx.Err())
}

// rest frees the buffers and scratch files of idle preparers.
func (pool preparerPool) rest() {
	for range len(pool) {
		p := <-pool
		if p.scratch != nil {
			_ = p.scratch.Close() // it has no name, and nothing is lost with it
		}
		pool <- &preparer{preparing: p.preparing}
	}
}
