package hdf5

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Limits on one frame.
const (
	maxColumns    = 1 << 10
	maxCells      = 1 << 22
	maxFrameBytes = 256 << 20 // read or unpacked
)

var errFrameTooLarge = unsupported(
	fmt.Sprintf("a frame of more than %d columns, %d values or %d MiB", maxColumns, maxCells, maxFrameBytes>>20),
	"leave out what is not needed")

// Column is a column of a pandas frame. Each value is nil, a string, a bool,
// an int64, a uint64, a float32, a float64 or a time.Time in UTC.
type Column struct {
	Name   string
	Values []any
}

// Frame reads the columns of a pandas DataFrame in the root group, in their
// order and all of one length. It leaves out the index.
func (f *File) Frame(name string) ([]Column, error) {
	r := frameReader{file: f, cells: maxCells, bytes: maxFrameBytes}
	columns, err := r.frame(name)
	if err != nil {
		return nil, fmt.Errorf("/%s: %w", name, err)
	}
	return columns, nil
}

type frameReader struct {
	file         *File
	members      group
	cells, bytes int // what is left of the limits
}

// array holds values in C order.
type array struct {
	shape  []int
	values []any
	// transposed says that a block has a row for each row of the frame, not for each column.
	transposed bool
}

func (r *frameReader) frame(name string) ([]Column, error) {
	header, err := r.file.top(name)
	if err != nil {
		return nil, err
	}
	if err := checkFixedFrame(header); err != nil {
		return nil, err
	}
	if r.members, err = r.file.group(header); err != nil {
		return nil, err
	}
	names, err := r.names("axis0")
	if err != nil {
		return nil, err
	}
	blocks, err := strconv.Atoi(header.attribute("nblocks"))
	if err != nil || blocks > len(names) {
		return nil, damaged("the frame has no sound count of blocks")
	}
	byName := map[string][]any{}
	for i := range blocks {
		if err := r.block("block"+strconv.Itoa(i), byName); err != nil {
			return nil, err
		}
	}
	columns := make([]Column, len(names))
	for i, name := range names {
		values, ok := byName[name]
		columns[i] = Column{name, values}
		if !ok || len(values) != len(columns[0].Values) {
			return nil, damaged("the column %.40q is repeated, has no values or differs in length", name)
		}
		delete(byName, name)
	}
	return columns, nil
}

func checkFixedFrame(header object) error {
	const advice = "save a DataFrame with to_hdf(format='fixed')"
	switch kind := header.attribute("pandas_type"); {
	case strings.HasSuffix(kind, "_table"):
		return unsupported("pandas' format='table'", advice)
	case kind == "":
		return errors.New("it was not written by pandas: " + advice)
	case kind != "frame":
		return unsupported(fmt.Sprintf("a pandas %.40q", kind), advice)
	case header.attribute("axis0_variety") == "multi":
		return unsupported("a MultiIndex of columns", "give each column one name")
	}
	return nil
}

func (r *frameReader) names(member string) ([]string, error) {
	a, err := r.array(member)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", member, err)
	}
	if len(a.values) > maxColumns {
		return nil, errFrameTooLarge
	}
	names := make([]string, len(a.values))
	for i, value := range a.values {
		names[i] = fmt.Sprint(value)
	}
	return names, nil
}

// block adds the columns of a block, which share a type.
func (r *frameReader) block(block string, byName map[string][]any) error {
	names, err := r.names(block + "_items")
	if err != nil {
		return err
	}
	a, err := r.array(block + "_values")
	if err != nil {
		return fmt.Errorf("columns %.40q: %w", names, err)
	}
	width := 1
	if len(a.shape) == 2 && a.transposed {
		width = a.shape[1]
	} else if len(a.shape) == 2 {
		width = a.shape[0]
	}
	if len(a.values) > 0 && (width != len(names) || len(a.shape) > 2) {
		return damaged("the columns %.40q have values of shape %v", names, a.shape)
	}
	for i, name := range names {
		values := make([]any, len(a.values)/len(names))
		first, step := i*len(values), 1
		if a.transposed {
			first, step = i, width
		}
		for row := range values {
			values[row] = a.values[first+row*step]
		}
		byName[name] = values
	}
	return nil
}

