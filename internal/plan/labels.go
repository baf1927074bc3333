package plan

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"fmriprep-go/events"
	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/field"
	"fmriprep-go/internal/prose"
	"fmriprep-go/internal/table"
)

// subjectColumns are the names under which tables list subjects.
var subjectColumns = []string{"subject", "sub", "subject_id", "participant_id", "eid"}

// Labels are the columns of a table of subjects that a job asked for.
type Labels struct {
	name      string
	header    []string
	columns   []string // those asked for
	keys      []string // those of columns that are the subject column
	bySubject map[string]field.Fields
}

// ParseLabels reads those of the wanted columns that the table has. key names
// its subject column; "" looks for the usual names.
func ParseLabels(file dataset.File, key string, wanted []string) (*Labels, error) {
	keys := subjectColumns
	if key != "" {
		keys = []string{key}
	}
	rows, err := openTable(file, slices.Concat(keys, wanted))
	if err != nil {
		return nil, err
	}
	subject, err := rows.FindAny(keys...)
	if err != nil {
		return nil, err
	}
	if subject < 0 {
		return nil, fmt.Errorf("%s has no column %s: name the subjects' with --labels-key; it has %s", file.Name, strings.Join(keys, " or "), prose.List(rows.Columns, 40))
	}
	labels, columns := &Labels{name: file.Name, header: rows.Columns, bySubject: map[string]field.Fields{}}, []int{subject}
	for _, name := range wanted {
		column, err := rows.FindAny(name)
		if err != nil {
			return nil, err
		}
		if column < 0 || name == events.Subject || labels.has(name) {
			continue
		}
		labels.columns, columns = append(labels.columns, name), append(columns, column)
		if column == subject {
			labels.keys = append(labels.keys, name)
		}
	}
	if len(labels.columns) == 0 {
		return nil, fmt.Errorf("%s has no column that --target, --keep-fields, --where or --split-by names; it has %s", file.Name, prose.List(rows.Columns, 40))
	}
	return labels, rows.Each(columns, labels.add)
}

func openTable(file dataset.File, wanted []string) (*table.Reader, error) {
	var distinct []string
	for _, name := range wanted {
		if name != "" && !slices.Contains(distinct, name) {
			distinct = append(distinct, name)
		}
	}
	return table.Open(file.Name, bytes.NewReader(file.Data), int64(len(file.Data)), distinct...)
}

func (l *Labels) add(row []field.Value) error {
	if row[0].Kind == field.Null {
		return nil
	}
	fields := make(field.Fields, len(l.columns))
	for i, name := range l.columns {
		fields[i] = field.Field{Name: name, Value: row[i+1]}
	}
	subject := subjectID(row[0].Text)
	for i, earlier := range l.bySubject[subject] {
		if earlier != fields[i] {
			return fmt.Errorf("the subject %s has two rows that differ in %s", row[0].Text, earlier.Name)
		}
	}
	l.bySubject[subject] = fields.Share()
	return nil
}

func subjectID(text string) string { return events.Folded(events.Subject, text) }

func (l *Labels) of(run *dataset.Run) field.Fields {
	if l == nil {
		return nil
	}
	return l.bySubject[subjectID(run.Subject())]
}

func (l *Labels) has(name string) bool { return l != nil && slices.Contains(l.columns, name) }

// require is requireField for a name that may be a misspelled column. l may be nil.
func (l *Labels) require(items []Item, flag, name string) error {
	err := requireField(items, flag, name)
	if err != nil && l != nil {
		return fmt.Errorf("%w; %s has %s", err, l.name, prose.List(l.header, 40))
	}
	return err
}

// isNumeric reports whether the column holds numbers and nothing else. One that
// mostly does is an error, since a stray text would turn a value into classes.
func (l *Labels) isNumeric(name string) (bool, error) {
	var numbers int
	var texts []string
	for _, fields := range l.bySubject {
		value, _ := fields.Get(name)
		if _, isNumber := value.Float(); isNumber {
			numbers++
		} else if value.Kind != field.Null {
			texts = append(texts, value.Text)
		}
	}
	if len(texts) > 0 && numbers > len(texts) {
		return false, fmt.Errorf("%s: %s holds numbers, but also %q: correct that, or pass --target-type class", l.name, name, slices.Min(texts))
	}
	return len(texts) == 0, nil
}

// check compares the table with the runs that the job looks at.
func (l *Labels) check(items []Item, shown []string, warn func(string)) error {
	unlisted, shadowed, listed := map[string]string{}, map[string]string{}, false
	for _, it := range items {
		if it.Labels == nil {
			unlisted[it.Run.Subject()] = it.Run.Subject()
			continue
		}
		listed = true
		for _, label := range it.Labels {
			switch own, found := it.Run.Get(label.Name); {
			case !found && it.detailsContradict(label):
				return fmt.Errorf("%s and the events or rows of the run %s differ in %s: rename the table's column", l.name, it.Run.Key, label.Name)
			case !found || own == label.Value:
			case slices.Contains(shown, label.Name):
				return fmt.Errorf("%s and the run %s differ in %s: rename the table's column", l.name, it.Run.Key, label.Name)
			default:
				shadowed[label.Name] = label.Name
			}
		}
	}
	if len(shadowed) > 0 {
		warn(fmt.Sprintf("%s and the runs differ in %s, and the runs' values count: to use the table's, rename its column", l.name, listValues(shadowed)))
	}
	switch {
	case !listed && len(items) > 0:
		return fmt.Errorf("%s has none of the runs' subjects, such as %q: check --labels-key", l.name, items[0].Run.Subject())
	case len(unlisted) > 0:
		warn(fmt.Sprintf("%s has no row for the subjects %s", l.name, listValues(unlisted)))
	}
	return nil
}

// detailsContradict reports whether an event or row would hide the label from some of the run's clips.
func (it Item) detailsContradict(label field.Field) bool {
	for detail := range it.details() {
		if value, _ := it.At(detail).Get(label.Name); value != label.Value {
			return true
		}
	}
	return false
}
