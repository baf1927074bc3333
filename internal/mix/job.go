// Package mix plans epochs of training: which items of several datasets each
// rank draws, in exact proportions and with the odds of their weights.
package mix

import (
	"context"
	"fmt"
	"slices"

	"fmriprep-go/internal/fetch"
	"fmriprep-go/internal/job"
)

// Manifest is the manifest.json of a folder of plans.
type Manifest struct {
	job.Manifest
	Sources []Share `json:"sources"`
}

// Job writes the plans of a range of epochs. Each epoch is a unit of work.
type Job struct {
	env     job.Env
	options Options
	sources []*source
}

// NewJob returns the job that the options describe. It reads no file, so its
// errors are mistakes in the options.
func NewJob(env job.Env, options Options) (*Job, error) {
	sources, err := options.resolve()
	if err != nil {
		return nil, err
	}
	return &Job{env, options, sources}, nil
}

// Survey reads the sources and lays them end to end.
func (j *Job) Survey(ctx context.Context) error {
	j.env.Progress.Begin("read", 0)
	err := j.env.Each(ctx, j.sources, func(ctx context.Context, _ int, s *source) error {
		if err := s.load(ctx, j.env); err != nil {
			return fmt.Errorf("source %s: %w", s.Name, err)
		}
		j.env.Progress.Advance(s.input.Size)
		return nil
	})
	if err != nil {
		return err
	}
	offset := 0
	for _, s := range j.sources {
		s.Offset, s.Size = offset, s.items.size
		if offset += s.Size; offset > maxItems {
			return fmt.Errorf("the sources have more than %d items", maxItems)
		}
		if err := j.checkQuota(s); err != nil {
			return err
		}
	}
	j.warnOfShapes()
	return nil
}

// checkQuota turns to replacement where a source has too few items for its quota.
func (j *Job) checkQuota(s *source) error {
	switch {
	case s.Quota <= s.items.drawable:
	case s.Size == 0:
		return fmt.Errorf("source %s: %s has no rows", s.Name, fetch.Display(s.location))
	case s.items.drawable == 0:
		return fmt.Errorf("source %s: every weight in column %q of %s is zero", s.Name, s.columns.weight, fetch.Display(s.location))
	case !s.Replacement:
		s.Replacement = true
		j.env.Progress.Warn(fmt.Sprintf("source %s is drawn with replacement: its quota is %d, and it has %d items that can be drawn",
			s.Name, s.Quota, s.items.drawable))
	}
	return nil
}

func (j *Job) warnOfShapes() {
	splits := slices.DeleteFunc(slices.Clone(j.sources), func(s *source) bool { return s.Quota == 0 || s.shapes == "" })
	other := slices.IndexFunc(splits, func(s *source) bool { return s.shapes != splits[0].shapes })
	if other >= 0 && !j.options.BatchByDataset {
		j.env.Progress.Warn(fmt.Sprintf("sources %s (%s) and %s (%s) have different shapes, which one batch cannot hold; --batch-by-dataset keeps them apart",
			splits[0].Name, splits[0].shapes, splits[other].Name, splits[other].shapes))
	}
}

// Spec knows each table by its content, which Survey has read.
func (j *Job) Spec(context.Context) (job.Spec, error) {
	options := j.options
	options.Sources = nil
	var inputs []job.Input
	for _, s := range j.sources {
		options.Sources = append(options.Sources, s.Name+"="+fetch.Label(s.location))
		inputs = append(inputs, s.input)
	}
	return job.NewSpec("sample", options, inputs)
}

// Stages returns the one stage, which needs Survey to have run in this process.
func (j *Job) Stages() []job.Stage { return []job.Stage{{Name: "write", Run: j.write}} }

func planPath(epoch int) string { return fmt.Sprintf("epoch-%04d.npy", epoch) }

func (j *Job) write(ctx context.Context, store *job.Store) error {
	size := int64(len(j.options.planHeader())) + 8*int64(j.options.EpochSize)
	var files []job.File
	var missing []int
	for i := range j.options.Epochs {
		epoch := j.options.FirstEpoch + i
		files = append(files, job.File{Path: planPath(epoch), Bytes: size})
		if _, done := store.Written(planPath(epoch)); !done {
			missing = append(missing, epoch)
		}
	}
	if err := store.Reserve(job.Plan{Files: files}); err != nil {
		return err
	}
	j.env.Progress.Begin("write", size*int64(len(missing)))
	planners := make([]planner, min(j.env.Workers, len(missing)))
	return j.env.Each(ctx, missing, func(_ context.Context, worker, epoch int) error {
		file, err := store.Create(planPath(epoch))
		if err != nil {
			return err
		}
		defer file.Discard()
		p := &planners[worker]
		p.options, p.sources = &j.options, j.sources
		if err := p.write(file, epoch); err != nil {
			return err
		}
		j.env.Progress.Advance(size)
		return file.Commit()
	})
}

// Finish returns the Manifest.
func (j *Job) Finish(_ context.Context, store *job.Store) (any, error) {
	common, err := store.Manifest()
	manifest := Manifest{Manifest: common}
	for _, s := range j.sources {
		manifest.Sources = append(manifest.Sources, s.Share)
	}
	return manifest, err
}
