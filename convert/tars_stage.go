package convert

import (
	"context"
	"errors"
	"os"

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
		if err != nil && f.options.OnError != Skip {
			return nil, err
		}
		if err != nil { // the plan leaves it out if it is the odd one, and else fails
			f.warnOfUnsuited.Do(func() { f.warn(err.Error()) })
			continue
		}
		*size += f.taskBytes(task, vanishes)
		task.end = *size
		tasks = append(tasks, task)
	}
	return tasks, nil
}
