package shard

import (
	"slices"
	"unicode/utf8"

	"fmriprep-go/internal/field"
)

// Note widens the Columns to hold one clip's fields. Int and Float make Float;
// any other mixture and integers past int64 make String.
func (s *Schema) Note(fields field.Fields) {
	at := -1
	for i := range fields {
		if at = findColumn(s.Columns, fields[i].Name, at+1); at < 0 {
			at = len(s.Columns)
			s.Columns = append(s.Columns, Column{Name: fields[i].Name})
		}
		s.Columns[at].Kind = widen(s.Columns[at].Kind, kindOf(fields[i].Value))
	}
}

// findColumn returns the position of the named column, or -1. Most clips list
// their fields in the columns' order, so it tries the guess first.
func findColumn(columns []Column, name string, guess int) int {
	if guess < len(columns) && columns[guess].Name == name {
		return guess
	}
	return slices.IndexFunc(columns, func(c Column) bool { return c.Name == name })
}

func kindOf(value field.Value) field.Kind {
	const safeDigits = 18
	if value.Kind == field.Int && len(value.Text) > safeDigits {
		if _, fits := value.Int(); !fits {
			return field.String
		}
	}
	return value.Kind
}

func widen(a, b field.Kind) field.Kind {
	switch {
	case a == b || b == field.Null:
		return a
	case a == field.Null:
		return b
	case min(a, b) == field.Int && max(a, b) == field.Float:
		return field.Float
	}
	return field.String
}

// spread sets row to a clip's value in each column: null where it has none.
func spread(row []field.Value, columns []Column, fields field.Fields) {
	clear(row)
	at := -1
	for i := range fields {
		if at = findColumn(columns, fields[i].Name, at+1); at >= 0 {
			row[at] = fields[i].Value
		}
	}
}

// The values of Bool, Int and Float columns. Note has checked that they fit.

func boolOf(value field.Value) bool { return value.Text == "true" }

func intOf(value field.Value) int64 {
	n, _ := value.Int()
	return n
}

func floatOf(value field.Value) float64 {
	x, _ := value.Float()
	return x
}

// validText returns text as Parquet, Arrow and YAML demand it: each byte that
// is not UTF-8 becomes U+FFFD, as it does in meta.json.
func validText(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return string([]rune(text))
}
