// Package table reads the tables and lists that users bring: CSV, TSV, JSON
// Lines, JSON lists and Parquet, told apart by their content.
package table

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"slices"

	"fmriprep-go/internal/field"
)

const (
	maxRows      = math.MaxInt32
	maxColumns   = 1 << 15
	maxRowBytes  = 16 << 20
	maxHeldBytes = 2 << 30 // of a table that is held in memory whole
	cellBytes    = 24      // a field.Value without its text
)

var errTooWide = fmt.Errorf("the table has more than %d columns", maxColumns)

// Table is a whole table in memory. Every row has one value for each column.
type Table struct {
	Header
	Rows [][]field.Value
}

// Read reads a whole table. Its arguments and errors are those of Open.
func Read(name string, data []byte, wanted ...string) (*Table, error) {
	reader, err := Open(name, bytes.NewReader(data), int64(len(data)), wanted...)
	if err != nil {
		return nil, err
	}
	table := &Table{Header: reader.Header}
	var held int64
	err = reader.Each(nil, func(row []field.Value) error {
		for _, value := range row {
			held += cellBytes + int64(len(value.Text))
		}
		if held > maxHeldBytes {
			return fmt.Errorf("the table takes more than %d GiB of memory", maxHeldBytes>>30)
		}
		table.Rows = append(table.Rows, slices.Clone(row))
		return nil
	})
	if err != nil {
		return nil, err
	}
	return table, nil
}

// Reader streams a table. Each of its methods reads from the first row on,
// and several may run at once.
type Reader struct {
	Header
	rows rowSource
}

// rowSource is one format's rows. Its errors give the line or row.
type rowSource interface {
	each(columns []int, use func(row []field.Value) error) error
}

// Open reads the header of the table in r. Wanted names the columns that the
// caller will look for: they help to find the header below title rows, and may
// be absent, but not repeated. All errors start with name.
func Open(name string, r io.ReaderAt, size int64, wanted ...string) (*Reader, error) {
	reader := &Reader{name: name}
	var err error
	if reader.Columns, reader.rows, err = openFormat(io.NewSectionReader(r, 0, size), wanted); err != nil {
		return nil, reader.named(err)
	}
	if len(reader.Columns) > maxColumns {
		return nil, reader.named(errTooWide)
	}
	for _, column := range wanted {
		if len(reader.matches(column)) > 1 {
			_, err := reader.Find(column)
			return nil, err
		}
	}
	return reader, nil
}

func openFormat(file *io.SectionReader, wanted []string) ([]string, rowSource, error) {
	head, err := readHead(file)
	switch {
	case err != nil:
		return nil, nil, err
	case isParquet(head):
		return openParquet(file)
	}
	if err := refuseOtherFormats(head); err != nil {
		return nil, nil, err
	}
	switch {
	case jsonList.MatchString(head):
		return openJSONList(file)
	case jsonLines.MatchString(head):
		return openJSONLines(file)
	default:
		return openDelimited(file, head, wanted)
	}
}

// Each calls use with the given columns of every row, or all columns if nil.
// The row is reused. Its texts stay valid, but one that is kept keeps its block
// of the file in memory. Errors, those of use too, get the name and the line or row.
func (r *Reader) Each(columns []int, use func(row []field.Value) error) error {
	if columns == nil {
		for i := range r.Columns {
			columns = append(columns, i)
		}
	}
	return r.named(r.rows.each(columns, use))
}

// EachNumber is Each for one column that must hold a finite number in every
// row. It is much faster on Parquet, whose numbers it does not turn into text.
func (r *Reader) EachNumber(column int, use func(float64) error) error {
	if file, ok := r.rows.(*parquetFile); ok {
		return r.named(file.eachNumber(column, use))
	}
	return r.Each([]int{column}, func(row []field.Value) error {
		x, err := number(r.Columns[column], row[0])
		if err != nil {
			return err
		}
		return use(x)
	})
}

func number(column string, value field.Value) (float64, error) {
	if value.Kind == field.String {
		value = parseCell(value.Text)
	}
	x, ok := value.Float()
	switch {
	case ok:
		return x, nil
	case value.Kind == field.Null:
		return 0, fmt.Errorf("column %q is empty or not finite, but must hold a number", column)
	default:
		return 0, fmt.Errorf("column %q holds %.40q, which is not a finite number", column, value.Text)
	}
}
