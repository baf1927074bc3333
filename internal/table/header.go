package table

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"fmriprep-go/internal/field"
)

const sampleRecords = 200

// layout is one way to read a delimited text.
type layout struct {
	separator byte
	header    record
	wanted    bool // whether the header holds a wanted name
	agreement int  // how many records are as wide as the header
}

// record is a line that is not blank, in the sample from which the layout is told.
type record struct {
	cells    []string
	line     int
	afterGap bool
}

var separatorLine = regexp.MustCompile(`(?i)^"?sep=([,;|\t])"?[,;|\t ]*[\r\n]`)

// findLayout tells the separator and the header row from the start of a text.
func findLayout(head string, wanted []string) (layout, error) {
	if strings.Trim(head, " \t\r\n,;|") == "" {
		return layout{}, errors.New("the file is empty")
	}
	separators := []byte{'\t', ';', '|', ',', noSeparator}
	if match := separatorLine.FindStringSubmatch(head); match != nil {
		separators = []byte{match[1][0], noSeparator}
		head = head[len(match[0])-1:] // its line end stays, and with it the numbers of the lines
	}
	var best *layout
	for _, separator := range separators {
		next, ok := tryLayout(sample(head, separator), separator, wanted)
		if ok && (best == nil || next.beats(*best)) {
			best = &next
		}
	}
	switch {
	case best == nil:
		return layout{}, errors.New("found no header row with column names")
	case !best.wanted && best.header.isValues():
		return layout{}, atLine(best.header.line, errors.New("found values where the column names should be; add a header row"))
	}
	return *best, nil
}

func (l layout) beats(other layout) bool {
	if l.wanted != other.wanted {
		return l.wanted
	}
	if l.header.isValues() != other.header.isValues() && l.separator == noSeparator {
		return other.header.isValues() && l.header.line < other.header.line // the commas were decimal ones
	}
	return l.agreement > other.agreement
}

// sample returns the first records. It leaves out those with faulty quotes,
// which may be titles, and else are reported when the rows are read.
func sample(head string, separator byte) []record {
	var found []record
	reader := records{lines: newLines(strings.NewReader(head)), separator: separator}
	for gap := false; len(found) < sampleRecords; {
		err := reader.read()
		if errors.Is(err, errNoMoreRecords) || reader.err != nil {
			break
		}
		blank := err != nil || span(reader.cells) == 0
		if !blank {
			found = append(found, record{slices.Clone(reader.cells), reader.line, gap})
		}
		gap = blank
	}
	return found
}

func tryLayout(all []record, separator byte, wanted []string) (layout, bool) {
	all = dropComments(all, wanted)
	if len(all) == 0 {
		return layout{}, false
	}
	var spans []int
	for _, r := range all[len(all)/2:] {
		spans = append(spans, span(r.cells))
	}
	slices.Sort(spans)
	width := spans[len(spans)/2]
	at := wantedRow(all, wanted, width)
	found := layout{separator: separator, wanted: at >= 0}
	if !found.wanted {
		at = headerRow(all, width)
	}
	found.header = all[at]
	if separator == noSeparator {
		return found, true
	}
	for _, r := range all[at:] {
		if len(r.cells) >= span(found.header.cells) && span(r.cells) <= span(found.header.cells) {
			found.agreement++
		}
	}
	return found, len(found.header.cells) > 1
}

// dropComments removes the lines that start with #, but for a header that was
// written as one: the last before the values, if it is as wide as they are.
func dropComments(all []record, wanted []string) []record {
	var kept []record
	for i, r := range all {
		if name, comment := strings.CutPrefix(r.cells[0], "#"); comment {
			r.cells = append([]string{strings.TrimSpace(name)}, r.cells[1:]...)
			fits := i+1 < len(all) && len(r.cells) == len(all[i+1].cells) && kept == nil
			if !fits || !all[i+1].holdsNumber() || all[i+1].holds(wanted) {
				continue
			}
		}
		kept = append(kept, r)
	}
	return kept
}

// wantedRow returns the first record that holds a wanted name, by preference
// one as wide as the table, or -1.
func wantedRow(all []record, wanted []string, width int) int {
	if at := slices.IndexFunc(all, func(r record) bool { return span(r.cells) >= width && r.holds(wanted) }); at >= 0 {
		return at
	}
	return slices.IndexFunc(all, func(r record) bool { return r.holds(wanted) })
}

// headerRow returns the first record that is not evidently a title or a detail of the export.
func headerRow(all []record, width int) int {
	first := max(0, slices.IndexFunc(all, func(r record) bool {
		return span(r.cells) >= min(width, 2) && !strings.HasSuffix(r.cells[0], ":")
	}))
	for at := first; at+1 < len(all); at++ {
		r := all[at]
		if span(r.cells) < width || r.holdsNumber() || !all[at+1].holdsNumber() {
			continue
		}
		if r.afterGap || span(all[first].cells) < width {
			return at
		}
		break
	}
	return first
}

func (r record) holds(wanted []string) bool {
	return slices.ContainsFunc(wanted, func(name string) bool {
		return name != "" && len(Header{Columns: r.cells}.matches(name)) > 0
	})
}

func (r record) holdsNumber() bool { return slices.ContainsFunc(r.cells, looksNumeric) }

// isValues reports whether the record starts with a number, other than as the
// names 0, 1, 2… that pandas gives to columns that have none.
func (r record) isValues() bool {
	cells := r.cells[:span(r.cells)]
	if len(cells) == 0 || !looksNumeric(cells[0]) {
		return false
	}
	for i, cell := range cells {
		if cell != strconv.Itoa(i) {
			return true
		}
	}
	return len(cells) == 1 // a lone 0 is as likely the first value
}

func looksNumeric(cell string) bool {
	kind := parseCell(strings.Replace(cell, ",", ".", 1)).Kind
	return kind == field.Int || kind == field.Float
}
