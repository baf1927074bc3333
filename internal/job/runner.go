package job

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// The stages that begin and end every job. Each runs once, never shared out.
const (
	ClaimStage  = "claim"
	FinishStage = "finish"
)

// Runner runs jobs on one output folder.
type Runner struct {
	Env
	Out string
	// WorkDir holds staged data; empty means inside Out.
	WorkDir      string
	Overwrite    bool
	NoSpaceCheck bool
	// Version and CommandLine go into the job's Spec.
	Version, CommandLine string
	// Continue is the shell command that status shows for an unfinished output.
	Continue string

	stages []string // of the job that is being claimed
}

// Result is how a run ended.
type Result struct {
	// Manifest is the text of manifest.json, or nil while the output is unfinished.
	Manifest []byte
	// AlreadyDone says that the output was complete before this run.
	AlreadyDone bool
}

// Run does all that the job still lacks.
func (r Runner) Run(ctx context.Context, job Job) (Result, error) {
	if err := job.Survey(ctx); err != nil {
		return Result{}, err
	}
	return r.withStore(ctx, job, true, func(store *Store) ([]byte, error) {
		for _, stage := range job.Stages() {
			if err := stage.Run(ctx, store); err != nil {
				return nil, err
			}
		}
		return finish(ctx, job, store)
	})
}

// RunStage does one share of one stage, as a task of a cluster does.
func (r Runner) RunStage(ctx context.Context, job Job, name string, share Share) (Result, error) {
	if err := CheckStage(job, name); err != nil {
		return Result{}, err
	}
	r.Overwrite = r.Overwrite && name == ClaimStage // tasks that start together must not wipe each other's work
	return r.withStore(ctx, job, name == ClaimStage, func(store *Store) ([]byte, error) {
		store.task = true
		switch name {
		case ClaimStage:
			return nil, nil
		case FinishStage:
			return finish(ctx, job, store)
		default:
			store.Share = share
			stages := job.Stages()
			found := slices.IndexFunc(stages, func(stage Stage) bool { return stage.Name == name })
			return nil, stages[found].Run(ctx, store)
		}
	})
}

// CheckStage returns an error unless the job has a stage of this name.
func CheckStage(job Job, name string) error {
	if names := StageNames(job); !slices.Contains(names, name) {
		return fmt.Errorf("no stage %q: this job has %s", name, strings.Join(names, ", "))
	}
	return nil
}

// StageNames lists every stage of a job in order, from claim to finish.
func StageNames(job Job) []string {
	names := []string{ClaimStage}
	for _, stage := range job.Stages() {
		names = append(names, stage.Name)
	}
	return append(names, FinishStage)
}

// Describe returns the job's Spec as its manifest would show it.
func (r Runner) Describe(ctx context.Context, job Job) (Spec, error) {
	spec, err := job.Spec(ctx)
	spec.FormatVersion, spec.Version, spec.CommandLine = FormatVersion, r.Version, r.CommandLine
	return spec, err
}

// withStore claims the output and calls work, unless the output is complete.
// first says that no task of this job should be running yet.
func (r Runner) withStore(ctx context.Context, job Job, first bool, work func(*Store) ([]byte, error)) (Result, error) {
	spec, err := r.Describe(ctx, job)
	if err != nil {
		return Result{}, err
	}
	r.stages = StageNames(job)
	store, manifest, err := r.claim(ctx, spec)
	if err != nil || manifest != nil {
		return Result{Manifest: manifest, AlreadyDone: err == nil}, err
	}
	if first {
		store.sweepDeadProcesses()
	}
	manifest, err = work(store)
	store.close()
	if err == nil {
		return Result{Manifest: manifest}, nil
	}
	// A twin of this run that finishes first pulls the work folder from under it.
	if done, text, readErr := ReadManifest(r.Out); readErr == nil && ctx.Err() == nil && len(spec.differences(done.Spec, nil)) == 0 {
		return Result{Manifest: text}, removeState(r.Out)
	}
	if !store.task && (spec.OneShot || isHopeless(err) && !store.holdsDownloads()) {
		err = errors.Join(err, store.withdraw())
	}
	return Result{}, store.explain(err)
}

func finish(ctx context.Context, job Job, store *Store) ([]byte, error) {
	manifest, err := job.Finish(ctx, store)
	if err != nil {
		return nil, err
	}
	data, err := Marshal(manifest)
	if err != nil {
		return nil, err
	}
	if err := store.syncFolders(); err != nil {
		return nil, err
	}
	if err := store.replace(filepath.Join(store.out, ManifestName), data); err != nil {
		return nil, err
	}
	if err := syncFolder(store.out); err != nil {
		return nil, err
	}
	return data, removeState(store.out)
}
