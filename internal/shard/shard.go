// Package shard turns clips into the bytes of each output format, and back.
// It opens no output file: the caller owns those, and the order of writing.
package shard

import (
	"fmt"
	"io"
	"slices"

	"fmriprep-go/internal/field"
	"fmriprep-go/internal/job"
	"fmriprep-go/internal/manifest"
	"fmriprep-go/internal/npy"
)

// Schema is what all clips of an output have in common.
type Schema struct {
	Arrays []Array
	// Target is manifest.Class, manifest.Value or "".
	Target string
	// Classes names each class id from 0. It is nil where labels are their own ids.
	Classes []string
	// Columns are the fields that any clip has, in order of first appearance.
	Columns []Column
}

// Array is one array of every clip. Its Name has no ".npy".
type Array struct {
	Name  string
	DType npy.DType
	Shape []int
}

// Bytes returns the size of the array's values.
func (a Array) Bytes() int { return npy.Header{Shape: a.Shape}.Items() * a.DType.Size() }

// Column is a field and the one kind that holds all its values: Bool, Int,
// Float or String. In a String column, a value of another kind is its Text.
// A column of only nulls is Null and one of only lists and objects is Nested;
// both are written as String.
type Column struct {
	Name string
	Kind field.Kind
}

// Clip is all of a clip but its arrays.
type Clip struct {
	// ID is unique in the output. A tar spells it as the sample's key.
	ID     int
	Fields field.Fields
	// Class or Value is the target, as the Schema says.
	Class int
	Value float32
}

// Sink takes the bytes of a shard in order.
type Sink interface {
	io.Writer
	// Next returns the next n bytes for the caller to fill, all of them, before
	// it uses the sink again. It spares large arrays a copy.
	Next(n int) ([]byte, error)
}

// Fill gives sink the values of one array of the batch's clip at this position,
// in any number of pieces. Call it once for each clip and array.
type Fill func(sink Sink, clip, array int) error

// Encoder writes shards of one schema, on one goroutine. A shard is Begin, any
// number of batches, and End. Different encoders may write those pieces, so
// none may depend on an earlier call.
type Encoder interface {
	Begin(sink Sink) error
	Batch(sink Sink, clips []Clip, fill Fill) error
	End(sink Sink) error
}

// Format is a kind of shard.
type Format interface {
	// Name is also the extension of its shards.
	Name() string
	// Check reports why the format cannot hold clips of this schema.
	Check(schema Schema) error
	NewEncoder(schema Schema) Encoder
	// Read calls use for every clip of a shard in order, with the values of each
	// of the schema's arrays. Both are valid only during the call. It needs no
	// Columns or Classes in the schema, and gives no ID.
	Read(shard *io.SectionReader, schema Schema, use func(clip Clip, arrays [][]byte) error) error
	// Extras returns the small files, by path, that the format's clients need
	// beside the shards. The paths depend only on the names of splits and
	// shards, so they can be asked for before the shards are written.
	Extras(schema Schema, m *manifest.Manifest) (map[string][]byte, error)
}

// Formats lists the formats. The first is the default.
var Formats = []Format{Tar{}, Arrow{}, TFRecord{}}

// Find returns the format of this name.
func Find(name string) (Format, error) {
	for _, format := range Formats {
		if format.Name() == name {
			return format, nil
		}
	}
	return nil, fmt.Errorf("there is no format %q", name)
}

// SchemaOf returns the schema by which an output's shards are read.
func SchemaOf(m *manifest.Manifest) Schema {
	var schema Schema
	for _, name := range m.ArrayNames() {
		schema.Arrays = append(schema.Arrays, Array{name, m.Arrays[name].DType, m.Arrays[name].Shape})
	}
	if m.Target != nil {
		schema.Target = m.Target.Type
	}
	return schema
}

// The names of the columns that formats and indexes add to a clip's fields.
const (
	TargetColumn = "target"
	ShardColumn  = "shard"
	OffsetColumn = "offset"
)

// Reserved returns the names that no field may have, since some format or the index uses them.
func (s Schema) Reserved() []string {
	names := []string{TargetColumn, ShardColumn, OffsetColumn}
	for _, array := range s.Arrays {
		names = append(names, array.Name, array.Name+shapeSuffix, array.Name+dtypeSuffix)
	}
	return names
}

// checkNames refuses an array that has one of the names which a format gives to something else.
func (s Schema) checkNames(format string, taken ...string) error {
	for _, array := range s.Arrays {
		if slices.Contains(taken, array.Name) {
			return fmt.Errorf("--format %s cannot hold an array named %s.npy: it uses that name itself", format, array.Name)
		}
	}
	return nil
}

// targetNames returns the name of the target's column, if there is one.
func (s Schema) targetNames() []string {
	if s.Target == "" {
		return nil
	}
	return []string{TargetColumn}
}

// filledSplits returns the names of the splits that have shards.
func filledSplits(m *manifest.Manifest) []string {
	return slices.DeleteFunc(m.SplitNames(), func(name string) bool { return len(m.Splits[name].Shards) == 0 })
}

// marshalEach returns the JSON of each file.
func marshalEach(files map[string]any) (map[string][]byte, error) {
	texts := make(map[string][]byte, len(files))
	for name, content := range files {
		var err error
		if texts[name], err = job.Marshal(content); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return texts, nil
}
