// Package join merges parallel trees of tars into one, sample by sample.
package join

import (
	"context"
	"sync/atomic"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/job"
)

// Command is the name under which manifests know a join.
const Command = "join"

const stage = "write"

// Job joins the trees. Each output tar is a unit of work.
type Job struct {
	env     job.Env
	options Options
	out     string

	root  *dataset.Root
	units []unit
	// chosen holds what Survey found, by unit, until that unit is written.
	chosen []*choice
}

// NewJob returns the job that fills the folder out. It reads no input, so its
// errors are mistakes in the options.
func NewJob(env job.Env, options Options, out string) (*Job, error) {
	options, err := options.settled()
	if err == nil {
		err = checkApart(out, options.Source)
	}
	if err != nil {
		return nil, err
	}
	return &Job{env: env, options: options, out: out}, nil
}

// locate finds the inputs, once.
func (j *Job) locate(ctx context.Context) error {
	if j.root != nil {
		return nil
	}
	root, err := dataset.Locate(ctx, j.env, j.options.Source, j.out)
	if err != nil {
		return err
	}
	units, err := unitsOf(root, j.options.Missing)
	if err == nil {
		err = checkOutside(j.out, units)
	}
	if err == nil {
		j.root, j.units, j.chosen = root, units, make([]*choice, len(units))
	}
	return err
}

// surveyMembers bounds the members that Survey lists, and so its memory. Past
// it, a tar is listed just before it is written, while it is still in the cache.
const surveyMembers = 200_000

// Survey pairs the samples of local, plain tars, so that a gap or a damaged tar
// usually shows before anything is written.
func (j *Job) Survey(ctx context.Context) error {
	if err := j.locate(ctx); err != nil {
		return err
	}
	j.warnOfNumbering()
	j.env.Progress.Begin("scan", 0)
	var members atomic.Int64
	err := j.env.Each(ctx, j.all(), func(_ context.Context, _, i int) error {
		if j.units[i].IsStream() || members.Load() >= surveyMembers {
			return nil
		}
		contents, err := j.units[i].Open()
		if err != nil {
			return err
		}
		defer contents.Close()
		if j.chosen[i], err = choose(j.options, j.units[i], contents); err == nil {
			members.Add(int64(cap(j.chosen[i].samples) + j.chosen[i].Members + j.chosen[i].FilteredMembers))
		}
		return err
	})
	if err != nil {
		return err
	}
	total := newReceipt()
	for _, chosen := range j.chosen {
		if chosen == nil {
			return nil
		}
		total.add(chosen.receipt)
	}
	return total.check(j.options)
}

func (j *Job) warnOfNumbering() {
	if len(j.root.Gaps) > 0 {
		j.env.Progress.Warn("the tars' numbering has gaps: no tree has " + dataset.FormatRanges(j.root.Gaps))
	}
}

func (j *Job) all() []int { return job.Share{}.Units(len(j.units)) }

// Spec knows each tar by its size and time.
func (j *Job) Spec(ctx context.Context) (job.Spec, error) {
	if err := j.locate(ctx); err != nil {
		return job.Spec{}, err
	}
	spec, err := job.NewSpec(Command, j.options, nil)
	j.root.Identify(&spec, func(int) string { return "" })
	return spec, err
}

// Stages returns the one stage.
func (j *Job) Stages() []job.Stage { return []job.Stage{{Name: stage, Run: j.write}} }

// Finish returns the Manifest.
func (j *Job) Finish(ctx context.Context, store *job.Store) (any, error) {
	var unfinished []string
	manifest, total := j.describe(func(i int) receipt {
		found, done := j.finished(store, i)
		if !done {
			unfinished = append(unfinished, j.units[i].path)
		}
		return found
	})
	if len(unfinished) > 0 {
		return nil, job.Unfinished(stage, unfinished)
	}
	if err := total.check(j.options); err != nil {
		return nil, job.Hopeless(err)
	}
	total.warn(j.options, j.env.Progress)
	if err := j.root.CheckUnchanged(ctx); err != nil {
		return nil, err
	}
	err := store.Reserve(job.Plan{Files: manifest.Files})
	if err == nil {
		manifest.Manifest, err = store.Manifest()
	}
	return manifest, err
}

// describe sums the receipts of all units. The manifest's Files have only their paths.
func (j *Job) describe(receiptOf func(unit int) receipt) (Manifest, receipt) {
	var manifest Manifest
	total := newReceipt()
	for i, u := range j.units {
		found := receiptOf(i)
		total.add(found)
		if found.Samples > 0 {
			manifest.Tars = append(manifest.Tars, Tar{Path: u.path, Samples: found.Samples})
			manifest.Files = append(manifest.Files, job.File{Path: u.path})
		}
	}
	manifest.Tally = total.Tally
	return manifest, total
}

// DryRun returns the manifest that the job would write, without its Spec and
// checksums. It reads no payload, but of inputs that cannot seek.
func (j *Job) DryRun(ctx context.Context) (Manifest, error) {
	if err := j.locate(ctx); err != nil {
		return Manifest{}, err
	}
	j.warnOfNumbering()
	j.env.Progress.Begin("scan", 0)
	receipts, sizes := make([]receipt, len(j.units)), make([]int64, len(j.units))
	err := j.env.Each(ctx, j.all(), func(ctx context.Context, _, i int) error {
		return j.withChoice(ctx, i, "", func(_ *dataset.Contents, chosen *choice) error {
			receipts[i], sizes[i] = chosen.receipt, tarBytes(chosen.samples)
			return nil
		})
	})
	if err != nil {
		return Manifest{}, err
	}
	manifest, total := j.describe(func(i int) receipt { return receipts[i] })
	manifest.Files = nil
	for i, u := range j.units {
		if receipts[i].Samples > 0 {
			manifest.Files = append(manifest.Files, job.File{Path: u.path, Bytes: sizes[i]})
		}
	}
	total.warn(j.options, j.env.Progress)
	return manifest, total.check(j.options)
}
