package shard

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"fmriprep-go/internal/field"
	"fmriprep-go/internal/manifest"
)

// Read gives each clip the fields that are not null, with the kinds of their columns.
func (a Arrow) Read(shard *io.SectionReader, schema Schema, use func(Clip, [][]byte) error) error {
	if err := a.Check(schema); err != nil {
		return err
	}
	stream, err := ipc.NewReaderFromMessageReader(&messageReader{shard: shard})
	if err != nil {
		return err
	}
	defer stream.Release()
	r, err := newArrowReader(schema, stream.Schema())
	if err != nil {
		return err
	}
	for stream.Next() {
		if err := r.readBatch(stream.RecordBatch(), use); err != nil {
			return err
		}
	}
	return stream.Err()
}

type arrowReader struct {
	target  string
	tensors []tensor
	// firstField is the position of the first column after the arrays and the target.
	firstField int

	values, arrays [][]byte // of the batch, and of the clip
	fields         field.Fields
}

func newArrowReader(schema Schema, stored *arrow.Schema) (*arrowReader, error) {
	schema.Columns = nil
	features := arrowFeatures(schema)
	r := &arrowReader{target: schema.Target, firstField: len(features)}
	for i, f := range features {
		if i >= stored.NumFields() || stored.Field(i).Name != f.name {
			return nil, fmt.Errorf("the column %s is missing", f.name)
		}
		if found := stored.Field(i).Type; !arrow.TypeEqual(found, f.arrowType()) {
			return nil, fmt.Errorf("the column %s is %.200s, but the manifest says %s %v", f.name, found, f.dtype, f.shape)
		}
	}
	for _, column := range stored.Fields()[len(features):] {
		if !slices.Contains([]arrow.Type{arrow.BOOL, arrow.INT64, arrow.FLOAT64, arrow.STRING}, column.Type.ID()) {
			return nil, fmt.Errorf("the column %.200q is %.200s, which no field is", column.Name, column.Type)
		}
	}
	for _, a := range schema.Arrays {
		r.tensors = append(r.tensors, tensor{Array: a})
	}
	r.values, r.arrays = make([][]byte, len(r.tensors)), make([][]byte, len(r.tensors))
	return r, nil
}

func (r *arrowReader) readBatch(batch arrow.RecordBatch, use func(Clip, [][]byte) error) error {
	if err := r.load(batch); err != nil {
		return fmt.Errorf("a record batch is damaged: %w", err)
	}
	for row := range int(batch.NumRows()) {
		for i := range r.tensors {
			size := r.tensors[i].Bytes()
			r.arrays[i] = r.values[i][row*size:][:size]
		}
		clip, err := r.clip(batch, row)
		if err != nil {
			return err
		}
		if err := use(clip, r.arrays); err != nil {
			return err
		}
	}
	return nil
}

// load checks a batch and finds the values of its arrays.
func (r *arrowReader) load(batch arrow.RecordBatch) (err error) {
	rows := int(batch.NumRows())
	for i, column := range batch.Columns() {
		switch {
		case column.Len() != rows:
			err = fmt.Errorf("it has %d rows, not %d", column.Len(), rows)
		case i < len(r.tensors):
			r.values[i], err = r.tensors[i].values(column.Data(), 0, rows)
		case i < r.firstField && column.Data().NullN() != 0:
			err = errors.New("it has nulls")
		}
		if err != nil {
			return fmt.Errorf("the column %.200q: %w", batch.ColumnName(i), err)
		}
	}
	return nil
}

// values returns the bytes of count items that span the axes from this one on.
func (t *tensor) values(data arrow.ArrayData, axis, count int) ([]byte, error) {
	var stored []byte // the values, or the offsets of lists
	if buffers := data.Buffers(); len(buffers) > 1 && buffers[1] != nil {
		stored = buffers[1].Bytes()
	}
	ok := data.Len() == count && data.NullN() == 0 && count >= 0 && count <= math.MaxInt32
	switch {
	case ok && axis == len(t.Shape) && len(stored) >= count*t.DType.Size():
		return stored, nil
	case ok && axis < len(t.Shape) && (data.DataType().ID() != arrow.LIST || t.isEven(stored, axis, count)):
		return t.values(data.Children()[0], axis+1, count*t.Shape[axis])
	}
	return nil, fmt.Errorf("its arrays do not have the shape %v of the manifest", t.Shape)
}

// isEven reports whether stored starts with the offsets of count full lists along an axis.
func (t *tensor) isEven(stored []byte, axis, count int) bool {
	return len(stored) > count*arrow.Int32SizeBytes && bytes.HasPrefix(stored, arrow.GetBytes(t.listOffsets(axis, count)))
}

func (r *arrowReader) clip(batch arrow.RecordBatch, row int) (clip Clip, err error) {
	defer func() {
		if recover() != nil { // the library panics on a short buffer, even in its validation
			err = errors.New("a record batch is damaged: a value lies outside its buffer")
		}
	}()
	switch r.target {
	case manifest.Class:
		clip.Class = int(batch.Column(r.firstField - 1).(*array.Int64).Value(row))
	case manifest.Value:
		clip.Value = batch.Column(r.firstField - 1).(*array.Float32).Value(row)
	}
	r.fields = r.fields[:0]
	for i := r.firstField; i < int(batch.NumCols()); i++ {
		if column := batch.Column(i); column.IsValid(row) {
			r.fields = append(r.fields, field.Field{Name: batch.ColumnName(i), Value: readCell(column, row)})
		}
	}
	clip.Fields = r.fields
	return clip, nil
}

func readCell(column arrow.Array, row int) field.Value {
	switch column := column.(type) {
	case *array.Boolean:
		return field.OfBool(column.Value(row))
	case *array.Int64:
		return field.OfInt(column.Value(row))
	case *array.Float64:
		return field.OfFloat(column.Value(row), 64)
	}
	// The library's string lies in a buffer that the next batch overwrites.
	return field.OfString(strings.Clone(column.(*array.String).Value(row)))
}
