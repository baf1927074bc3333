package field

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"sync"
	"unique"
)

// ParseObject reads a JSON object as Python writes it: NaN and the infinities
// become null, and of two members with one name the last counts.
func ParseObject(data []byte) (Fields, error) {
	var fields Fields
	err := parse(data, func(decoder *jsontext.Decoder) (err error) {
		fields, err = readObject(decoder, nil)
		return err
	})
	return fields, err
}

// EachObject reads a JSON list of objects, as ParseObject reads one. The
// fields are valid only during the call to use.
func EachObject(data []byte, use func(Fields) error) error {
	return parse(data, func(decoder *jsontext.Decoder) error {
		if err := expect(decoder, jsontext.KindBeginArray, "a list"); err != nil {
			return err
		}
		var fields Fields
		for decoder.PeekKind() != jsontext.KindEndArray {
			var err error
			if fields, err = readObject(decoder, fields[:0]); err != nil {
				return err
			}
			if err := use(fields); err != nil {
				return err
			}
		}
		_, err := decoder.ReadToken()
		return err
	})
}

// ParseList reads a JSON list of any values.
func ParseList(data []byte) ([]Value, error) {
	var values []Value
	err := parse(data, func(decoder *jsontext.Decoder) error {
		if err := expect(decoder, jsontext.KindBeginArray, "a list"); err != nil {
			return err
		}
		for decoder.PeekKind() != jsontext.KindEndArray {
			value, err := readValue(decoder)
			if err != nil {
				return err
			}
			values = append(values, value)
		}
		_, err := decoder.ReadToken()
		return err
	})
	return values, err
}

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

func parse(data []byte, read func(*jsontext.Decoder) error) error {
	decoder := decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(decoder)
	data = nullifyNonFinite(bytes.TrimPrefix(data, []byte("\ufeff")))
	decoder.Reset(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	err := read(decoder)
	if _, syntax := errors.AsType[*jsontext.SyntacticError](err); syntax {
		return fmt.Errorf("invalid JSON: %w", err)
	}
	if err != nil {
		return err
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return errors.New("invalid JSON: more text follows the first value")
	}
	return nil
}

func expect(decoder *jsontext.Decoder, kind jsontext.Kind, what string) error {
	token, err := decoder.ReadToken()
	if errors.Is(err, io.EOF) {
		return errors.New("invalid JSON: it is empty")
	}
	if err == nil && token.Kind() != kind {
		return fmt.Errorf("found %.40q where the JSON should have %s", token.String(), what)
	}
	return err
}

func readObject(decoder *jsontext.Decoder, fields Fields) (Fields, error) {
	if err := expect(decoder, jsontext.KindBeginObject, "an object"); err != nil {
		return nil, err
	}
	var places map[string]int // only for objects so long that Set would take quadratic time
	for decoder.PeekKind() != jsontext.KindEndObject {
		token, err := decoder.ReadToken()
		if err != nil {
			return nil, err
		}
		name := token.String()
		value, err := readValue(decoder)
		if err != nil {
			return nil, err
		}
		if len(fields) < shortObject {
			fields = fields.Set(name, value)
			continue
		}
		if places == nil {
			places = make(map[string]int)
			for i := range fields {
				places[fields[i].Name] = i
			}
		}
		if i, seen := places[name]; seen {
			fields[i].Value = value
		} else {
			places[name] = len(fields)
			fields = append(fields, Field{name, value})
		}
	}
	_, err := decoder.ReadToken()
	return fields, err
}

const shortObject = 32

func readValue(decoder *jsontext.Decoder) (Value, error) {
	raw, err := decoder.ReadValue()
	if err != nil {
		return Value{}, err
	}
	switch raw.Kind() {
	case jsontext.KindNull:
		return Value{}, nil
	case jsontext.KindTrue, jsontext.KindFalse:
		return OfBool(raw.Kind() == jsontext.KindTrue), nil
	case jsontext.KindString:
		var room [64]byte
		text, _ := jsontext.AppendUnquote(room[:0], raw) // it fails only on invalid UTF-8, which it has then replaced
		return OfString(string(text)), nil
	case jsontext.KindNumber:
		if bytes.ContainsAny(raw, ".eE") {
			return Value{Float, string(raw)}, nil
		}
		return Value{Int, string(raw)}, nil
	default:
		compact := raw.Clone()
		err := compact.Compact(jsontext.PreserveRawStrings(false))
		return Value{Nested, string(compact)}, err
	}
}

var nonFinite = [][]byte{[]byte("NaN"), []byte("Infinity"), []byte("-Infinity")}

// nullifyNonFinite replaces Python's words for non-finite numbers, outside strings.
func nullifyNonFinite(data []byte) []byte {
	if !bytes.Contains(data, nonFinite[0]) && !bytes.Contains(data, nonFinite[1]) {
		return data
	}
	out := make([]byte, 0, len(data))
	quoted := false
next:
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case quoted && c == '\\' && i+1 < len(data):
			out = append(out, c)
			i++
		case c == '"':
			quoted = !quoted
		case !quoted:
			for _, word := range nonFinite {
				if bytes.HasPrefix(data[i:], word) {
					out = append(out, "null"...)
					i += len(word) - 1
					continue next
				}
			}
		}
		out = append(out, data[i])
	}
	return out
}

// Share makes the names and values of f share memory with equal ones elsewhere.
func (f Fields) Share() Fields {
	for i := range f {
		f[i].Name = unique.Make(f[i].Name).Value()
		f[i].Value.Text = unique.Make(f[i].Value.Text).Value()
	}
	return f
}
