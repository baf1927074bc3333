// Package tcir reads the Tropical Cyclone for Image-to-intensity Regression
// dataset: satellite frames in a matrix, and a table with a row for each frame.
// It also cleans, measures and normalises the frames.
package tcir

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"fmriprep-go/internal/field"
	"fmriprep-go/internal/hdf5"
	"fmriprep-go/internal/table"
)

// Names holds the names of the dataset's files, without extensions. The last is the test set.
var Names = [3]string{"TCIR-ATLN_EPAC_WPAC", "TCIR-CPAC_IO_SH", "TCIR-ALL_2017"}

// Info is the table of one file.
type Info struct {
	// Storms is in order of first appearance.
	Storms []Storm
}

// Storm is the rows that share an ID. Its slices have one item for each row.
type Storm struct {
	ID   string // in upper case
	Year int    // from the ID
	// Rows holds the storm's rows of the matrix, in file order. They need not be adjacent.
	Rows []int
	// Hours holds each row's time, in hours since 1970.
	Hours []int64
	Vmax  []float64
	// Fields holds every column but ID: the dataset's own, under their published
	// names and in their published order, then any others. The time is the
	// string YYYYMMDDHH, and the dataset's numbers are Float, or null if missing.
	Fields []field.Fields
}

// Check reports whether the table has a row for each frame of m.
func (i Info) Check(m *Matrix) error {
	rows := 0
	for _, storm := range i.Storms {
		rows += len(storm.Rows)
	}
	if rows != m.Rows {
		return fmt.Errorf("the info has %d rows but the matrix has %d frames", rows, m.Rows)
	}
	return nil
}

// ReadInfoH5 reads the table of an HDF5 file.
func ReadInfoH5(r io.ReaderAt, size int64) (Info, error) {
	file, err := hdf5.Open(r, size)
	if err != nil {
		return Info{}, err
	}
	columns, err := file.Frame("info")
	if err != nil {
		return Info{}, err
	}
	names, rows := make([]string, len(columns)), 0
	for i, column := range columns {
		names[i], rows = column.Name, len(column.Values)
	}
	return newInfo(names, rows, func(row, column int) field.Value { return valueOf(columns[column].Values[row]) })
}

// ReadInfoTable reads the table from a file such as NAME.csv, given its name and content.
func ReadInfoTable(name string, data []byte) (Info, error) {
	t, err := table.Read(name, data, required...)
	if err != nil {
		return Info{}, cmp.Or(errors.Unwrap(err), err) // without the file's name, like every error here
	}
	return newInfo(t.Columns, len(t.Rows), func(row, column int) field.Value { return t.Rows[row][column] })
}

// valueOf gives a frame's value as it would be read from the frame's CSV.
func valueOf(value any) field.Value {
	switch v := value.(type) {
	case string:
		return field.OfString(v)
	case bool:
		return field.OfBool(v)
	case int64:
		return field.OfInt(v)
	case uint64:
		return field.Value{Kind: field.Int, Text: strconv.FormatUint(v, 10)}
	case float32:
		return field.OfFloat(float64(v), 32)
	case float64:
		return field.OfFloat(v, 64)
	case time.Time:
		return field.OfString(v.Format(time.DateTime + ".999999999"))
	}
	return field.Value{}
}

const (
	columnID   = "ID"
	columnSet  = "data_set"
	columnTime = "time"
	columnVmax = "Vmax"
)

var (
	published = []string{columnID, columnSet, "lon", "lat", columnTime, columnVmax, "R35_4qAVG", "MSLP"}
	required  = []string{columnID, columnTime, columnVmax}
)

type column struct {
	name  string
	index int // in the file
	rank  int // in published, or past it
}

