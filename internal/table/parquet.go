package table

import (
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/parquet-go/parquet-go"

	"fmriprep-go/internal/field"
)

// parquetFile is a table whose columns are the top-level fields of a Parquet file.
type parquetFile struct{ *parquet.File }

// isParquet looks past the magic word, which could also start a column's name.
func isParquet(head string) bool {
	return strings.HasPrefix(head, "PAR1") && strings.ContainsAny(head[:min(len(head), 64)], "\x00\x15")
}

func openParquet(file *io.SectionReader) (columns []string, rows rowSource, err error) {
	defer func() { err = damaged(err, recover()) }()
	if err := checkFooter(file); err != nil {
		return nil, nil, err
	}
	opened, err := parquet.OpenFile(file, file.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true),
		parquet.ReadBufferSize(blockBytes), parquet.FileCompressionCodecs(&boundedSnappy{}, &boundedZstd{}))
	if err != nil {
		return nil, nil, err
	}
	for _, column := range opened.Root().Columns() {
		name := column.Name()
		if name == "__index_level_0__" { // pandas' index, which has no name
			name = ""
		}
		columns = append(columns, name)
	}
	return columns, &parquetFile{opened}, nil
}

// damaged words an error or a panic of the Parquet library.
func damaged(err error, panicked any) error {
	if panicked != nil {
		err = fmt.Errorf("%v", panicked)
	}
	if err != nil {
		return fmt.Errorf("the Parquet file is damaged or cannot be read: %w", err)
	}
	return nil
}

func (f *parquetFile) each(columns []int, use func([]field.Value) error) error {
	row := make([]field.Value, len(columns))
	return f.eachRow(columns, func(nodes []*node) (err error) {
		for i, n := range nodes {
			if row[i], err = n.value(); err != nil {
				return err
			}
		}
		return use(row)
	})
}

func (f *parquetFile) eachNumber(column int, use func(float64) error) error {
	return f.eachRow([]int{column}, func(nodes []*node) error {
		n := nodes[0]
		if n.flat && n.leaves[0].number != nil {
			leaf := n.leaves[0]
			if next := leaf.peek(); !next.IsNull() {
				if x := leaf.number(next); math.Abs(x) <= math.MaxFloat64 {
					leaf.take()
					return use(x)
				}
			}
		}
		value, err := n.value()
		if err != nil {
			return err
		}
		x, err := number(n.name, value)
		if err != nil {
			return err
		}
		return use(x)
	})
}

// eachRow calls read once for every row, to take one value from each node.
func (f *parquetFile) eachRow(columns []int, read func([]*node) error) error {
	var nodes []*node
	var leaves []*leaf
	for _, column := range columns {
		n := newNode(f.File, f.Root().Columns()[column])
		nodes, leaves = append(nodes, n), append(leaves, n.leaves...)
	}
	defer func() {
		for _, l := range leaves {
			l.close()
		}
	}()
	var row int64
	for i, group := range f.RowGroups() {
		if group.NumRows() == 0 {
			continue
		}
		if err := forAll(leaves, func(l *leaf) error { return l.start(i) }); err != nil {
			return atRow(row+1, err)
		}
		for range group.NumRows() {
			row++
			if err := read(nodes); err != nil {
				return atRow(row, err)
			}
		}
		if err := forAll(leaves, (*leaf).finish); err != nil {
			return atRow(row, err)
		}
	}
	return nil
}

func forAll(leaves []*leaf, do func(*leaf) error) error {
	for _, l := range leaves {
		if err := do(l); err != nil {
			return err
		}
	}
	return nil
}
