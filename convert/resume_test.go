package convert

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/job"
)

// runInterrupted calls between after the last stage and before Finish.
func runInterrupted(o Options, out string, between func() error) error {
	return withJob(o, out, 1, func(ctx context.Context, runner job.Runner, j *Job) error {
		_, err := runner.Run(ctx, interrupted{j, between})
		return err
	})
}

type interrupted struct {
	*Job
	beforeFinish func() error
}

func (i interrupted) Finish(ctx context.Context, store *job.Store) (any, error) {
	if err := i.beforeFinish(); err != nil {
		return nil, err
	}
	return i.Job.Finish(ctx, store)
}

func TestShardsOutliveInputsThatVanishForAWhile(t *testing.T) {
	t.Parallel()
	w, out := newWorld(dataset.V1, 1, 5), t.TempDir()
	o := w.write(t.TempDir(), Options{})
	wantError(t, runInterrupted(o, out, func() error { return os.Rename(o.Root, o.Root+"-away") }), "no such file")
	if shards := must(filepath.Glob(filepath.Join(out, "*", "*.tar"))); len(shards) == 0 {
		t.Error("the finished shards are gone")
	}
	must(0, os.Rename(o.Root+"-away", o.Root))
	must(0, run(o, out, 1))
	naive{w, o}.checkOutput(t, out)
}

func TestAStreamIsReadAgainIfAnyOfItsReceiptsIsDamaged(t *testing.T) {
	t.Parallel()
	for _, stage := range []string{scanStage, prepareStage} {
		w, out := newWorld(dataset.V1, 1, 5), t.TempDir()
		o := streamed(w.write(t.TempDir(), Options{UnGSR: true}), "gzip", "")
		wantError(t, runInterrupted(o, out, func() error { return errors.New("power cut") }), "power cut")
		damaged := 0
		for name := range readFolder(out) {
			if filepath.Base(name) == stage+"-0" {
				must(0, os.Truncate(filepath.Join(out, name), 3))
				damaged++
			}
		}
		if err := run(o, out, 1); err != nil || damaged != 1 {
			t.Fatalf("with %d damaged receipts of %s: %v", damaged, stage, err)
		}
		naive{w, o}.checkOutput(t, out)
	}
}
