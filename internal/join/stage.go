package join

import (
	"context"
	"io"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/job"
)

// write joins the tars of the store's share that are not finished.
func (j *Job) write(ctx context.Context, store *job.Store) error {
	if err := store.Reserve(j.plan()); err != nil {
		return err
	}
	var pending []int
	var total int64
	for _, i := range store.Share.Units(len(j.units)) {
		if _, done := j.finished(store, i); !done {
			pending = append(pending, i)
			total += j.units[i].Size()
		}
	}
	j.env.Progress.Begin(stage, total)
	writers := make([]writer, j.env.Workers)
	return j.env.Each(ctx, pending, func(ctx context.Context, worker, i int) error {
		return j.withChoice(ctx, i, store.ScratchFolder(), func(contents *dataset.Contents, chosen *choice) error {
			if err := store.Record(stage, i, chosen.receipt); err != nil {
				return err
			}
			writers[worker].reset(contents, contents.Size(), len(j.options.Keys))
			return j.writeTar(ctx, store, &writers[worker], j.units[i], chosen)
		})
	})
}

// plan estimates each tar that Survey has not listed at the stored size of its inputs.
func (j *Job) plan() job.Plan {
	plan := job.Plan{Units: map[string]int{stage: len(j.units)}}
	var streams, largest int64
	for i, u := range j.units {
		file := job.File{Path: u.path, Bytes: u.Size()}
		if chosen := j.chosen[i]; chosen != nil && chosen.Incomplete+chosen.FilteredMembers > 0 {
			file.Bytes = tarBytes(chosen.samples)
		}
		plan.Files = append(plan.Files, file)
		if u.IsStream() {
			streams, largest = streams+1, max(largest, u.Size())
		}
	}
	plan.WorkBytes = min(streams, int64(j.env.Workers)) * largest
	return plan
}

// finished returns a unit's receipt, and whether it has both that and its tar.
func (j *Job) finished(store *job.Store, i int) (found receipt, done bool) {
	if done = store.Receipt(stage, i, &found); done && found.Samples > 0 {
		_, done = store.Written(j.units[i].path)
	}
	return found, done
}

// withChoice opens a unit, spooling it into the folder scratch if it cannot seek, and calls use.
func (j *Job) withChoice(ctx context.Context, i int, scratch string, use func(*dataset.Contents, *choice) error) error {
	contents, err := j.units[i].OpenOrSpool(ctx, scratch, j.env.Progress)
	if err != nil {
		return err
	}
	defer contents.Close()
	chosen := j.chosen[i]
	j.chosen[i] = nil
	if chosen == nil {
		if chosen, err = choose(j.options, j.units[i], contents); err != nil {
			return err
		}
	}
	return use(contents, chosen)
}

func (j *Job) writeTar(ctx context.Context, store *job.Store, w *writer, u unit, chosen *choice) error {
	out := &meter{progress: j.env.Progress}
	if !u.IsStream() { // spooling has counted those
		out.left = u.Size()
	}
	defer func() { j.env.Progress.Advance(out.left) }()
	if chosen.Samples == 0 {
		return nil
	}
	file, err := store.Create(u.path)
	if err != nil {
		return err
	}
	defer file.Discard()
	out.file = file
	if err := w.write(ctx, out, chosen.samples); err != nil {
		out.left = 0
		return err
	}
	return file.Commit()
}

// meter reports written bytes as progress, up to the size of the unit's inputs.
type meter struct {
	file     io.Writer
	progress job.Progress
	left     int64
}

func (m *meter) Write(p []byte) (int, error) {
	step := min(int64(len(p)), m.left)
	m.left -= step
	m.progress.Advance(step)
	return m.file.Write(p)
}
