package shard

import (
	"cmp"
	"errors"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"fmriprep-go/internal/field"
	"fmriprep-go/internal/manifest"
)

// endOfStream is the message of length 0 that ends an IPC stream.
var endOfStream = []byte{0xff, 0xff, 0xff, 0xff, 0, 0, 0, 0}

type arrowEncoder struct {
	schema  Schema
	layout  *arrow.Schema
	tensors []tensor
	small   []array.Builder // of the target and the fields
	row     []field.Value
}

// NewEncoder returns the encoder of IPC streams with this schema.
func (Arrow) NewEncoder(schema Schema) Encoder {
	e := &arrowEncoder{schema: schema, layout: arrowSchema(arrowFeatures(schema)), row: make([]field.Value, len(schema.Columns))}
	for i, column := range e.layout.Fields() {
		if i < len(schema.Arrays) {
			e.tensors = append(e.tensors, tensor{Array: schema.Arrays[i], layout: column.Type})
		} else {
			e.small = append(e.small, array.NewBuilder(memory.DefaultAllocator, column.Type))
		}
	}
	return e
}

func (e *arrowEncoder) Begin(sink Sink) error {
	payload := ipc.GetSchemaPayload(e.layout, memory.DefaultAllocator)
	defer payload.Release()
	_, err := payload.WritePayload(sink)
	return err
}

func (*arrowEncoder) End(sink Sink) error {
	_, err := sink.Write(endOfStream)
	return err
}

// Batch has the library lay out a record batch around stand-ins for the
// arrays, and swaps the real values in as it writes: they are never copied.
func (e *arrowEncoder) Batch(sink Sink, clips []Clip, fill Fill) error {
	if len(clips) == 0 {
		return nil
	}
	columns := make([]arrow.Array, 0, e.layout.NumFields())
	for i := range e.tensors {
		columns = append(columns, e.tensors[i].column(len(clips)))
	}
	e.gather(clips)
	for _, builder := range e.small {
		columns = append(columns, builder.NewArray())
	}
	payload, err := ipc.GetRecordBatchPayload(array.NewRecordBatch(e.layout, columns, int64(len(clips))))
	if err != nil {
		return err
	}
	defer payload.Release()
	swap := &swapper{sink: sink, fill: fill, clips: len(clips), tensors: e.tensors}
	if _, err := payload.WritePayload(swap); err != nil || swap.err != nil {
		return cmp.Or(swap.err, err)
	}
	if swap.done != len(e.tensors) {
		return errors.New("the Arrow library copied an array that it should have passed on")
	}
	return nil
}

// gather gives the builders the target and the fields of each clip.
func (e *arrowEncoder) gather(clips []Clip) {
	for _, builder := range e.small {
		builder.Reserve(len(clips))
	}
	fields := e.small[len(e.small)-len(e.row):]
	for _, clip := range clips {
		switch e.schema.Target {
		case manifest.Class:
			e.small[0].(*array.Int64Builder).Append(int64(clip.Class))
		case manifest.Value:
			e.small[0].(*array.Float32Builder).Append(clip.Value)
		}
		spread(e.row, e.schema.Columns, clip.Fields)
		for i, value := range e.row {
			appendCell(fields[i], value)
		}
	}
}

func appendCell(builder array.Builder, value field.Value) {
	if value.Kind == field.Null {
		builder.AppendNull()
		return
	}
	switch builder := builder.(type) {
	case *array.BooleanBuilder:
		builder.Append(boolOf(value))
	case *array.Int64Builder:
		builder.Append(intOf(value))
	case *array.Float64Builder:
		builder.Append(floatOf(value))
	case *array.StringBuilder:
		builder.Append(validText(value.Text))
	}
}

// tensor makes the columns of one of the schema's arrays.
type tensor struct {
	Array
	layout arrow.DataType
	// standIn has the size of a batch's values. Nothing touches it, so it takes no real memory.
	standIn []byte
	// offsets are those of the lists of each axis.
	offsets [][]int32
}

func (t *tensor) column(clips int) arrow.Array {
	if size := clips * t.Bytes(); size > len(t.standIn) {
		t.standIn = make([]byte, size)
	}
	return array.MakeFromData(t.data(t.layout, 0, clips))
}

// data returns count items of the given type, which spans the axes from this one on.
func (t *tensor) data(layout arrow.DataType, axis, count int) arrow.ArrayData {
	buffers := []*memory.Buffer{nil} // no nulls
	list, nested := layout.(arrow.ListLikeType)
	if !nested {
		buffers = append(buffers, memory.NewBufferBytes(t.standIn[:count*t.DType.Size()]))
		return array.NewData(layout, count, buffers, nil, 0, 0)
	}
	if layout.ID() == arrow.LIST {
		buffers = append(buffers, memory.NewBufferBytes(arrow.GetBytes(t.listOffsets(axis, count))))
	}
	items := t.data(list.Elem(), axis+1, count*t.Shape[axis])
	return array.NewData(layout, count, buffers, []arrow.ArrayData{items}, 0, 0)
}

// listOffsets returns where each of count lists along an axis starts, and where the last ends.
func (t *tensor) listOffsets(axis, count int) []int32 {
	if t.offsets == nil {
		t.offsets = make([][]int32, len(t.Shape))
	}
	for i := len(t.offsets[axis]); i <= count; i++ {
		t.offsets[axis] = append(t.offsets[axis], int32(i*t.Shape[axis]))
	}
	return t.offsets[axis][:count+1]
}

// swapper passes a record batch to a sink, with each array's values in place of its stand-in.
type swapper struct {
	sink    Sink
	fill    Fill
	clips   int
	tensors []tensor
	done    int   // arrays written
	err     error // of sink or fill, without the library's wrapping
}

func (s *swapper) Write(p []byte) (int, error) {
	if s.done == len(s.tensors) || len(p) == 0 || &p[0] != &s.tensors[s.done].standIn[0] {
		_, s.err = s.sink.Write(p)
		return len(p), s.err
	}
	for clip := range s.clips {
		if s.err = s.fill(s.sink, clip, s.done); s.err != nil {
			return 0, s.err
		}
	}
	s.done++
	return len(p), nil
}