// arrange names and orders the columns, ID first. It drops the unnamed index that pandas writes to a CSV.
func arrange(names []string) ([]column, error) {
	var columns []column
	seen := map[string]bool{}
	for i, name := range names {
		name = strings.TrimSpace(name)
		if name == "" || strings.HasPrefix(name, "Unnamed: ") {
			continue
		}
		rank, known := table.Header{Columns: published}.Column(name)
		if known {
			name = published[rank]
		} else {
			rank = len(published)
		}
		if seen[name] {
			return nil, fmt.Errorf("the info has the column %.40q twice", name)
		}
		seen[name] = true
		columns = append(columns, column{name, i, rank})
	}
	for _, name := range required {
		if !seen[name] {
			return nil, fmt.Errorf("the info lacks the column %s; it has %.40q", name, names[:min(len(names), 20)])
		}
	}
	slices.SortStableFunc(columns, func(a, b column) int { return a.rank - b.rank })
	return columns, nil
}

func newInfo(names []string, rows int, cell func(row, column int) field.Value) (Info, error) {
	columns, err := arrange(names)
	if err != nil {
		return Info{}, err
	}
	if rows == 0 {
		return Info{}, errors.New("the info has no rows")
	}
	var info Info
	places := map[string]int{}
	for row := range rows {
		r := record{fields: make(field.Fields, 0, len(columns)-1)}
		for i := 0; i < len(columns) && err == nil; i++ {
			err = r.set(columns[i], tidy(cell(row, columns[i].index)))
		}
		if err == nil {
			err = info.add(r, row, places)
		}
		if err != nil {
			return Info{}, fmt.Errorf("row %d of the info: %w", row+1, err)
		}
	}
	return info, nil
}

// add appends a row to its storm, whose index is in places unless it is new.
func (i *Info) add(r record, row int, places map[string]int) error {
	place, seen := places[r.id]
	if !seen {
		year, err := yearOf(r.id, r.time)
		if err != nil {
			return err
		}
		place, places[r.id] = len(i.Storms), len(i.Storms)
		i.Storms = append(i.Storms, Storm{ID: r.id, Year: year})
	}
	s := &i.Storms[place]
	s.Rows, s.Hours = append(s.Rows, row), append(s.Hours, r.time.Unix()/secondsPerHour)
	s.Vmax, s.Fields = append(s.Vmax, r.vmax), append(s.Fields, r.fields)
	return nil
}

// record is one row of the table.
type record struct {
	id     string
	time   time.Time
	vmax   float64
	fields field.Fields
}

func (r *record) set(c column, value field.Value) (err error) {
	switch {
	case value.Kind == field.Null:
		if c.name == columnVmax {
			return fmt.Errorf("%s is missing or not finite", c.name)
		} else if slices.Contains(required, c.name) {
			return fmt.Errorf("%s is missing", c.name)
		}
	case c.name == columnID:
		r.id = strings.ToUpper(plainText(value))
		return nil
	case c.name == columnSet:
		value = field.OfString(value.Text)
	case c.name == columnTime:
		r.time, err = parseTime(plainText(value))
		value = field.OfString(r.time.Format(timeLayout))
	case c.rank < len(published):
		x, err := strconv.ParseFloat(value.Text, 64)
		if err != nil || c.name == columnVmax && (math.IsNaN(x) || math.IsInf(x, 0)) {
			return fmt.Errorf("%s is %.40q, which is not a finite number", c.name, value.Text)
		}
		if value = field.OfFloat(x, 64); c.name == columnVmax {
			r.vmax = x
		}
	}
	r.fields = append(r.fields, field.Field{Name: c.name, Value: value})
	return err
}

// tidy removes the differences between the ways in which one value may be stored.
func tidy(value field.Value) field.Value {
	switch value.Kind {
	case field.String:
		if value.Text = strings.TrimSpace(value.Text); value.Text == "" {
			return field.Value{}
		}
	case field.Float:
		if x, ok := value.Float(); ok {
			return field.OfFloat(x, 64)
		}
	}
	return value
}

// plainText returns a string, or the digits of a whole number even if it was stored as a float.
func plainText(value field.Value) string {
	if n, ok := value.Int(); ok {
		return strconv.FormatInt(n, 10)
	}
	return value.Text
}
