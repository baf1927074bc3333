package shard

import (
	"cmp"
	"fmt"
	"slices"

	"fmriprep-go/internal/field"
	"fmriprep-go/internal/manifest"
	"fmriprep-go/tfrecord"
)

// TFRecord holds a tf.train.Example for each clip.
type TFRecord struct{}

// The endings of the features that describe an array.
const (
	shapeSuffix = "_shape"
	dtypeSuffix = "_dtype"
)

// Name returns "tfrecord".
func (TFRecord) Name() string { return "tfrecord" }

// Check refuses arrays whose names collide with other features, and clips that protobuf cannot hold.
func (t TFRecord) Check(schema Schema) error {
	taken, size := schema.targetNames(), 0
	for _, array := range schema.Arrays {
		taken = append(taken, array.Name+shapeSuffix, array.Name+dtypeSuffix)
		size += array.Bytes()
	}
	if size > manifest.MaxClipBytes {
		return fmt.Errorf("--format tfrecord cannot hold clips of %d bytes: an Example must be under 2 GiB", size)
	}
	return schema.checkNames(t.Name(), taken...)
}

// Extras is empty: TensorFlow needs only the shards.
func (TFRecord) Extras(Schema, *manifest.Manifest) (map[string][]byte, error) { return nil, nil }

type exampleEncoder struct {
	schema Schema
	slots  []slot // by name, which leaves Pieces little to sort
	row    []field.Value
	class  [1]int64
	value  [1]float32

	example tfrecord.Example
	arrays  []int // the array of each feature of example
	pieces  tfrecord.Pieces
	frame   []byte
	sink    summingSink
}

// slot is a feature that each clip fills in anew, unless it is constant.
type slot struct {
	tfrecord.Feature
	// array and column are positions in the schema, or -1.
	array, column int
}

// NewEncoder returns the encoder of Examples with this schema.
func (TFRecord) NewEncoder(schema Schema) Encoder {
	e := &exampleEncoder{schema: schema, row: make([]field.Value, len(schema.Columns))}
	for i, array := range schema.Arrays {
		shape := make([]int64, len(array.Shape))
		for axis, length := range array.Shape {
			shape[axis] = int64(length)
		}
		e.slots = append(e.slots,
			slot{tfrecord.Feature{Name: array.Name, Stream: int64(array.Bytes())}, i, -1},
			slot{tfrecord.Feature{Name: array.Name + shapeSuffix, Ints: shape}, -1, -1},
			slot{tfrecord.Feature{Name: array.Name + dtypeSuffix, Bytes: [][]byte{[]byte(array.DType)}}, -1, -1})
	}
	switch schema.Target {
	case manifest.Class:
		e.slots = append(e.slots, slot{tfrecord.Feature{Name: TargetColumn, Ints: e.class[:]}, -1, -1})
	case manifest.Value:
		e.slots = append(e.slots, slot{tfrecord.Feature{Name: TargetColumn, Floats: e.value[:]}, -1, -1})
	}
	for i, column := range schema.Columns {
		e.slots = append(e.slots, slot{columnList(column), -1, i})
	}
	slices.SortFunc(e.slots, func(a, b slot) int { return cmp.Compare(a.Name, b.Name) })
	return e
}

// columnList returns a feature with room for one value of the column.
func columnList(column Column) tfrecord.Feature {
	list := tfrecord.Feature{Name: validText(column.Name)}
	switch column.Kind {
	case field.Bool, field.Int:
		list.Ints = make([]int64, 1)
	case field.Float:
		list.Floats = make([]float32, 1)
	default:
		list.Bytes = make([][]byte, 1)
	}
	return list
}

func (s *slot) set(kind field.Kind, value field.Value) {
	switch kind {
	case field.Bool:
		s.Ints[0] = 0
		if boolOf(value) {
			s.Ints[0] = 1
		}
	case field.Int:
		s.Ints[0] = intOf(value)
	case field.Float:
		s.Floats[0] = float32(floatOf(value))
	default:
		s.Bytes[0] = append(s.Bytes[0][:0], validText(value.Text)...)
	}
}

func (*exampleEncoder) Begin(Sink) error { return nil }
func (*exampleEncoder) End(Sink) error   { return nil }

func (e *exampleEncoder) Batch(sink Sink, clips []Clip, fill Fill) error {
	for i, clip := range clips {
		e.encode(clip)
		if err := e.writeRecord(sink, i, fill); err != nil {
			return err
		}
	}
	return nil
}

// encode leaves out the fields that are null, so that parsers give their default values.
func (e *exampleEncoder) encode(clip Clip) {
	e.class[0], e.value[0] = int64(clip.Class), clip.Value
	spread(e.row, e.schema.Columns, clip.Fields)
	e.example, e.arrays = e.example[:0], e.arrays[:0]
	for i := range e.slots {
		s := &e.slots[i]
		if s.column >= 0 {
			if e.row[s.column].Kind == field.Null {
				continue
			}
			s.set(e.schema.Columns[s.column].Kind, e.row[s.column])
		}
		e.example, e.arrays = append(e.example, s.Feature), append(e.arrays, s.array)
	}
	e.pieces.Encode(e.example)
}

func (e *exampleEncoder) writeRecord(sink Sink, clip int, fill Fill) error {
	e.frame = tfrecord.AppendHeader(e.frame[:0], e.pieces.Size)
	if _, err := sink.Write(e.frame); err != nil {
		return err
	}
	e.sink = summingSink{Sink: sink}
	for i, literal := range e.pieces.Literal {
		if i > 0 {
			if err := fill(&e.sink, clip, e.arrays[e.pieces.Streamed[i-1]]); err != nil {
				return err
			}
		}
		if _, err := e.sink.Write(literal); err != nil {
			return err
		}
	}
	e.frame = e.sink.sum.AppendFooter(e.frame[:0])
	_, err := sink.Write(e.frame)
	return err
}

// summingSink checksums each piece while it is still in the cache. The sum is complete after a Write.
type summingSink struct {
	Sink
	sum  tfrecord.Checksum
	lent []byte // by Next, and not yet summed
}

func (s *summingSink) Write(p []byte) (int, error) {
	s.sum, s.lent = s.sum.Update(s.lent).Update(p), nil
	return s.Sink.Write(p)
}

func (s *summingSink) Next(n int) (_ []byte, err error) {
	s.sum = s.sum.Update(s.lent)
	s.lent, err = s.Sink.Next(n)
	return s.lent, err
}
