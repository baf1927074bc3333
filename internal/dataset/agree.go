package dataset

import (
	"fmt"
	"slices"
	"strings"
	"unique"

	"fmriprep-go/events"
	"fmriprep-go/internal/npy"
	"fmriprep-go/mask"
)

// Share makes a catalog that was loaded from disk as small as a fresh one.
func (c Catalog) Share(reader *events.Reader) {
	for i := range c.Runs {
		run := &c.Runs[i]
		run.Fields.Share()
		run.Mask.Bits = unique.Make(run.Mask.Bits).Value()
		for j := range run.Events {
			run.Events[j].Fields = reader.Share(run.Events[j].Fields)
		}
	}
}

// Gather returns the runs of all catalogs in input order. Runs whose frames or
// mask differ from those of most others join the catalogs' faults. A key that
// occurs twice is an error.
func (r *Root) Gather(catalogs []*Catalog) (runs []*Run, faults []Fault, err error) {
	for _, catalog := range catalogs {
		faults = append(faults, catalog.Faults...)
		for i := range catalog.Runs {
			runs = append(runs, &catalog.Runs[i])
		}
	}
	if r.Dataset == TCIR {
		runs, err = r.mergeStorms(runs)
		return runs, nil, err
	}
	if err := r.checkDistinct(runs); err != nil {
		return nil, nil, err
	}
	usualFrames := majority(runs, describeFrames)
	usualMask := majority(runs, func(run *Run) mask.Mask { return run.Mask })
	runs = slices.DeleteFunc(runs, func(run *Run) bool {
		var cause string
		switch frames := describeFrames(run); {
		case frames != usualFrames:
			cause = fmt.Sprintf("its frames (%s) differ from the other runs' (%s)", frames, usualFrames)
		case run.Mask != usualMask && !run.Mask.IsZero():
			cause = "its mask differs from the other runs'"
		default:
			return false
		}
		faults = append(faults, r.Fault(run, cause))
		return true
	})
	return runs, faults, nil
}

// Fault blames a run.
func (r *Root) Fault(run *Run, cause string) Fault {
	input := r.Inputs[run.Input]
	return Fault{Input: input.Name, Key: run.Key, Cause: cause, Shown: input.String()}
}

func (r *Root) checkDistinct(runs []*Run) error {
	byKey, byRows := make(map[string]*Run, len(runs)), map[string]*Run{}
	for _, run := range runs {
		if first := byKey[run.Key]; first != nil {
			return fmt.Errorf("the run %s occurs twice: in %s and in %s", run.Key, r.Inputs[first.Input], r.Inputs[run.Input])
		}
		if first := byRows[run.EventRows]; first != nil && run.EventRows != "" {
			return fmt.Errorf("--events: the rows with %s fit both %s and %s; add a key column, or the columns that tell them apart", run.EventRows, first.Key, run.Key)
		}
		byKey[run.Key], byRows[run.EventRows] = run, run
	}
	return nil
}

func describeFrames(run *Run) string {
	var arrays []string
	for _, array := range run.Arrays {
		arrays = append(arrays, fmt.Sprint(array.Name, " of ", array.DType, " with width ", array.Shape[1:]))
	}
	for _, stat := range run.Stats {
		arrays = append(arrays, fmt.Sprint(stat.Name, " of ", npy.Header{Shape: stat.Shape}.Items(), " values"))
	}
	return strings.Join(arrays, ", ")
}

// majority returns the most common non-zero trait; of equals, the one that gets there first.
func majority[T comparable](runs []*Run, trait func(*Run) T) T {
	var zero, usual T
	counts := map[T]int{}
	for _, run := range runs {
		if value := trait(run); value != zero {
			if counts[value]++; counts[value] > counts[usual] {
				usual = value
			}
		}
	}
	return usual
}
