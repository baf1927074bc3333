package stats

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/job"
	"fmriprep-go/internal/manifest"
	"fmriprep-go/internal/plan"
	"fmriprep-go/internal/series"
)

func (in *inputs) describe(ctx context.Context, all *receipt) (*description, error) {
	if err := in.root.CheckUnchanged(ctx); err != nil {
		return nil, err
	}
	kept, d, err := in.gather(all)
	if err != nil {
		return nil, job.Hopeless(err)
	}
	splitsOf, err := in.splitter(d)
	if err != nil {
		return nil, job.Hopeless(err)
	}
	layouts, kinds, classes := map[string]bool{}, map[string]bool{}, classCounts{}
	for _, each := range kept {
		trials := all.Trials[each.Key]
		task, _ := each.Get(series.TaskField)
		r := &run{
			key: each.Key, subject: each.Subject(), task: task.Text, splits: splitsOf(each), tr: in.trOf(each),
			length: each.Frames, events: trials.Kept, hasEvents: trials.All > 0,
		}
		if each.Storm != nil {
			r.length, r.gaps = len(in.keptRows(each)), countGaps(each.Storm)
			d.TimeGaps = new(r.gaps + *cmp.Or(d.TimeGaps, new(0)))
		}
		for i, label := range trials.Labels {
			d.ClassField = trials.Field
			classes.add(label, trials.Counts[i], r.splits...)
		}
		if len(r.splits) == 0 {
			d.RunsInNoSplit++
		}
		// Gather has made sure that runs differ in their frames only by lacking the mask.
		if layout := series.OfRun(each); len(kinds) == 0 || d.layout.Mask.IsZero() != layout.Mask.IsZero() {
			if kinds[kindOf(&layout)] = true; d.layout.Mask.IsZero() {
				d.layout = layout
			}
		}
		d.runs, layouts[each.Layout] = append(d.runs, r), true
	}
	delete(layouts, "")
	d.Layouts, d.kinds, d.Classes = slices.Sorted(maps.Keys(layouts)), slices.Sorted(maps.Keys(kinds)), classes.sorted()
	d.Signal = signalOf(kept[0].Arrays[0].Name, kept[0].Arrays[0].DType, &d.layout)
	d.Shared = sharedRuns(d.Splits, d.runs)
	return d, nil
}

// gather returns the sound runs that --where keeps, of which there is at least one.
func (in *inputs) gather(all *receipt) ([]*dataset.Run, *description, error) {
	runs, faults, err := in.root.Gather(all.Catalogs)
	switch {
	case err != nil:
		return nil, nil, err
	case len(faults) > 0 && in.OnError != skip:
		return nil, nil, badRun(faults[0])
	case len(runs) == 0 && len(faults) > 0:
		return nil, nil, fmt.Errorf("every run is bad, the first thus: %w", faults[0])
	}
	if err := in.where.Check(plan.Items(runs, nil), in.warn); err != nil {
		return nil, nil, err
	}
	d := &description{Dataset: in.Dataset, Skipped: faults, Gaps: dataset.FormatRanges(in.root.Gaps)}
	scanned := len(runs)
	if runs = slices.DeleteFunc(runs, func(run *dataset.Run) bool { return !in.where.KeepsRun(wholeRun(run)) }); len(runs) == 0 {
		return nil, nil, errors.New("--where: no run passes all the filters together")
	}
	if scanned > len(runs) {
		d.Filtered = map[string]int{"runs_by_where": scanned - len(runs)}
	}
	if in.TR > 0 && slices.ContainsFunc(runs, func(run *dataset.Run) bool { return run.TR != runs[0].TR }) {
		return nil, nil, errors.New("--tr: the runs' own TRs differ; choose runs of one TR with --where")
	}
	return runs, d, nil
}

// splitter names the splits, and returns what tells those of a run. Unlike
// clips, it takes lists that overlap, so that the report can show the leak.
func (in *inputs) splitter(d *description) (func(*dataset.Run) []string, error) {
	options, names := plan.Options{ValidFrom: in.ValidFrom}, []string(nil)
	var splitters []*plan.Splitter
	for i := range max(len(in.lists), 1) {
		splitter, err := plan.NewSplitter(options, in.lists[i:min(i+1, len(in.lists))], nil)
		if err != nil {
			return nil, err
		}
		splitters, names = append(splitters, splitter), append(names, splitter.Names...)
	}
	d.nameSplits(names)
	return func(run *dataset.Run) (splits []string) {
		for _, splitter := range splitters {
			if split := splitter.Of(wholeRun(run)); split != plan.NoSplit {
				splits = append(splits, splitter.Names[split])
			}
		}
		return splits
	}, nil
}

func countGaps(storm *dataset.Storm) (gaps int) {
	for frame := range storm.Rows {
		if storm.GapBefore(frame) {
			gaps++
		}
	}
	return gaps
}

func sharedRuns(splits []Group, runs []*run) (shared []manifest.Overlap) {
	for i, a := range splits {
		for _, b := range splits[i+1:] {
			overlap, subjects := manifest.Overlap{Splits: [2]string{a.Name, b.Name}}, map[string]bool{}
			for _, r := range runs {
				if slices.Contains(r.splits, a.Name) && slices.Contains(r.splits, b.Name) {
					subjects[r.subject], overlap.Frames = true, overlap.Frames+r.length
				}
			}
			if overlap.Subjects = len(subjects); len(subjects) > 0 {
				shared = append(shared, overlap)
			}
		}
	}
	return shared
}
