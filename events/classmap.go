package events

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"fmriprep-go/internal/field"
	"fmriprep-go/internal/npy"
)

// MaxClass is the highest class id.
const MaxClass = 1<<20 - 1

// ClassMap gives labels their class ids. Several labels may share one.
type ClassMap map[string]int

// NewClassMap numbers the labels in sorted order: by value if all are numbers.
func NewClassMap(labels []field.Value) ClassMap {
	order := func(a, b field.Value) int { return strings.Compare(a.Text, b.Text) }
	if !slices.ContainsFunc(labels, func(v field.Value) bool { _, number := v.Float(); return !number }) {
		order = func(a, b field.Value) int {
			x, _ := a.Float()
			y, _ := b.Float()
			return cmp.Or(cmp.Compare(x, y), strings.Compare(a.Text, b.Text))
		}
	}
	classes := ClassMap{}
	for _, label := range slices.SortedFunc(slices.Values(labels), order) {
		if _, seen := classes[label.Text]; !seen {
			classes[label.Text] = len(classes)
		}
	}
	return classes
}

// IsClassArray reports whether ParseClassMap takes data for an array over NSD's images.
func IsClassArray(data []byte) bool { return bytes.HasPrefix(data, []byte(npy.Magic)) }

// ParseClassMap reads JSON {label: id}, or a .npy of ids indexed by 0-based
// nsd_id. A negative id means that the label has no class.
func ParseClassMap(data []byte) (ClassMap, error) {
	if IsClassArray(data) {
		return parseClassArray(data)
	}
	fields, err := field.ParseObject(data)
	if err != nil {
		return nil, err
	}
	classes := ClassMap{}
	for _, f := range fields {
		id, ok := f.Value.Int()
		if !ok {
			return nil, fmt.Errorf("the id of %q is %s, not a whole number", f.Name, f.Value.AppendJSON(nil))
		}
		if err := classes.add(f.Name, id); err != nil {
			return nil, err
		}
	}
	return classes, nil
}

func parseClassArray(data []byte) (ClassMap, error) {
	array, err := npy.Parse(data)
	if err != nil {
		return nil, err
	}
	ids, err := array.Int64s()
	if err != nil {
		return nil, err
	}
	if len(array.Shape) == 0 || slices.Max(array.Shape) != len(ids) {
		return nil, errors.New("a class array must have one id per image, and so one axis")
	}
	classes := ClassMap{}
	for image, id := range ids {
		if err := classes.add(strconv.Itoa(image), id); err != nil {
			return nil, err
		}
	}
	return classes, nil
}

func (c ClassMap) add(label string, id int64) error {
	if id > MaxClass {
		return fmt.Errorf("the id of %q is %d, past the limit of %d", label, id, MaxClass)
	}
	if id >= 0 {
		c[label] = int(id)
	}
	return nil
}

// Labels returns the labels in order of id.
func (c ClassMap) Labels() []string {
	return slices.SortedFunc(maps.Keys(c), func(a, b string) int { return cmp.Or(c[a]-c[b], strings.Compare(a, b)) })
}

// Encode returns the map as JSON, in order of id.
func (c ClassMap) Encode() []byte {
	data := []byte("{")
	for i, label := range c.Labels() {
		if i > 0 {
			data = append(data, ',')
		}
		data = fmt.Appendf(data, "\n  %s: %d", field.OfString(label).AppendJSON(nil), c[label])
	}
	return append(data, "\n}\n"...)
}
