// Package convert turns a dataset into shards of clips, or TCIR into a record
// for each storm. It runs the stages and does all their I/O:
//
//	scan     list the runs of each input
//	plan     choose, label, split and shuffle the clips; every process does this anew
//	prepare  stage what clips cannot read straight from the input
//	write    fill each shard from start to end
//	finish   write the small files, and the manifest last
package convert

import (
	"context"
	"fmt"
	"os"
	"sync"
	"sync/atomic"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/job"
	"fmriprep-go/internal/manifest"
	"fmriprep-go/internal/plan"
)

const (
	scanStage    = "scan"
	prepareStage = "prepare"
	writeStage   = "write"
)

// Job is a job.Job. Close it after use.
type Job struct {
	env      job.Env
	options  Options
	root     *dataset.Root
	scanner  *dataset.Scanner
	selector *plan.Selector
	feed     feed
	files    *filePool

	catalogs []*dataset.Catalog // by input; nil until scanned or loaded
	runs     []*dataset.Run
	skipped  []dataset.Fault
	product  product // nil until planned
	prepared bool    // the feed has loaded what prepare left

	warned  sync.Map
	written atomic.Int64
}

// New finds the dataset and reads the small files that the options name. Files
// in out, the job's folder, are never taken for inputs.
func New(ctx context.Context, env job.Env, options Options, out string) (*Job, error) {
	root, err := dataset.Locate(ctx, env, options.Source, out)
	if err != nil {
		return nil, err
	}
	j := &Job{env: env, options: options, root: root, catalogs: make([]*dataset.Catalog, len(root.Inputs))}
	j.files = newFilePool(env.Workers, len(root.Inputs[0].Parts))
	if err := j.configure(ctx, out); err != nil {
		j.Close()
		return nil, err
	}
	return j, nil
}

func (j *Job) configure(ctx context.Context, out string) (err error) {
	o := j.options
	rootInfo, _ := os.Stat(j.root.Location)
	if outInfo, _ := os.Stat(out); o.Command == manifest.Clips && os.SameFile(rootInfo, outInfo) {
		return fmt.Errorf("--out %s is the dataset's own folder: choose another", out)
	}
	if j.scanner, err = j.root.NewScanner(ctx, o.Reading); err != nil {
		return err
	}
	j.scanner.Misc, j.scanner.Stats = o.UnGSR, o.RunStats
	if o.Mode == plan.Event {
		j.scanner.Events = dataset.Required
	}
	if j.selector, err = readSelector(ctx, j.root, o); err != nil {
		return err
	}
	if o.Dataset == dataset.TCIR {
		j.feed, err = newStormFeed(j)
	} else {
		j.feed, err = newTarFeed(ctx, j)
	}
	return err
}

// Close releases the job's inputs.
func (j *Job) Close() {
	j.files.close()
	j.root.Close()
}

// Written returns how many bytes of shards this process has written.
func (j *Job) Written() int64 { return j.written.Load() }

// Survey scans the inputs that can be read in place and, if that is all of them, plans.
func (j *Job) Survey(ctx context.Context) error {
	inPlace := j.inputs(job.Share{}, func(input int) bool { return !j.root.Inputs[input].IsStream() })
	if err := j.scanInMemory(ctx, inPlace, ""); err != nil || len(inPlace) < len(j.catalogs) {
		return err
	}
	return j.plan()
}

// Spec identifies the options, the small files and the inputs.
func (j *Job) Spec(context.Context) (job.Spec, error) {
	spec, err := job.NewSpec(j.options.Command, j.options.recorded(), nil)
	spec.Late = []string{"on-error"}
	j.root.Identify(&spec, func(input int) string {
		if j.catalogs[input] == nil {
			return ""
		}
		return j.catalogs[input].Hash
	})
	return spec, err
}

// Stages returns scan, prepare and write.
func (j *Job) Stages() []job.Stage {
	return []job.Stage{{Name: scanStage, Run: j.scan}, {Name: prepareStage, Run: j.prepare}, {Name: writeStage, Run: j.write}}
}

func (j *Job) prepare(ctx context.Context, store *job.Store) error {
	if err := j.loadPlan(store); err != nil {
		return err
	}
	if err := j.reserve(ctx, store); err != nil {
		return err
	}
	return j.feed.prepare(ctx, store)
}

func (j *Job) write(ctx context.Context, store *job.Store) error {
	if err := j.loadFinalPlan(ctx, store); err != nil {
		return err
	}
	defer j.files.close() // a work file that is open when it is deleted keeps its space
	outputs := j.product.outputs()
	var missing []output
	for _, unit := range store.Share.Units(len(outputs)) {
		if _, done := store.Written(outputs[unit].path); !done {
			missing = append(missing, outputs[unit])
		}
	}
	return writeOutputs(ctx, j.env, store, missing, &j.written)
}

// Finish writes the small files and returns the *manifest.Manifest.
func (j *Job) Finish(ctx context.Context, store *job.Store) (any, error) {
	if err := j.loadFinalPlan(ctx, store); err != nil {
		return nil, err
	}
	if err := j.root.CheckUnchanged(ctx); err != nil {
		return nil, err
	}
	var paths []string
	for _, output := range j.product.outputs() {
		paths = append(paths, output.path)
	}
	finished, err := store.Require(paths)
	if err != nil {
		return nil, err
	}
	m := j.describe(store.Spec(), finished)
	small, err := j.product.smallFiles(m)
	if err != nil {
		return nil, err
	}
	for path, data := range small {
		if err := store.WriteFile(path, data); err != nil {
			return nil, err
		}
	}
	m.Manifest, err = store.Manifest()
	return m, err
}

// warn says each thing once, though a job may plan twice.
func (j *Job) warn(message string) {
	if _, said := j.warned.LoadOrStore(message, true); !said {
		j.env.Progress.Warn(message)
	}
}
