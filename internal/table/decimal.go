package table

import (
	"fmt"
	"regexp"
	"strings"

	"fmriprep-go/internal/field"
)

// decimalMarks is the set of characters seen before the decimals of numbers.
type decimalMarks uint8

const (
	point decimalMarks = 1 << iota
	comma
)

var (
	groupedByPoints = regexp.MustCompile(`^-?[1-9]\d{0,2}([. \x{a0}\x{202f}']\d{3})+,\d+$`)
	groupedByCommas = regexp.MustCompile(`^-?[1-9]\d{0,2}(,\d{3})+\.\d+$`)
	groupedBySpaces = regexp.MustCompile(`^[1-9]\d{0,2}([\x{a0}\x{202f}]\d{3})+$`) // of the kinds that only spreadsheets write
	grouping        = strings.NewReplacer(".", "", ",", "", " ", "", "\u00a0", "", "\u202f", "", "'", "")
)

// dependsOnLocale reports whether a cell that parsed as kind may be another
// number in a table that has decimal commas. Between commas, 1.234 is as it seems.
func (d *delimited) dependsOnLocale(cell string, kind field.Kind) bool {
	return kind == field.Float && d.separator != ',' && mayBeThousands(cell) || kind == field.String && strings.Contains(cell, ",")
}

// mayBeThousands reports whether a number with one mark has the form of 1,234 or 1.234.
func mayBeThousands(cell string) bool {
	if len(cell) > len("−123,456") {
		return false
	}
	cell = strings.TrimLeft(cell, "+-−")
	n := leadingDigits(cell)
	return n >= 1 && n <= 3 && len(cell) == n+4 && cell[0] != '0' && leadingDigits(cell[n+1:]) == 3 &&
		(cell[n] == '.' || cell[n] == ',')
}

// parseDecimal reads a cell as a number with decimals, and says which mark
// comes before them. It returns no mark for any other cell.
func parseDecimal(cell string) (field.Value, decimalMarks) {
	at := strings.LastIndexAny(cell, ".,")
	if at < 0 {
		return field.Value{}, 0
	}
	mark, grouped, text := point, groupedByCommas, cell
	if cell[at] == ',' {
		mark, grouped, text = comma, groupedByPoints, cell[:at]+"."+cell[at+1:]
	}
	value := parseCell(text)
	if value.Kind != field.Float && grouped.MatchString(cell) {
		value = parseCell(grouping.Replace(cell[:at]) + text[at:])
	}
	if value.Kind != field.Float || at == len(cell)-1 {
		return field.Value{}, 0
	}
	return value, mark
}

// findMarks returns the decimal marks that the unambiguous numbers of each
// column use. A column without such numbers gets those of the whole table.
func (d *delimited) findMarks() ([]decimalMarks, error) {
	marks := make([]decimalMarks, d.width)
	var all decimalMarks
	err := d.eachRecord(func(cells []string) error {
		for i, cell := range cells {
			if marks[i]&point != 0 && !strings.Contains(cell, ",") {
				continue // it can show nothing new
			}
			if _, mark := parseDecimal(cell); !mayBeThousands(cell) {
				marks[i] |= mark
				all |= mark
			}
		}
		return nil
	})
	for i := range marks {
		if marks[i] == 0 {
			marks[i] = all
		}
	}
	return marks, err
}

// parseLocal reads a cell by the decimal mark of its column, and never guesses.
func (d *delimited) parseLocal(cell string, column int) (field.Value, error) {
	value, mark := parseDecimal(cell)
	if mark == 0 {
		return field.OfString(cell), nil
	}
	marks, err := d.marks()
	if err != nil {
		return field.Value{}, laterFault{err}
	}
	if marks[column] == mark || marks[column] == 0 && mark == point {
		return value, nil
	}
	return field.Value{}, fmt.Errorf("%.40q in column %q is ambiguous, as the table does not show one decimal mark; "+
		"save it with decimal points and without thousands separators", cell, d.header.cells[column])
}

// laterFault is an error that was found ahead of the row being read, and has its own line.
type laterFault struct{ error }
