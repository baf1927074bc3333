package shard

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"

	"fmriprep-go/internal/field"
	"fmriprep-go/internal/manifest"
	"fmriprep-go/internal/npy"
	"fmriprep-go/tfrecord"
)

// Read gives each clip its fields in the order of their names, as an Example
// holds them: without nulls, bools as 0 and 1, and floats in single precision.
func (TFRecord) Read(shard *io.SectionReader, schema Schema, use func(Clip, [][]byte) error) error {
	records := tfrecord.NewReader(bufio.NewReaderSize(io.NewSectionReader(shard, 0, shard.Size()), 64<<10))
	r := exampleReader{schema: schema, arrays: make([][]byte, len(schema.Arrays))}
	for number := 1; ; number++ {
		record, err := records.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		clip, err := r.read(record)
		if err != nil {
			return fmt.Errorf("record %d: %w", number, err)
		}
		if err := use(clip, r.arrays); err != nil {
			return err
		}
	}
}

type exampleReader struct {
	schema  Schema
	example tfrecord.Example // the features not yet taken
	arrays  [][]byte
	shape   []int
	fields  field.Fields
}

func (r *exampleReader) read(record []byte) (clip Clip, err error) {
	if r.example, err = tfrecord.ParseExample(record); err != nil {
		return clip, err
	}
	for i, array := range r.schema.Arrays {
		if r.arrays[i], err = r.values(array); err != nil {
			return clip, fmt.Errorf("the array %s: %w", array.Name, err)
		}
	}
	if r.schema.Target != "" {
		switch target := r.take(TargetColumn); {
		case r.schema.Target == manifest.Class && len(target.Ints) == 1:
			clip.Class = int(target.Ints[0])
		case r.schema.Target == manifest.Value && len(target.Floats) == 1:
			clip.Value = target.Floats[0]
		default:
			return clip, fmt.Errorf("the target is missing, or is not one %s", r.schema.Target)
		}
	}
	clip.Fields, err = r.remainingFields()
	return clip, err
}

// take removes the named feature from the example. A missing one has no values.
func (r *exampleReader) take(name string) tfrecord.Feature {
	feature, _ := r.example.Get(name)
	r.example = slices.DeleteFunc(r.example, func(f tfrecord.Feature) bool { return f.Name == name })
	return feature
}

func (r *exampleReader) values(array Array) ([]byte, error) {
	values, dtype := r.take(array.Name).Bytes, r.take(array.Name+dtypeSuffix).Bytes
	if len(values) != 1 || len(dtype) != 1 {
		return nil, errors.New("it is missing")
	}
	r.shape = r.shape[:0]
	for _, length := range r.take(array.Name + shapeSuffix).Ints {
		r.shape = append(r.shape, int(length))
	}
	if err := array.check(npy.DType(dtype[0]), r.shape); err != nil {
		return nil, err
	}
	if len(values[0]) != array.Bytes() {
		return nil, fmt.Errorf("it has %d bytes, not %d", len(values[0]), array.Bytes())
	}
	return values[0], nil
}

func (r *exampleReader) remainingFields() (field.Fields, error) {
	r.fields = r.fields[:0]
	for _, feature := range r.example {
		var value field.Value
		switch {
		case len(feature.Bytes) == 1:
			value = field.OfString(string(feature.Bytes[0]))
		case len(feature.Ints) == 1:
			value = field.OfInt(feature.Ints[0])
		case len(feature.Floats) == 1:
			value = field.OfFloat(float64(feature.Floats[0]), 32)
		default:
			return nil, fmt.Errorf("the feature %.200q does not have one value", feature.Name)
		}
		r.fields = append(r.fields, field.Field{Name: feature.Name, Value: value})
	}
	return r.fields, nil
}
