// Package field holds the small typed values that describe runs, events and
// table rows, in a form that is cheap to compare and to write as JSON.
package field

import (
	"encoding/json/jsontext"
	"math"
	"slices"
	"strconv"
)

// Kind is the type of a Value.
type Kind uint8

// The kinds of values. Nested is a JSON list or object.
const (
	Null Kind = iota
	Bool
	Int
	Float
	String
	Nested
)

// Value is one metadata value. The zero Value is null.
type Value struct {
	Kind Kind
	// Text is a String's own characters, and compact JSON for any other kind but Null.
	Text string
}

// OfString returns s as a String value.
func OfString(s string) Value { return Value{String, s} }

// OfInt returns n as an Int value.
func OfInt(n int64) Value { return Value{Int, strconv.FormatInt(n, 10)} }

// OfBool returns b as a Bool value.
func OfBool(b bool) Value { return Value{Bool, strconv.FormatBool(b)} }

// OfFloat returns the shortest decimal that reads back as x at the given
// precision, 32 or 64 bits. NaN and infinities, which JSON lacks, become null.
func OfFloat(x float64, bits int) Value {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return Value{}
	}
	var room [32]byte
	text := jsontext.AppendFloat(room[:0], x, bits)
	if !slices.Contains(text, '.') && !slices.Contains(text, 'e') {
		text = append(text, ".0"...) // Python then reads a float, not an int
	}
	return Value{Float, string(text)}
}

// Float returns the number that an Int or a Float holds.
func (v Value) Float() (float64, bool) {
	if v.Kind != Int && v.Kind != Float {
		return 0, false
	}
	x, err := strconv.ParseFloat(v.Text, 64)
	return x, err == nil
}

// Int returns the whole number that an Int or a Float holds.
func (v Value) Int() (int64, bool) {
	if v.Kind == Int {
		n, err := strconv.ParseInt(v.Text, 10, 64)
		return n, err == nil
	}
	x, ok := v.Float()
	return int64(x), ok && x == math.Trunc(x) && math.Abs(x) <= 1<<53
}

// Normalized spells equal numbers alike: 1.0 becomes 1, and 2.50 or 25e-1 becomes 2.5.
func (v Value) Normalized() Value {
	if v.Kind != Float {
		return v
	}
	if n, isWhole := v.Int(); isWhole {
		return OfInt(n)
	}
	if x, isNumber := v.Float(); isNumber {
		return OfFloat(x, 64)
	}
	return v
}

// AppendJSON appends v as JSON.
func (v Value) AppendJSON(dst []byte) []byte {
	switch v.Kind {
	case Null:
		return append(dst, "null"...)
	case String:
		return appendQuoted(dst, v.Text)
	default:
		return append(dst, v.Text...)
	}
}

func appendQuoted(dst []byte, text string) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // it fails only on invalid UTF-8, which it has then replaced
	return dst
}

// Field is a named Value.
type Field struct {
	Name  string
	Value Value
}

// Fields is an ordered list of fields with distinct names.
type Fields []Field

// Get returns the value of the named field.
func (f Fields) Get(name string) (Value, bool) {
	for i := range f {
		if f[i].Name == name {
			return f[i].Value, true
		}
	}
	return Value{}, false
}

// Has reports whether f has the named field.
func (f Fields) Has(name string) bool {
	_, ok := f.Get(name)
	return ok
}

// Set replaces the named field in place, or appends it.
func (f Fields) Set(name string, value Value) Fields {
	for i := range f {
		if f[i].Name == name {
			f[i].Value = value
			return f
		}
	}
	return append(f, Field{name, value})
}

// AppendJSON appends f as a JSON object.
func (f Fields) AppendJSON(dst []byte) []byte {
	dst = append(dst, '{')
	for i := range f {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(appendQuoted(dst, f[i].Name), ':')
		dst = f[i].Value.AppendJSON(dst)
	}
	return append(dst, '}')
}
