package table

import (
	"cmp"
	"errors"
	"strings"
)

// noSeparator stands for the separator of a table of one column: no line holds it.
const noSeparator = '\n'

// errNoMoreRecords is not io.EOF, which the error of a broken connection can wrap.
var errNoMoreRecords = errors.New("no more records")

// records splits lines into trimmed cells. Unlike encoding/csv it takes spaces
// around quotes and quotes inside a plain cell, yet refuses a quote left open.
type records struct {
	*lines
	separator byte
	cells     []string
	line      int  // where the record starts
	quoted    bool // whether any cell was
}

// read moves to the next record, and returns errNoMoreRecords after the last.
func (r *records) read() error {
	rest, ok := r.next()
	if !ok {
		return cmp.Or(r.err, errNoMoreRecords)
	}
	r.line, r.cells, r.quoted = r.number, r.cells[:0], false
	for more := true; more; {
		if len(r.cells) > maxColumns {
			return atLine(r.line, errTooWide)
		}
		cell, after, found := cutByte(rest, r.separator)
		if cell = strings.TrimSpace(cell); strings.HasPrefix(cell, `"`) {
			var err error
			if cell, after, found, err = r.unquote(rest); err != nil {
				return atLine(r.line, err)
			}
		}
		r.cells = append(r.cells, cell)
		rest, more = after, found
	}
	return nil
}

// unquote reads the quoted cell that text starts with, over several lines if need be.
func (r *records) unquote(text string) (cell, rest string, more bool, err error) {
	r.quoted = true
	_, rest, _ = cutByte(text, '"')
	var whole strings.Builder
	for closed := false; !closed; {
		cell, rest, closed = cutByte(rest, '"')
		whole.WriteString(cell)
		switch {
		case !closed:
			var ok bool
			if rest, ok = r.next(); !ok || whole.Len() > maxRowBytes {
				return "", "", false, cmp.Or(r.err, errors.New("a quote is opened and never closed"))
			}
			whole.WriteByte('\n')
		case strings.HasPrefix(rest, `"`):
			whole.WriteByte('"')
			rest, closed = rest[1:], false
		}
	}
	trailing, rest, more := cutByte(rest, r.separator)
	if strings.TrimSpace(trailing) != "" {
		return "", "", false, errors.New(`text follows a closing quote; write a quote inside a quoted cell as ""`)
	}
	return strings.TrimSpace(whole.String()), rest, more, nil
}

// span returns the number of cells up to the last that is not empty.
func span(cells []string) int {
	n := len(cells)
	for n > 0 && cells[n-1] == "" {
		n--
	}
	return n
}
