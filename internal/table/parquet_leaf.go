package table

import (
	"errors"
	"io"

	"github.com/parquet-go/parquet-go"

	"fmriprep-go/internal/field"
)

// leaf is a cursor over the stored values of one primitive column. After an
// error it yields nulls, so that its users need only check err once a cell.
type leaf struct {
	file    *parquet.File
	index   int
	convert func(parquet.Value) field.Value
	number  func(parquet.Value) float64 // nil unless the column holds plain numbers

	pages  parquet.Pages
	page   parquet.Page
	values parquet.ValueReader
	ready  []parquet.Value
	room   [128]parquet.Value
	err    error
}

// start moves to the first value of a row group that has rows.
func (l *leaf) start(group int) (err error) {
	defer func() { err = damaged(err, recover()) }()
	l.close()
	if err := checkPages(l.file, l.file.Size(), &l.file.Metadata().RowGroups[group].Columns[l.index].MetaData); err != nil {
		return err
	}
	l.pages = l.file.RowGroups()[group].ColumnChunks()[l.index].Pages()
	return nil
}

// finish checks that the row group was read to its end.
func (l *leaf) finish() error {
	if l.more() {
		return damaged(errors.New("a column has more values than the file has rows"), nil)
	}
	return l.err
}

func (l *leaf) close() {
	parquet.Release(l.page)
	if l.pages != nil {
		_ = l.pages.Close() // it only returns buffers to their pool
	}
	l.pages, l.page, l.values, l.ready = nil, nil, nil, nil
}

// more reports whether the row group has another value.
func (l *leaf) more() bool {
	if len(l.ready) == 0 && l.err == nil {
		l.err = l.fill()
	}
	return len(l.ready) > 0
}

func (l *leaf) fill() (err error) {
	defer func() { err = damaged(err, recover()) }()
	for {
		if l.values != nil {
			n, err := l.values.ReadValues(l.room[:])
			if err != nil && !errors.Is(err, io.EOF) {
				return err
			}
			if l.ready = l.room[:n]; n > 0 {
				return nil
			}
		}
		parquet.Release(l.page)
		l.page, l.values = nil, nil
		page, err := l.pages.ReadPage()
		if errors.Is(err, io.EOF) {
			return nil // if it is early, peek finds a value missing
		}
		if err != nil {
			return err
		}
		l.page, l.values = page, page.Values()
	}
}

// peek returns the next value, which is valid until the cursor is used after take.
func (l *leaf) peek() parquet.Value {
	if len(l.ready) > 0 || l.more() {
		return l.ready[0]
	}
	if l.err == nil {
		l.err = damaged(errors.New("a column has fewer values than the file has rows"), nil)
	}
	return parquet.Value{}
}

func (l *leaf) take() parquet.Value {
	value := l.peek()
	l.ready = l.ready[min(1, len(l.ready)):]
	return value
}

func (l *leaf) takeValue() field.Value {
	if value := l.take(); !value.IsNull() {
		return l.convert(value)
	}
	return field.Value{}
}
