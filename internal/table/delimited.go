package table

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"fmriprep-go/internal/field"
)

// delimited is a CSV or TSV file.
type delimited struct {
	file *io.SectionReader
	layout
	width int
	// marks takes a pass over the file, so it waits until a cell is in doubt.
	marks func() ([]decimalMarks, error)
}

func openDelimited(file *io.SectionReader, head string, wanted []string) ([]string, rowSource, error) {
	found, err := findLayout(head, wanted)
	if err != nil {
		return nil, nil, err
	}
	d := &delimited{file: file, layout: found, width: max(1, span(found.header.cells))}
	d.marks = sync.OnceValues(d.findMarks)
	return found.header.cells[:d.width], d, nil
}

func (d *delimited) each(columns []int, use func([]field.Value) error) error {
	row := make([]field.Value, len(columns))
	return d.eachRecord(func(cells []string) (err error) {
		for i, column := range columns {
			row[i] = parseCell(cells[column])
			if d.dependsOnLocale(cells[column], row[i].Kind) {
				if row[i], err = d.parseLocal(cells[column], column); err != nil {
					return err
				}
			}
		}
		return use(row)
	})
}

// eachRecord calls use with the cells of every row below the header.
func (d *delimited) eachRecord(use func(cells []string) error) error {
	reader := records{lines: newLines(decode(d.file)), separator: d.separator}
	for range d.header.line - 1 {
		reader.next()
	}
	err := reader.read()
	for err == nil {
		if err = reader.read(); err != nil {
			break
		}
		cells, filled := reader.cells, span(reader.cells)
		switch {
		case filled == 0 && (d.width > 1 || !reader.quoted): // "" alone is how one missing value is written
		case len(cells) < d.width && strings.HasPrefix(cells[0], "#"):
		case len(cells) < d.width || filled > d.width:
			err = atLine(reader.line, fmt.Errorf("the row has %d cells, but the header on line %d has %d", len(cells), d.header.line, d.width))
		default:
			if err := use(cells[:d.width]); err != nil {
				if later, ok := errors.AsType[laterFault](err); ok {
					return later.error
				}
				return atLine(reader.line, err)
			}
		}
	}
	if errors.Is(err, errNoMoreRecords) {
		return nil
	}
	return err
}
