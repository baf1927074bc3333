// Package job runs work that fills an output folder, so that it survives being
// killed at any point and can be spread over machines.
//
// It holds no lock. These invariants stand in for one:
//   - A folder belongs to the job whose claim is linked into it. Any other job refuses.
//   - A job writes only paths that it has reserved, and deletes only those.
//   - Every unit of work is deterministic, so doing it twice writes the same bytes.
//   - A file appears under its name only when whole, and after its receipt.
//   - The manifest is written last and removed first.
package job

import (
	"context"
	"errors"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Job is the work of one command.
type Job interface {
	// Survey reads what it can without writing, so that mistakes surface before
	// the output is touched. Only a run of the whole job calls it, before Spec.
	Survey(ctx context.Context) error
	// Spec returns the job's identity. It must be cheap.
	Spec(ctx context.Context) (Spec, error)
	// Stages returns the steps that can be shared out, in order. It does no I/O.
	Stages() []Stage
	// Finish writes the remaining files and returns the manifest, which embeds a Manifest.
	Finish(ctx context.Context, store *Store) (any, error)
}

// Stage is a step of a job whose units are independent of each other.
type Stage struct {
	Name string
	// Run does those units of the store's share that lack a receipt. It may be
	// called in a process that has run no earlier stage.
	Run func(ctx context.Context, store *Store) error
}

// Share is one of Count equal parts of a stage's units. The zero Share is all of them.
type Share struct{ Index, Count int }

// Units returns which of total units belong to the share.
func (s Share) Units(total int) []int {
	var units []int
	for unit := s.Index; unit < total; unit += max(s.Count, 1) {
		units = append(units, unit)
	}
	return units
}

// Progress is told how a job goes. Its methods may be called concurrently.
type Progress interface {
	// Begin starts a phase of total bytes; total is 0 where it is unknown.
	Begin(phase string, total int64)
	Advance(bytes int64)
	Warn(message string)
}

// Env is what a job may use without a byte of its output changing.
type Env struct {
	Workers  int
	Progress Progress
}

// Each calls do for every unit, on at most env.Workers goroutines, until one
// fails. The worker's number, below env.Workers, lets do reuse buffers.
func (env Env) Each[U any](ctx context.Context, units []U, do func(ctx context.Context, worker int, unit U) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for worker := range min(max(env.Workers, 1), len(units)) {
		group.Go(func() error {
			for next := taken.Add(1); next <= int64(len(units)); next = taken.Add(1) {
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := do(ctx, worker, units[next-1]); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

type hopelessError struct{ error }

func (e hopelessError) Unwrap() error { return e.error }

// Hopeless marks an error that the same options and inputs will always give.
// The job then withdraws from its output, so that a corrected command can run.
func Hopeless(err error) error {
	if err == nil {
		return nil
	}
	return hopelessError{err}
}

func isHopeless(err error) bool {
	_, ok := errors.AsType[hopelessError](err)
	return ok
}
