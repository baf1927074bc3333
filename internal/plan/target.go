package plan

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"fmriprep-go/events"
	"fmriprep-go/internal/field"
	"fmriprep-go/internal/manifest"
	"fmriprep-go/internal/prose"
)

// classes gives the labels of a target their ids.
type classes struct {
	field   string
	ids     events.ClassMap // nil where a label is its own id
	folded  map[string]int  // -1 where spellings disagree
	byImage bool
}

func newClasses(target string, ids events.ClassMap, byImage bool) *classes {
	c := &classes{field: target, ids: ids, folded: map[string]int{}, byImage: byImage}
	for label, id := range ids {
		label = events.Folded(target, label)
		if other, seen := c.folded[label]; seen && other != id {
			id = -1
		}
		c.folded[label] = id
	}
	return c
}

func (c *classes) of(label string) (id int, found bool) {
	if c.ids == nil {
		id, err := strconv.Atoi(label)
		return id, err == nil && id >= 0
	}
	if id, found = c.ids[label]; !found {
		id, found = c.folded[events.Folded(c.field, label)]
	}
	return id, found && id >= 0
}

// names returns a name for each id: its label if it has exactly one, else its number.
func (c *classes) names() []string {
	if len(c.ids) == 0 {
		return nil
	}
	labels := make([][]string, slices.Max(slices.Collect(maps.Values(c.ids)))+1)
	for label, id := range c.ids {
		labels[id] = append(labels[id], label)
	}
	names := make([]string, len(labels))
	for id := range names {
		names[id] = strconv.Itoa(id)
		if len(labels[id]) == 1 && !c.byImage {
			names[id] = labels[id][0]
			continue
		}
		for _, taken := c.ids[names[id]]; taken && !c.byImage; _, taken = c.ids[names[id]] {
			names[id] = "class_" + names[id]
		}
	}
	return names
}

// target returns an item's label, and whether it can be a clip's target.
func (s *Selector) target(it Item) (label field.Value, usable bool) {
	if s.Target == "" {
		return label, true
	}
	label, _ = it.Get(s.Target)
	if label = label.Normalized(); label.Kind == field.Null || s.classes == nil {
		return label, label.Kind != field.Null
	}
	_, usable = s.classes.of(label.Text)
	return label, usable
}

// className returns what an item's clips are counted under, or "".
func (s *Selector) className(it Item) string {
	if s.TargetType != manifest.Class {
		trialType, _ := it.Get(events.TrialType)
		return trialType.Text
	}
	label, usable := s.target(it)
	switch {
	case !s.tables.ByImage:
		return label.Text
	case !usable:
		return "" // an image's number would pass for a class's
	}
	id, _ := s.classes.of(label.Text)
	return strconv.Itoa(id)
}

// settleTarget decides the target's type and classes from every run that was scanned.
func (s *Selector) settleTarget(scanned []Item) error {
	if s.Target == "" {
		return nil
	}
	if err := s.tables.Labels.require(scanned, "--target", s.Target); err != nil {
		return err
	}
	if s.TargetType == "" {
		numeric, err := s.isNumeric(scanned)
		if err != nil {
			return err
		}
		if s.TargetType = manifest.Class; numeric {
			s.TargetType = manifest.Value
		}
	}
	if s.TargetType == manifest.Value {
		s.classes = nil
		return s.checkValues(scanned)
	}
	if s.classes != nil {
		return s.checkClasses(scanned)
	}
	ids, err := s.defaultClasses(scanned)
	s.classes = newClasses(s.Target, ids, false)
	return err
}

func (s *Selector) isNumeric(scanned []Item) (bool, error) {
	switch {
	case s.classes != nil:
		return false, nil
	case s.tables.Labels.has(s.Target):
		return s.tables.Labels.isNumeric(s.Target)
	}
	return s.ValidFrom != 0 && s.checkValues(scanned) == nil, nil
}

func (s *Selector) checkValues(scanned []Item) error {
	for value := range values(scanned, s.Target) {
		if x, isNumber := value.Float(); !isNumber || math.Abs(x) > math.MaxFloat32 {
			return fmt.Errorf("--target-type value: %s has the value %q, which is not a float32 number", s.Target, value.Text)
		}
	}
	return nil
}

// checkClasses refuses a class map that was made for another field.
func (s *Selector) checkClasses(scanned []Item) error {
	for value := range values(scanned, s.Target) {
		if _, found := s.classes.of(value.Normalized().Text); found {
			return nil
		}
	}
	return fmt.Errorf("the class map gives no class to any value of %s: it has %s, and the values are %s",
		s.Target, prose.List(s.classes.ids.Labels(), 10), listValues(spellings(scanned, s.Target, events.Canonical)))
}

func (s *Selector) defaultClasses(scanned []Item) (events.ClassMap, error) {
	if s.Target == events.NSDImage {
		return nil, nil
	}
	labels := map[field.Value]bool{}
	if s.Target == events.TrialType && len(s.Conditions) > 0 {
		for _, condition := range s.Conditions {
			labels[field.OfString(condition)] = true
		}
	} else {
		for value := range values(scanned, s.Target) {
			labels[value.Normalized()] = true
		}
	}
	ids := events.NewClassMap(slices.Collect(maps.Keys(labels)))
	if len(ids) > events.MaxClass {
		return nil, fmt.Errorf("--target: %s has %d labels, past the limit of %d", s.Target, len(ids), events.MaxClass)
	}
	spelled := map[string]string{}
	for _, label := range ids.Labels() {
		if other, seen := spelled[events.Folded(s.Target, label)]; seen && (s.tables.Labels.has(s.Target) || s.Target == events.Subject) {
			return nil, fmt.Errorf("--target: %s has both %q and %q: spell them alike, or give their ids with --class-map", s.Target, other, label)
		}
		spelled[events.Folded(s.Target, label)] = label
	}
	return ids, nil
}
