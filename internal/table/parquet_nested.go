package table

import (
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"fmriprep-go/internal/field"
)

// shape is how a field of a Parquet schema is written as JSON.
type shape uint8

const (
	primitive shape = iota
	object
	wrapper    // only its one child: a list, a map, or the layer around a list's element
	mapEntries // repeated pairs of key and value
)

// node is a field of the schema, which puts its values together from the
// repetition and definition levels of the leaves below it.
type node struct {
	name                   string
	key                    []byte // the name as JSON, with a colon
	shape                  shape
	flat, repeated         bool
	definition, repetition int
	children               []*node
	leaves                 []*leaf
	text                   []byte
}

func newNode(file *parquet.File, column *parquet.Column) *node {
	n := &node{
		name:       column.Name(),
		key:        append(field.OfString(column.Name()).AppendJSON(nil), ':'),
		flat:       column.Leaf() && !column.Repeated(),
		repeated:   column.Repeated(),
		definition: column.MaxDefinitionLevel(),
		repetition: column.MaxRepetitionLevel(),
	}
	if column.Leaf() {
		n.leaves = []*leaf{{file: file, index: column.Index(), convert: converter(column.Type()), number: plainNumber(column.Type())}}
		return n
	}
	n.shape = object
	for _, below := range column.Columns() {
		if child := newNode(file, below); len(child.leaves) > 0 {
			n.children, n.leaves = append(n.children, child), append(n.leaves, child.leaves...)
		}
	}
	if len(n.children) != 1 || !n.children[0].repeated {
		return n
	}
	switch inner := n.children[0]; annotation(column.Type()).(type) {
	case *format.ListType:
		n.shape = wrapper
		// Old writers put a struct here, not a layer around the element, and mark it by these names.
		if len(inner.children) == 1 && inner.name != "array" && !strings.HasSuffix(inner.name, "_tuple") {
			inner.shape = wrapper
		}
	case *format.MapType:
		if len(inner.children) == 2 && inner.children[0].flat {
			n.shape, inner.shape = wrapper, mapEntries
		}
	}
	return n
}

// value takes the node's value in the next row.
func (n *node) value() (field.Value, error) {
	switch {
	case n.flat:
		return n.leaves[0].takeValue(), n.leaves[0].err
	case len(n.leaves) == 0:
		return field.Value{}, nil
	}
	n.text = n.appendJSON(n.text[:0])
	if len(n.text) > maxRowBytes {
		return field.Value{}, errLongRow
	}
	err := forAll(n.leaves, func(l *leaf) error { return l.err })
	if string(n.text) == "null" {
		return field.Value{}, err
	}
	return field.Value{Kind: field.Nested, Text: string(n.text)}, err
}

func (n *node) appendJSON(dst []byte) []byte {
	brackets := "[]"
	if n.shape == mapEntries {
		brackets = "{}"
	}
	first := n.leaves[0]
	if first.peek().DefinitionLevel() < n.definition {
		for _, l := range n.leaves {
			l.take()
		}
		if n.repeated {
			return append(dst, brackets...)
		}
		return append(dst, "null"...)
	}
	if !n.repeated {
		return n.appendOne(dst)
	}
	dst = n.appendOne(append(dst, brackets[0]))
	for len(dst) <= maxRowBytes && first.more() && first.peek().RepetitionLevel() == n.repetition {
		dst = n.appendOne(append(dst, ','))
	}
	return append(dst, brackets[1])
}

func (n *node) appendOne(dst []byte) []byte {
	switch n.shape {
	case primitive:
		return n.leaves[0].takeValue().AppendJSON(dst)
	case wrapper:
		return n.children[0].appendJSON(dst)
	case mapEntries:
		dst = field.OfString(n.leaves[0].takeValue().Text).AppendJSON(dst)
		return n.children[1].appendJSON(append(dst, ':'))
	default:
		before := byte('{')
		for _, child := range n.children {
			dst = child.appendJSON(append(append(dst, before), child.key...))
			before = ','
		}
		return append(dst, '}')
	}
}
