package plan

import (
	"fmt"
	"slices"
	"strings"

	"fmriprep-go/events"
	"fmriprep-go/internal/field"
	"fmriprep-go/internal/prose"
)

// Where is the filters of --where, all of which must hold.
type Where []filter

type filter struct {
	field  string
	negate bool
	typed  []string
	values map[string]bool
}

// ParseWhere reads filters of the forms FIELD=V1,V2 and FIELD!=V1,V2.
func ParseWhere(specs []string) (Where, error) {
	var where Where
	for _, spec := range specs {
		name, list, _ := strings.Cut(spec, "=")
		name, negate := strings.CutSuffix(name, "!")
		f := filter{field: strings.TrimSpace(name), negate: negate, values: map[string]bool{}}
		for value := range strings.SplitSeq(list, ",") {
			if value = strings.TrimSpace(value); value != "" {
				f.typed, f.values[events.Canonical(f.field, value)] = append(f.typed, value), true
			}
		}
		if f.field == "" || len(f.typed) == 0 {
			return nil, fmt.Errorf("--where %q: write FIELD=V1,V2 or FIELD!=V1,V2", spec)
		}
		where = append(where, f)
	}
	return where, nil
}

// Fields returns the fields that the filters look at.
func (w Where) Fields() []string {
	var names []string
	for _, f := range w {
		names = append(names, f.field)
	}
	return names
}

// Keeps reports whether an item passes. One that lacks a field equals no value of it.
func (w Where) Keeps(it Item) bool {
	for _, f := range w {
		if value, _ := it.Get(f.field); !f.passes(value) {
			return false
		}
	}
	return true
}

// KeepsRun reports whether a run passes, or one of its events or rows does.
func (w Where) KeepsRun(it Item) bool {
	undecided := false
	for _, f := range w {
		value, found := it.Get(f.field)
		if !found && it.details() > 0 {
			undecided = true
		} else if !f.passes(value) {
			return false
		}
	}
	for detail := 0; undecided && detail < it.details(); detail++ {
		if w.Keeps(it.At(detail)) {
			return true
		}
	}
	return !undecided
}

func (f filter) passes(value field.Value) bool {
	return (value.Kind != field.Null && f.values[events.Canonical(f.field, value.Text)]) != f.negate
}

// Check returns an error for a filter that matches nothing, and warns of any other value that does not occur.
func (w Where) Check(items []Item, warn func(string)) error {
	for _, f := range w {
		if err := checkOccur(items, "--where", f.field, f.typed, f.negate, warn); err != nil {
			return err
		}
	}
	return nil
}

func checkOccur(items []Item, flag, name string, typed []string, optional bool, warn func(string)) error {
	if err := requireField(items, flag, name); err != nil {
		return err
	}
	present := spellings(items, name, events.Canonical)
	absent := slices.DeleteFunc(slices.Clone(typed), func(text string) bool {
		_, found := present[events.Canonical(name, text)]
		return found
	})
	if len(absent) == 0 {
		return nil
	}
	complaint := fmt.Errorf("%s: %s is never %s; its values are %s", flag, name, prose.List(absent, 10), listValues(present))
	// A value that differs from a real one only in case is a slip, and would select the wrong data.
	folded := spellings(items, name, events.Folded)
	slipped := slices.ContainsFunc(absent, func(text string) bool { return folded[events.Folded(name, text)] != "" })
	if slipped || len(absent) == len(typed) && !optional {
		return complaint
	}
	warn(complaint.Error())
	return nil
}
