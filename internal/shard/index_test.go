package shard

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"pgregory.net/rapid"

	"fmriprep-go/internal/field"
	"fmriprep-go/internal/npy"
)

// index returns the index of shards named 0, 1 and so on.
func index(t rapid.TB, format Format, schema Schema, shards ...[]Clip) *parquet.File {
	var data bytes.Buffer
	var err error
	writer := NewIndexWriter(&data, schema, format)
	for i, clips := range shards {
		name := fmt.Sprint(i)
		for _, clip := range clips {
			err = errors.Join(err, writer.Add(name, clip))
		}
	}
	if err = errors.Join(err, writer.Close()); err != nil {
		t.Fatal(err)
	}
	file, err := parquet.OpenFile(bytes.NewReader(data.Bytes()), int64(data.Len()))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func rowsOf(t rapid.TB, file *parquet.File) (rows []parquet.Row) {
	reader := parquet.NewGenericReader[any](file)
	for range file.NumRows() {
		row := make([]parquet.Row, 1)
		if n, err := reader.ReadRows(row); n != 1 {
			t.Fatal(err)
		}
		rows = append(rows, row[0].Clone())
	}
	return rows
}

func TestIndexColumns(t *testing.T) {
	schema, clips := example(t)
	file := index(t, Arrow{}, schema, clips[:2], clips[2:])
	var got strings.Builder
	for _, column := range file.Schema().Fields() {
		fmt.Fprintf(&got, "%s:%s ", column.Name(), column.Type().Kind())
	}
	for _, row := range rowsOf(t, file) {
		fmt.Fprintf(&got, "\n%s", []parquet.Value(row))
	}
	want := `key:BYTE_ARRAY start:INT64 tr:DOUBLE good:BOOLEAN run:BYTE_ARRAY none:BYTE_ARRAY list:BYTE_ARRAY late:INT64 target:INT64 shard:BYTE_ARRAY ` + `
[a 0 0.72 true 1 <null> [1,2] <null> 2 0]
[b 16 1 false two <null> <null> <null> 1 0]
[é 32 <null> <null> <null> <null> <null> -3 0 1]`
	if got.String() != want {
		t.Errorf("the index is\n%s\nwant\n%s", &got, want)
	}
}

func TestIndexOffsetsPointAtTheFirstArray(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		schema, clips := drawOutput(t)
		schema.Arrays[0].Name = rapid.SampledFrom([]string{"bold", "é", strings.Repeat("x", 86)}).Draw(t, "name")
		for i := range clips {
			clips[i].ID += rapid.SampledFrom([]int{0, 1e9}).Draw(t, "id")
		}
		size := rapid.IntRange(1, 20).Draw(t, "size")
		shards := slices.Collect(slices.Chunk(clips, size))
		for i, row := range rowsOf(t, index(t, Tar{}, schema, shards...)) {
			data, offset := encode(t, Tar{}, schema, shards[i/size], 3), row[len(row)-1].Int64()
			header := npy.AppendHeader(nil, schema.Arrays[0].DType, schema.Arrays[0].Shape)
			if !bytes.HasSuffix(data[:offset], header) || !bytes.HasPrefix(data[offset:], valuesOf(schema, clips[i].ID, 0)) {
				t.Fatalf("clip %d is not at byte %d", i, offset)
			}
		}
	})
}

func TestIndexStreamsInRowGroups(t *testing.T) {
	schema, clips := Schema{}, make([]Clip, indexGroup+indexStep+1)
	for i := range clips {
		clips[i].Fields = field.Fields{{Name: "key", Value: field.OfString(fmt.Sprint("k", i))}}
		schema.Note(clips[i].Fields)
	}
	file := index(t, TFRecord{}, schema, clips)
	if len(file.RowGroups()) != 2 || int(file.NumRows()) != len(clips) {
		t.Fatalf("%d rows are in %d groups", file.NumRows(), len(file.RowGroups()))
	}
	for i, row := range rowsOf(t, file) {
		if got := row[0].String(); got != clips[i].Fields[0].Value.Text {
			t.Fatalf("row %d has the key %s", i, got)
		}
	}
}

func TestIndexOfAnEmptySplit(t *testing.T) {
	schema, _ := example(t)
	if file := index(t, Tar{}, schema); file.NumRows() != 0 || len(file.Schema().Fields()) != len(schema.Columns)+3 {
		t.Errorf("it has %d rows of %v", file.NumRows(), file.Schema())
	}
}
