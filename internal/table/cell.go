package table

import (
	"strings"

	"fmriprep-go/internal/field"
)

// parseCell gives the text of a cell its type. A number keeps its spelling
// where that is valid JSON, and digits with leading zeros stay text.
func parseCell(text string) field.Value {
	if kind := numberKind(text); kind != field.String {
		return field.Value{Kind: kind, Text: text}
	}
	switch text {
	case "", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "null", "NULL":
		return field.Value{}
	case "true", "True", "TRUE":
		return field.OfBool(true)
	case "false", "False", "FALSE":
		return field.OfBool(false)
	}
	if strict := respell(text); strict != text {
		if kind := numberKind(strict); kind != field.String {
			return field.Value{Kind: kind, Text: strict}
		}
	}
	if leadingDigits(text) > 0 && groupedBySpaces.MatchString(text) {
		return field.Value{Kind: field.Int, Text: grouping.Replace(text)}
	}
	return field.OfString(text)
}

// numberKind returns Int or Float for a JSON number, and else String.
func numberKind(text string) field.Kind {
	text = strings.TrimPrefix(text, "-")
	n := leadingDigits(text)
	if n == 0 || n > 1 && text[0] == '0' {
		return field.String
	}
	if text = text[n:]; text == "" {
		return field.Int
	}
	if text[0] == '.' {
		if n = leadingDigits(text[1:]); n == 0 {
			return field.String
		}
		text = text[1+n:]
	}
	if len(text) > 1 && text[0]|0x20 == 'e' {
		if text = text[1:]; len(text) > 1 && (text[0] == '+' || text[0] == '-') {
			text = text[1:]
		}
		text = text[leadingDigits(text):]
	}
	if text != "" {
		return field.String
	}
	return field.Float
}

func leadingDigits(text string) int {
	n := 0
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return n
}

// respell writes +5, −5, .5 and 5. as JSON would. Other text stays no number.
func respell(text string) string {
	sign := ""
	switch {
	case text[0] == '+':
		text = text[1:]
	case text[0] == '-':
		sign, text = "-", text[1:]
	case strings.HasPrefix(text, "−"):
		sign, text = "-", text[len("−"):]
	}
	n := leadingDigits(text)
	switch {
	case n == 0 && strings.HasPrefix(text, "."):
		return sign + "0" + text
	case n == 0:
		return ""
	case text[n:] == ".":
		return sign + text + "0"
	default:
		return sign + text
	}
}
