package plan

import (
	"fmt"
	"iter"
	"maps"
	"slices"

	"fmriprep-go/events"
	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/field"
	"fmriprep-go/internal/prose"
)

// Item is what a clip takes its fields from: a run, with one of its events or
// one of its storm's rows, and with its subject's labels.
type Item struct {
	Run *dataset.Run
	// Detail is the position of the event or the row, or WholeRun.
	Detail int
	Labels field.Fields
}

// WholeRun is the Detail of an Item that has neither event nor row.
const WholeRun = -1

// Get returns a field of the run, else of the event or row, else of the labels.
func (it Item) Get(name string) (field.Value, bool) {
	value, found := it.Run.Get(name)
	switch {
	case found || it.Detail == WholeRun:
	case it.Run.Storm != nil:
		value, found = it.Run.Storm.Rows[it.Detail].Fields.Get(name)
	default:
		value, found = it.Run.Events[it.Detail].Get(name)
	}
	if !found {
		return it.Labels.Get(name)
	}
	return value, true
}

// At returns the same run with another detail.
func (it Item) At(detail int) Item { return Item{it.Run, detail, it.Labels} }

func (it Item) details() int {
	if it.Run.Storm != nil {
		return len(it.Run.Storm.Rows)
	}
	return len(it.Run.Events)
}

// appendDetail appends the fields of the event or row.
func (it Item) appendDetail(dst field.Fields) field.Fields {
	switch {
	case it.Detail == WholeRun:
		return dst
	case it.Run.Storm != nil:
		return append(dst, it.Run.Storm.Rows[it.Detail].Fields...)
	}
	event := &it.Run.Events[it.Detail]
	for _, name := range []string{events.Onset, events.Duration} {
		if value, found := event.Get(name); found {
			dst = append(dst, field.Field{Name: name, Value: value})
		}
	}
	return append(dst, event.Fields...)
}

// Items returns an Item for each whole run. labels may be nil.
func Items(runs []*dataset.Run, labels *Labels) []Item {
	items := make([]Item, len(runs))
	for i, run := range runs {
		items[i] = Item{run, WholeRun, labels.of(run)}
	}
	return items
}

// values yields the non-null values that a field has in these runs, or in their events or rows.
func values(items []Item, name string) iter.Seq[field.Value] {
	return func(yield func(field.Value) bool) {
		for _, it := range items {
			first, end := 0, it.details()
			if _, found := it.Get(name); found {
				first, end = WholeRun, 0
			}
			for detail := first; detail < end; detail++ {
				if value, _ := it.At(detail).Get(name); value.Kind != field.Null && !yield(value) {
					return
				}
			}
		}
	}
}

// spellings returns how each value of a field is spelled, by its canonical form.
func spellings(items []Item, name string, canonical func(name, text string) string) map[string]string {
	found := map[string]string{}
	for value := range values(items, name) {
		found[canonical(name, value.Text)] = value.Text
	}
	return found
}

// requireField returns an error, which lists the fields that there are, if no item has this one.
func requireField(items []Item, flag, name string) error {
	for range values(items, name) {
		return nil
	}
	names, detailed := map[string]string{dataset.KeyField: dataset.KeyField}, false
	for _, it := range items {
		fields := slices.Concat(it.Run.Fields, it.Labels)
		if it.details() > 0 {
			fields, detailed = it.At(0).appendDetail(fields), true
		}
		for _, f := range fields {
			names[f.Name] = f.Name
		}
	}
	hint := ""
	if !detailed {
		hint = "; an event's field needs events, which clips reads with --mode event"
	}
	return fmt.Errorf("%s: nothing has a value in the field %q; the fields are %s%s", flag, name, listValues(names), hint)
}

func listValues(set map[string]string) string { return prose.List(slices.Sorted(maps.Values(set)), 40) }