func (r *frameReader) array(member string) (a array, err error) {
	header, err := r.file.member(r.members, member)
	if err != nil {
		return a, err
	}
	if header.attribute("shape") != "" { // how pandas marks an empty array, which holds one arbitrary value
		return a, nil
	}
	d, err := r.file.dataset(header)
	if err != nil {
		return a, err
	}
	if d.Type.class == pickled {
		a, err = r.objects(d)
	} else {
		a, err = r.plain(d)
	}
	a.transposed = slices.Contains([]string{"true", "1"}, header.attribute("transposed"))
	return a, err
}

func (r *frameReader) plain(d *Dataset) (array, error) {
	if r.cells -= d.size() / d.Type.Size; r.cells < 0 {
		return array{}, errFrameTooLarge
	}
	data, err := r.read(d)
	if err != nil {
		return array{}, err
	}
	values := make([]any, 0, len(data)/d.Type.Size)
	for element := range slices.Chunk(data, d.Type.Size) {
		values = append(values, d.Type.value(element))
	}
	if dtype := d.header.attribute("value_type"); dtype != "" {
		err = toTimes(values, dtype)
	}
	return array{shape: d.Shape, values: values}, err
}

var ticksPerSecond = map[string]int64{
	"datetime64": 1e9, "datetime64[ns]": 1e9, "datetime64[us]": 1e6, "datetime64[ms]": 1e3, "datetime64[s]": 1,
}

// toTimes replaces counts of ticks since 1970.
func toTimes(values []any, dtype string) error {
	const notATime = math.MinInt64
	rate := ticksPerSecond[dtype]
	for i, value := range values {
		ticks, ok := value.(int64)
		switch {
		case !ok || rate == 0:
			return unsupported(fmt.Sprintf("the dtype %.40q", dtype), "store numbers or text")
		case ticks == notATime:
			values[i] = nil
		default:
			values[i] = time.Unix(ticks/rate, ticks%rate*(1e9/rate)).UTC()
		}
	}
	return nil
}

// read returns all the elements of d.
func (r *frameReader) read(d *Dataset) ([]byte, error) {
	cost := d.size()
	if d.Offset < 0 {
		cover := []int{d.Type.Size} // the bytes of the chunks that cover the array
		for i, size := range d.Chunk {
			cover = append(cover, (d.Shape[i]+size-1)/size*size)
		}
		var ok bool
		if cost, ok = product(cover, r.bytes); !ok {
			return nil, errFrameTooLarge
		}
	}
	if r.bytes -= cost; r.bytes < 0 {
		return nil, errFrameTooLarge
	}
	data := make([]byte, d.size())
	switch {
	case len(data) == 0:
		return data, nil
	case d.Offset >= 0:
		return data, readFull(r.file.r, data, d.Offset)
	default:
		return data, d.NewChunkReader().ReadBox(context.Background(), data, make([]int, len(d.Shape)), d.Shape)
	}
}

// objects reads an array that PyTables has pickled into the one element of d.
func (r *frameReader) objects(d *Dataset) (array, error) {
	if d.header.attribute("PSEUDOATOM") != "object" || d.size() != referenceSize {
		return array{}, unsupported("a variable-length array that is not one pickle", resave)
	}
	reference, err := r.read(d)
	if err != nil {
		return array{}, err
	}
	c := cursor{data: reference}
	size, collection, index := c.int(4), c.uint(8), c.int(4)
	if r.bytes -= size; r.bytes < 0 {
		return array{}, errFrameTooLarge
	}
	pickle, err := r.file.heapObject(collection, index, size)
	if err != nil {
		return array{}, err
	}
	a, err := unpickle(pickle, r.cells)
	r.cells -= len(a.values)
	return a, err
}
