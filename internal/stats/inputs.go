package stats

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"fmriprep-go/clips"
	"fmriprep-go/events"
	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/job"
	"fmriprep-go/internal/npy"
	"fmriprep-go/internal/plan"
	"fmriprep-go/internal/series"
)

// inputs is a dataset as a source.
type inputs struct {
	Options
	root    *dataset.Root
	scanner *dataset.Scanner
	where   plan.Where
	lists   []dataset.List
	warn    func(string)
	// scans spare the pieces of a file from each scanning it.
	scans []scan
}

type scan struct {
	once    sync.Once
	catalog dataset.Catalog
	err     error
}

func openInputs(ctx context.Context, env job.Env, options Options, folder string) (_ *inputs, err error) {
	in := &inputs{Options: options, warn: env.Progress.Warn}
	if in.where, err = plan.ParseWhere(options.Where); err != nil {
		return nil, err
	}
	if in.root, err = dataset.Locate(ctx, env, options.Source, folder); err != nil {
		return nil, err
	}
	if in.scanner, err = in.root.NewScanner(ctx, options.Reading); err == nil && options.Dataset != dataset.TCIR {
		in.lists, err = in.root.OwnLists(ctx)
	}
	if err != nil {
		in.close()
		return nil, err
	}
	in.scanner.Events, in.scans = dataset.IfPresent, make([]scan, len(in.root.Inputs))
	return in, nil
}

func (in *inputs) close() { in.root.Close() }

func (in *inputs) identify(spec *job.Spec) { in.root.Identify(spec, func(int) string { return "" }) }

func (in *inputs) files() (files []file) {
	for _, input := range in.root.Inputs {
		files = append(files, file{input.Size(), !input.IsStream()})
	}
	return files
}

func (in *inputs) measure(ctx context.Context, w *worker, p piece) error {
	input := in.root.Inputs[p.file]
	if input.IsStream() {
		w.unreported = 0 // spooling reports them
	}
	contents, err := input.OpenOrSpool(ctx, w.scratch, w.progress)
	if err != nil {
		return err
	}
	defer contents.Close()
	catalog, err := in.scan(p, contents)
	if err != nil {
		return err
	}
	if len(catalog.Faults) > 0 && in.OnError != skip {
		return badRun(catalog.Faults[0])
	}
	if p.index == 0 {
		in.noteRuns(w.receipt, catalog)
	}
	if in.Quick {
		return nil
	}
	_, runs := p.of(catalog.Runs)
	if catalog.Matrix != nil {
		err = in.measureStorms(ctx, w, contents, catalog.Matrix, runs)
	} else {
		err = in.measureRuns(ctx, w, contents, runs)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", input, err)
	}
	return nil
}

const skip = "skip"

func badRun(fault dataset.Fault) error {
	return job.Hopeless(fmt.Errorf("%w\n--on-error skip leaves such runs out and lists them", fault))
}

func (in *inputs) scan(p piece, contents *dataset.Contents) (dataset.Catalog, error) {
	s := &scan{}
	if p.count > 1 {
		s = &in.scans[p.file]
	}
	s.once.Do(func() { s.catalog, s.err = in.scanner.Scan(p.file, contents) })
	return s.catalog, s.err
}

func wholeRun(run *dataset.Run) plan.Item { return plan.Item{Run: run, Detail: plan.WholeRun} }

// noteRuns puts a catalog in the receipt, with its events counted in place of kept.
func (in *inputs) noteRuns(r *receipt, catalog dataset.Catalog) {
	catalog.Runs = slices.Clone(catalog.Runs)
	type filtered struct{ name, text string }
	seen, fields := map[filtered]bool{}, in.where.Fields()
	for i := range catalog.Runs {
		run := &catalog.Runs[i]
		if len(run.Events) == 0 {
			continue
		}
		r.Trials[run.Key] = in.countTrials(run)
		var kept []events.Event
		passed := false
		for j, event := range run.Events {
			passes := len(fields) > 0 && in.where.Keeps(wholeRun(run).At(j))
			keep := len(fields) > 0 && (j == 0 || passes && !passed) // so that KeepsRun says what it did
			for _, name := range fields {
				value, _ := event.Get(name)
				keep = keep || !seen[filtered{name, value.Text}]
				seen[filtered{name, value.Text}] = true
			}
			if passed = passed || passes; keep {
				kept = append(kept, event)
			}
		}
		run.Events = kept
	}
	r.Catalogs = append(r.Catalogs, &catalog)
}

func (in *inputs) countTrials(run *dataset.Run) trials {
	found := trials{All: len(run.Events), Field: events.TrialType}
	if run.Events[0].Fields.Has(events.NSDImage) {
		found.Field = events.NSDImage
	}
	places := map[string]int{}
	for i := range run.Events {
		if !in.where.Keeps(wholeRun(run).At(i)) {
			continue
		}
		found.Kept++
		label, _ := run.Events[i].Get(found.Field)
		if label.Text == "" {
			continue
		}
		if _, known := places[label.Text]; !known {
			places[label.Text] = len(found.Labels)
			found.Labels, found.Counts = append(found.Labels, label.Text), append(found.Counts, 0)
		}
		found.Counts[places[label.Text]]++
	}
	return found
}

func (in *inputs) measureRuns(ctx context.Context, w *worker, contents *dataset.Contents, runs []dataset.Run) error {
	for i := range runs {
		run := &runs[i]
		if !in.where.KeepsRun(wholeRun(run)) {
			continue
		}
		layout := series.OfRun(run)
		w.begin(&layout, w.pileOf(&layout), run.Frames, func() string { return run.Key })
		if err := w.measureArray(ctx, contents, run.Arrays[0]); err != nil {
			return fmt.Errorf("%s: %w", run.Key, err)
		}
		w.receipt.Runs.add(run.Key, w.end())
	}
	return nil
}

func (w *worker) measureArray(ctx context.Context, contents *dataset.Contents, array dataset.Array) error {
	switch {
	case !array.Fortran:
		return w.measureRows(w.lines(ctx, contents, array.DataOffset, array.FrameBytes(), array.Header))
	case len(array.Shape) == 2 && array.DType == w.layout.DType && w.frames <= maxTurnedFrames:
		return w.measureColumns(w.lines(ctx, contents, array.DataOffset, w.frames*array.DType.Size(), array.Header))
	}
	straight, err := job.Scratch(w.scratch)
	if err != nil {
		return err
	}
	defer straight.Close()
	if err := w.straightener.Copy(straight, 0, contents, array, clips.Whole(w.frames)); err != nil {
		return err
	}
	return w.measureRows(w.lines(ctx, straight, 0, array.FrameBytes(), npy.Header{}))
}

func (in *inputs) trOf(run *dataset.Run) float64 {
	if run.Storm != nil {
		return stormSeconds
	}
	return cmp.Or(in.TR, run.TR)
}
