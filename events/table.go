package events

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"fmriprep-go/internal/field"
	"fmriprep-go/internal/table"
)

// Table holds the events of many runs: a row per event, or a row per run with
// an events list. Rows belong to a run by a key column, or else by the fields
// spelled in the run's key.
type Table struct {
	name   string
	rows   *table.Reader
	reader *Reader
	// indexes has a function that groups the rows, once, for each set of columns that a key spells.
	indexes sync.Map
}

type tableIndex struct {
	names []string          // of the columns that match
	lists map[string]string // unparsed, since most runs of a table may go unused
	rows  map[string][]Event
}

// NewTable checks that data is a table of events. name is for errors.
func NewTable(name string, data []byte, reader *Reader) (*Table, error) {
	rows, err := table.Open(name, bytes.NewReader(data), int64(len(data)), Onset, listColumn, keyColumn, NSDImage, Duration, TrialType)
	if err != nil {
		return nil, err
	}
	has := func(name string) bool { _, ok := rows.Column(name); return ok }
	if timed := has(Onset) || has(listColumn) || has(frameIndex) && has(NSDImage); !timed {
		return nil, fmt.Errorf("%s has neither an onset nor an events column; it has %s", name, strings.Join(rows.Columns, ", "))
	}
	return &Table{name: name, rows: rows, reader: reader}, nil
}

const (
	keyColumn  = "key"
	listColumn = "events"
)

// Of returns the events of the run with this key, and the identity of the rows
// that they came from: "" if none. Two runs must not get the same identity.
func (t *Table) Of(key string, tr float64) (list []Event, rows string, err error) {
	index, rows, err := t.find(key)
	if err != nil {
		return nil, "", err
	}
	if text, found := index.lists[rows]; found {
		if list, err = t.reader.Parse([]byte(text), tr); err != nil {
			return nil, "", fmt.Errorf("%s: the events of %s: %w", t.name, key, err)
		}
		return list, rows, nil
	}
	if list = slices.Clone(index.rows[rows]); list == nil {
		return nil, "", nil
	}
	for i := range list {
		if list[i].Fields.Has(frameIndex) {
			list[i].Onset *= tr
		}
	}
	return list, rows, nil
}

// Unused returns, sorted, the identities of the rows that belong to none of these runs.
func (t *Table) Unused(keys []string) []string {
	var common *tableIndex
	used := map[string]bool{}
	for _, key := range keys {
		index, rows, err := t.find(key)
		if err != nil || common != nil && index != common {
			return nil // keys that spell different columns group the rows in different ways
		}
		common, used[rows] = index, true
	}
	if common == nil {
		return nil
	}
	all := slices.AppendSeq(slices.Collect(maps.Keys(common.rows)), maps.Keys(common.lists))
	slices.Sort(all)
	return slices.DeleteFunc(all, func(rows string) bool { return used[rows] })
}

// find returns the index that serves a key, and the key's identity in it.
func (t *Table) find(key string) (index *tableIndex, rows string, err error) {
	fields := KeyFields(key).Set(keyColumn, field.OfString(key))
	if index, err = t.indexFor(fields); err != nil {
		return nil, "", err
	}
	return index, identity(index.names, func(i int) string { value, _ := fields.Get(index.names[i]); return value.Text }), nil
}

func identity(names []string, text func(i int) string) string {
	var joined strings.Builder
	for i, name := range names {
		joined.WriteString(name + "=" + Folded(name, strings.TrimSpace(text(i))) + " ")
	}
	return strings.TrimSpace(joined.String())
}

// indexFor groups the table's rows by those of the fields that it has as columns.
func (t *Table) indexFor(fields field.Fields) (*tableIndex, error) {
	var inKey, shared []string
	for _, f := range fields {
		inKey = append(inKey, f.Name)
		if column, err := t.rows.FindAny(f.Name); err != nil {
			return nil, err
		} else if column >= 0 {
			shared = append(shared, f.Name)
		}
	}
	if len(shared) == 0 {
		return nil, fmt.Errorf("%s has no column that says whose events they are: it needs %s", t.name, strings.Join(inKey, " or "))
	}
	index, _ := t.indexes.LoadOrStore(strings.Join(shared, "_"), sync.OnceValues(func() (*tableIndex, error) { return t.group(shared) }))
	return index.(func() (*tableIndex, error))()
}

func (t *Table) group(inKey []string) (*tableIndex, error) {
	rows, names := t.rows, inKey
	if slices.Contains(names, keyColumn) {
		names = []string{keyColumn}
	}
	var columns []int
	for _, name := range names {
		column, _ := rows.Column(name)
		columns = append(columns, column)
	}
	index := &tableIndex{names: names, lists: map[string]string{}, rows: map[string][]Event{}}
	owner := func(row []field.Value) string { return identity(names, func(i int) string { return row[i].Text }) }
	if list, perRun := rows.Column(listColumn); perRun {
		return index, rows.Each(append(columns, list), func(row []field.Value) error {
			return index.addList(owner(row), row[len(names)])
		})
	}
	fieldNames, fieldColumns := eventColumns(rows, inKey)
	var fields field.Fields
	return index, rows.Each(append(columns, fieldColumns...), func(row []field.Value) error {
		if blank := slices.IndexFunc(row[:len(names)], func(v field.Value) bool { return strings.TrimSpace(v.Text) == "" }); blank >= 0 {
			return fmt.Errorf("its %s is empty", names[blank])
		}
		fields = fields[:0]
		for i, name := range fieldNames {
			value := row[len(names)+i]
			value.Text = strings.TrimSpace(value.Text) // in JSON and Parquet too, as in CSV
			fields = append(fields, field.Field{Name: name, Value: value})
		}
		event, err := t.reader.event(fields, 1)
		run := owner(row)
		index.rows[run] = append(index.rows[run], event)
		return err
	})
}

func (x *tableIndex) addList(run string, list field.Value) error {
	text := list.Text
	if list.Kind == field.Null {
		text = "[]"
	}
	if earlier, seen := x.lists[run]; seen && earlier != text {
		return errors.New("an earlier row has other events for " + run)
	}
	x.lists[run] = text
	return nil
}

// eventColumns returns the columns that describe an event and not its run,
// the known ones under their usual names.
func eventColumns(rows *table.Reader, inKey []string) (names []string, columns []int) {
	known := []string{Onset, Duration, TrialType, NSDImage}
	ofRun := append([]string{"tr", "n_frames", frameIndex}, inKey...)
	if _, timed := rows.Column(Onset); !timed {
		known = append(known, frameIndex)
	}
	taken := map[int]bool{}
	for _, name := range slices.Concat(known, ofRun) {
		if column, ok := rows.Column(name); ok && !taken[column] {
			taken[column] = true
			if slices.Contains(known, name) {
				names, columns = append(names, name), append(columns, column)
			}
		}
	}
	for column, name := range rows.Columns {
		if !taken[column] && name != "" && !slices.Contains(names, name) {
			names, columns = append(names, name), append(columns, column)
		}
	}
	return names, columns
}
