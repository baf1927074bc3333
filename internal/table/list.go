package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"fmriprep-go/internal/field"
)

const maxListBytes = 256 << 20

// ReadList reads a list of values, such as subjects: one a line, all on one
// line, or as a JSON list. Whole numbers lose their decimals, and a title is
// dropped only where it is evident. An empty file is an empty list. All errors
// start with name.
func ReadList(name string, data []byte) ([]string, error) {
	values, err := readList(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	for i := range values {
		values[i] = withoutDecimals(values[i])
	}
	return values, nil
}

func readList(data []byte) ([]string, error) {
	if len(data) > maxListBytes {
		return nil, fmt.Errorf("the list is larger than %d MiB", maxListBytes>>20)
	}
	decoded, err := io.ReadAll(decode(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))))
	if err != nil {
		return nil, err
	}
	text := string(decoded)
	if err := refuseOtherFormats(text); err != nil {
		return nil, err
	}
	switch trimmed := strings.TrimSpace(text); {
	case jsonLines.MatchString(text):
		return nil, errors.New("this is a JSON object; a list has one value a line")
	case strings.HasPrefix(trimmed, "[") && strings.HasSuffix(trimmed, "]"):
		return bracketedList(trimmed)
	}
	rows, err := listRows(separatorLine.ReplaceAllString(text, "\n"))
	if err != nil {
		return nil, err
	}
	return listValues(rows)
}

// bracketedList reads a JSON list, or one as Python and NumPy print it.
func bracketedList(text string) ([]string, error) {
	items, err := field.ParseList([]byte(text))
	if err != nil {
		inner := text[1 : len(text)-1]
		if strings.ContainsAny(inner, "[]{}()") || strings.Contains(inner, "...") {
			return nil, err
		}
		return tokens(inner, spacedToken), nil
	}
	var values []string
	for i, item := range items {
		if item.Kind == field.Nested || item.Kind == field.Null {
			return nil, fmt.Errorf("item %d of the JSON list is %.40s, not a number or a text", i+1, item.AppendJSON(nil))
		}
		if item.Text != "" {
			values = append(values, item.Text)
		}
	}
	return values, nil
}

const quotedToken = `"[^"]*"|'[^']*'|“[^”]*”|‘[^’]*’`

var (
	// A token is quoted or runs up to a separator. A comment counts as one, so that a quoted # is no comment.
	cellToken   = regexp.MustCompile(`#.*|` + quotedToken + `|[^\s\p{Zs},;|]([^\s,;|]| +[^\s#,;|])*`)
	spacedToken = regexp.MustCompile(`#.*|` + quotedToken + `|[^\s\p{Zs},;|]+`)
)

func tokens(line string, pattern *regexp.Regexp) []string {
	var found []string
	for _, token := range pattern.FindAllString(line, -1) {
		if token[0] == '#' {
			continue
		}
		if token = strings.TrimSpace(strings.Trim(token, `"'“”‘’`)); token != "" {
			found = append(found, token)
		}
	}
	return found
}

// listRow is a line with its values. Spaces part them only between ids or in
// a file of one line, so that a title or a value of several words stays whole.
type listRow struct {
	line   int
	values []string
	// spaced says that the line is an id and more words, and may be columns.
	spaced bool
}

func listRows(text string) ([]listRow, error) {
	var rows []listRow
	reader := newLines(strings.NewReader(text))
	oneLine := !strings.ContainsAny(strings.TrimSpace(text), "\r\n")
	for line, ok := reader.next(); ok; line, ok = reader.next() {
		values, words := tokens(line, cellToken), tokens(line, spacedToken)
		if len(words) > len(values) && (all(words, isID) || oneLine && len(values) == 1) {
			values = words
		}
		if len(values) > 0 && !strings.HasPrefix(line, fence) {
			rows = append(rows, listRow{reader.number, values, len(words) > len(values) && isID(words[0])})
		}
	}
	return rows, reader.err
}

// dropTitles removes the rows above the first id, provided that they read as
// titles and all rows from there on are numbers or ids of one form.
func dropTitles(rows []listRow) []listRow {
	first := slices.IndexFunc(rows, func(r listRow) bool { return all(r.values, isID) })
	if first <= 0 {
		return rows
	}
	form := idForm(rows[first].last())
	if !all(rows[first:], func(r listRow) bool { return idForm(r.last()) == form }) {
		return rows
	}
	// A phrase above numbers is a title, and so is one word above several.
	// Other words may be values, as fear is above 0bk_body and 2bk_body.
	isTitle := func(r listRow) bool {
		text := strings.Join(r.values, " ")
		return titleWords.MatchString(text) || form == numberForm && (strings.Contains(text, " ") || first == 1 && len(rows) > 2)
	}
	if !all(rows[:first], isTitle) || namesColumns(rows[first-1], rows[first]) {
		return rows
	}
	return rows[first:]
}

func (r listRow) last() string { return r.values[len(r.values)-1] }

var (
	titleWords = regexp.MustCompile(`(?i):$|^[-=]+$|(^|[ _-])((sub|subj|subject|participant)(id)?|name|key|value|e?id|list)s?( |$)`)
	indexName  = regexp.MustCompile(`(?i)^(n|no\.?|nr\.?|row|index|idx|unnamed.*)$`)
)

// namesColumns reports whether header names each value of row, the first of which is no row index.
func namesColumns(header, row listRow) bool {
	return len(row.values) > 1 && len(header.values) == len(row.values) && !indexName.MatchString(header.values[0])
}

func listValues(rows []listRow) ([]string, error) {
	if rows = dropTitles(rows); len(rows) == 1 {
		return rows[0].values, nil
	}
	if isIndexed(rows) {
		rows = slices.DeleteFunc(rows, func(r listRow) bool { return len(r.values) == 1 })
		for i := range rows {
			rows[i].values = rows[i].values[1:]
		}
	}
	var values []string
	columns := len(rows) > 1 && all(rows[1:], func(r listRow) bool { return r.spaced }) && (rows[0].spaced || len(rows) > 2)
	for _, r := range rows {
		if len(r.values) > 1 || columns {
			return nil, atLine(r.line, errors.New("found several columns, but a list has one value a line; keep only that column, and quote a value with separators in it"))
		}
		values = append(values, r.values[0])
	}
	return values, nil
}

// isIndexed reports whether the rows are a count from 0 or 1 and a value each,
// perhaps below the name of the values.
func isIndexed(rows []listRow) bool {
	if len(rows) > 0 && len(rows[0].values) == 1 && (!isID(rows[0].values[0]) || rows[0].values[0] == "0") {
		rows = rows[1:]
	}
	if len(rows) == 0 {
		return false
	}
	start := 0
	if rows[0].values[0] == "1" {
		start = 1
	}
	for i, r := range rows {
		if len(r.values) != 2 || r.values[0] != strconv.Itoa(start+i) {
			return false
		}
	}
	return true
}

const numberForm = "0"

var digits = regexp.MustCompile(`\p{Nd}+`)

func isID(value string) bool {
	return digits.MatchString(value) && !strings.ContainsFunc(value, unicode.IsSpace)
}

// idForm returns a value with each run of digits as 0: sub-01 and sub-12 are alike.
func idForm(value string) string {
	if looksNumeric(value) {
		return numberForm
	}
	return digits.ReplaceAllString(value, numberForm)
}

// withoutDecimals undoes what a float column does to ids: 100307.0 and 1.003070e+05 become 100307.
func withoutDecimals(text string) string {
	if value := parseCell(text).Normalized(); value.Kind == field.Int && strings.Contains(text, ".") {
		return value.Text
	}
	return text
}

func all[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}
