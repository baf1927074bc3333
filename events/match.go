package events

import (
	"strconv"
	"strings"

	"fmriprep-go/internal/field"
)

// Subject is the field that says whose run it is.
const Subject = "sub"

// Canonical returns the spelling under which two values of the named field
// count as one: 7, 007 and 7.0 are one number, and 1, sub-01 and subj01 one subject.
func Canonical(name, text string) string {
	if name == Subject {
		text = strings.TrimPrefix(strings.ToLower(text), "sub-")
		if number, found := strings.CutPrefix(text, "subj"); found && isDigits(number) {
			text = number
		}
	}
	if isDigits(text) {
		return text[min(len(text)-len(strings.TrimLeft(text, "0")), len(text)-1):]
	}
	if whole, fraction, found := strings.Cut(strings.TrimPrefix(text, "-"), "."); found && isDigits(whole) && isDigits(fraction) {
		if x, err := strconv.ParseFloat(text, 64); err == nil {
			return strconv.FormatFloat(x, 'f', -1, 64)
		}
	}
	return text
}

// Folded is Canonical for values from lists and tables, whose letter case does not count.
func Folded(name, text string) string { return Canonical(name, strings.ToLower(text)) }

func isDigits(text string) bool {
	for i := range len(text) {
		if text[i] < '0' || text[i] > '9' {
			return false
		}
	}
	return text != ""
}

// KeyFields returns the fields spelled in a key such as sub-01_ses-25_run-09.
func KeyFields(key string) field.Fields {
	var fields field.Fields
	for part := range strings.FieldsFuncSeq(key, func(r rune) bool { return r == '_' || r == '/' }) {
		if name, value, found := strings.Cut(part, "-"); found && name != "" && value != "" {
			fields = fields.Set(name, field.OfString(value))
		}
	}
	return fields
}
