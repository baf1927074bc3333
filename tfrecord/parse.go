package tfrecord

import (
	"fmt"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// ParseExample decodes a tf.train.Example, with its features in the order
// stored. Their Bytes alias data. Unknown fields are skipped.
func ParseExample(data []byte) (Example, error) {
	var e Example
	err := eachMessage(data, fieldFeatures, func(features []byte) error {
		return eachMessage(features, fieldEntry, func(entry []byte) error {
			e = append(e, Feature{})
			return e[len(e)-1].parseEntry(entry)
		})
	})
	if err != nil {
		return nil, fmt.Errorf("not a tf.train.Example: %w", err)
	}
	return e, nil
}

func (f *Feature) parseEntry(entry []byte) error {
	return eachField(entry, func(field protowire.Number, wire protowire.Type, content []byte) error {
		switch {
		case wire != protowire.BytesType:
		case field == fieldName:
			f.Name = string(content)
		case field == fieldFeature:
			return eachField(content, f.parseList)
		}
		return nil
	})
}

// parseList adds to the values of f, or replaces them if they are of another kind.
func (f *Feature) parseList(kind protowire.Number, wire protowire.Type, list []byte) (err error) {
	switch {
	case wire != protowire.BytesType:
	case kind == fieldBytes:
		*f = Feature{Name: f.Name, Bytes: notNil(f.Bytes)}
		err = eachMessage(list, fieldValue, func(value []byte) error {
			f.Bytes = append(f.Bytes, slices.Clip(value))
			return nil
		})
	case kind == fieldFloats:
		*f = Feature{Name: f.Name, Floats: notNil(f.Floats)}
		err = eachNumber(list, protowire.Fixed32Type, protowire.ConsumeFixed32, func(bits uint32) {
			f.Floats = append(f.Floats, math.Float32frombits(bits))
		})
	case kind == fieldInts:
		*f = Feature{Name: f.Name, Ints: notNil(f.Ints)}
		err = eachNumber(list, protowire.VarintType, protowire.ConsumeVarint, func(n uint64) {
			f.Ints = append(f.Ints, int64(n))
		})
	}
	return err
}

func notNil[T any](values []T) []T {
	if values == nil {
		return []T{}
	}
	return values
}

// eachNumber visits the numbers of a list, whether packed or one to a field.
func eachNumber[T any](list []byte, single protowire.Type, consume func([]byte) (T, int), use func(T)) error {
	return eachField(list, func(field protowire.Number, wire protowire.Type, content []byte) error {
		if field != fieldValue || wire != single && wire != protowire.BytesType {
			return nil
		}
		for len(content) > 0 {
			number, n := consume(content)
			if n < 0 {
				return protowire.ParseError(n)
			}
			use(number)
			content = content[n:]
		}
		return nil
	})
}

func eachMessage(data []byte, want protowire.Number, use func([]byte) error) error {
	return eachField(data, func(field protowire.Number, wire protowire.Type, content []byte) error {
		if field != want || wire != protowire.BytesType {
			return nil
		}
		return use(content)
	})
}

// eachField visits the fields of a message, without their tags and lengths.
func eachField(data []byte, use func(protowire.Number, protowire.Type, []byte) error) error {
	for len(data) > 0 {
		field, wire, n := protowire.ConsumeField(data)
		if n < 0 {
			return protowire.ParseError(n)
		}
		_, _, tag := protowire.ConsumeTag(data)
		content := data[tag:n]
		if wire == protowire.BytesType {
			content, _ = protowire.ConsumeBytes(content)
		}
		if err := use(field, wire, content); err != nil {
			return err
		}
		data = data[n:]
	}
	return nil
}
