package shard

import (
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress/lz4"

	"fmriprep-go/internal/field"
	"fmriprep-go/internal/manifest"
)

const (
	// indexStep is the number of rows that are gathered before their columns are encoded.
	indexStep = 256
	// indexGroup is the number of rows in a row group, which bounds the memory.
	indexGroup = 256 * indexStep
)

// IndexWriter streams a split's index.parquet: a row for each clip.
type IndexWriter struct {
	schema        Schema
	file          *parquet.GenericWriter[any]
	tar           *TarEncoder       // nil in formats without offsets
	row, previous []field.Value     // many fields repeat, and need no converting
	pending       [][]parquet.Value // by column
	text          []byte            // holds the pending strings
	rows          int

	shardPath []byte
	shardSize int64
}

// NewIndexWriter returns a writer of the index of shards in this format.
func NewIndexWriter(w io.Writer, schema Schema, format Format) *IndexWriter {
	x := &IndexWriter{schema: schema, row: make([]field.Value, len(schema.Columns)), previous: make([]field.Value, len(schema.Columns))}
	root := orderedGroup{Group: parquet.Group{}}
	for _, column := range schema.Columns {
		root.add(validText(column.Name), parquet.Optional(parquetNode(column.Kind)))
	}
	switch schema.Target {
	case manifest.Class:
		root.add(TargetColumn, parquetNode(field.Int))
	case manifest.Value:
		root.add(TargetColumn, parquet.Leaf(parquet.FloatType))
	}
	root.add(ShardColumn, parquetNode(field.String))
	if format == (Tar{}) {
		x.tar = NewTarEncoder(schema)
		root.add(OffsetColumn, parquetNode(field.Int))
	}
	x.pending = make([][]parquet.Value, len(root.fields))
	options := []parquet.WriterOption{
		parquet.NewSchema("index", root),
		parquet.Compression(&lz4.Codec{Level: lz4.Fastest}), // in pure Go, so the same bytes on every CPU
		parquet.DataPageStatistics(false),
		parquet.CreatedBy("fmriprep-go", "1", "index"), // the default would change with the library's version
	}
	for _, column := range root.fields {
		// Every page of a shuffled index spans all values, so its bounds would help no reader.
		options = append(options, parquet.SkipPageBounds(column.Name()))
	}
	x.file = parquet.NewGenericWriter[any](w, options...)
	return x
}

func parquetNode(kind field.Kind) parquet.Node {
	switch kind {
	case field.Bool:
		return parquet.Leaf(parquet.BooleanType)
	case field.Int:
		return parquet.Leaf(parquet.Int64Type)
	case field.Float:
		return parquet.Leaf(parquet.DoubleType)
	}
	return parquet.Encoded(parquet.String(), &parquet.Plain)
}

// orderedGroup keeps its columns in the order added, where parquet.Group sorts them.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g *orderedGroup) add(name string, node parquet.Node) {
	g.Group[name] = node
	g.fields = append(g.fields, parquet.Group{name: node}.Fields()...)
}

func (g orderedGroup) Fields() []parquet.Field { return slices.Clone(g.fields) }

// Add appends the row of a clip. Call it for the clips of each shard in order.
// It does not keep the clip's Fields.
func (x *IndexWriter) Add(shardPath string, clip Clip) error {
	if shardPath != string(x.shardPath) {
		x.shardPath, x.shardSize = []byte(shardPath), 0
	}
	spread(x.row, x.schema.Columns, clip.Fields)
	for i, value := range x.row {
		cells := x.pending[i]
		if len(cells) > 0 && value == x.previous[i] {
			x.pending[i] = append(cells, cells[len(cells)-1])
		} else {
			x.pending[i] = append(cells, x.cell(x.schema.Columns[i].Kind, value))
		}
	}
	x.row, x.previous = x.previous, x.row
	at := len(x.row)
	put := func(value parquet.Value) {
		x.pending[at] = append(x.pending[at], value)
		at++
	}
	switch x.schema.Target {
	case manifest.Class:
		put(parquet.Int64Value(int64(clip.Class)))
	case manifest.Value:
		put(parquet.FloatValue(clip.Value))
	}
	put(parquet.ByteArrayValue(x.shardPath))
	if x.tar != nil {
		size, offset := x.tar.Measure(clip)
		put(parquet.Int64Value(x.shardSize + offset))
		x.shardSize += size
	}
	if x.rows++; x.rows%indexStep != 0 {
		return nil
	}
	if err := x.encodePending(); err != nil || x.rows%indexGroup != 0 {
		return err
	}
	return x.file.Flush()
}

func (x *IndexWriter) cell(kind field.Kind, value field.Value) (cell parquet.Value) {
	switch {
	case value.Kind == field.Null:
		return cell
	case kind == field.Bool:
		cell = parquet.BooleanValue(boolOf(value))
	case kind == field.Int:
		cell = parquet.Int64Value(intOf(value))
	case kind == field.Float:
		cell = parquet.DoubleValue(floatOf(value))
	default:
		start := len(x.text)
		x.text = append(x.text, validText(value.Text)...)
		cell = parquet.ByteArrayValue(x.text[start:])
	}
	const present = 1
	return cell.Level(0, present, 0)
}

func (x *IndexWriter) encodePending() error {
	if len(x.pending[0]) == 0 {
		return nil
	}
	for i, column := range x.file.ColumnWriters() {
		if _, err := column.WriteRowValues(x.pending[i]); err != nil {
			return err
		}
		x.pending[i] = x.pending[i][:0]
	}
	x.text = x.text[:0]
	return nil
}

// Close ends the index. It does not close the underlying writer.
func (x *IndexWriter) Close() error {
	if err := x.encodePending(); err != nil {
		return err
	}
	return x.file.Close()
}
