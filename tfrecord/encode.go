package tfrecord

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// Field numbers of tf.train.Example and the messages inside it.
const (
	fieldFeatures = 1 // of Example
	fieldEntry    = 1 // of Features
	fieldName     = 1 // of an entry
	fieldFeature  = 2
	fieldBytes    = 1 // of Feature
	fieldFloats   = 2
	fieldInts     = 3
	fieldValue    = 1 // of each kind of list
)

// Feature is a named list of values. Set one of Stream, Bytes, Ints and Floats;
// an empty slice that is not nil gives an empty list of its kind.
type Feature struct {
	Name   string
	Bytes  [][]byte
	Ints   []int64
	Floats []float32
	// Stream, if positive, stands for one bytes value of this size that the caller supplies. See [Pieces].
	Stream int64
}

// Example is a tf.train.Example: features with distinct names, in any order.
// They are encoded sorted by name, so equal Examples give equal bytes.
type Example []Feature

// Get returns the named feature. Of two with one name the last counts, as in TensorFlow.
func (e Example) Get(name string) (Feature, bool) {
	for _, feature := range slices.Backward(e) {
		if feature.Name == name {
			return feature, true
		}
	}
	return Feature{}, false
}

// Append appends the encoding of e. It panics if a feature is streamed: that needs [Pieces].
func (e Example) Append(dst []byte) []byte {
	p := Pieces{buf: dst}
	p.encode(e)
	if len(p.Streamed) > 0 {
		panic("tfrecord: Append cannot encode the streamed feature " + e[p.Streamed[0]].Name)
	}
	return p.buf
}

// Pieces is an Example e encoded around its streamed values: Literal[0], the
// value of e[Streamed[0]], Literal[1], and so on up to the last Literal.
type Pieces struct {
	Literal  [][]byte
	Streamed []int
	// Size is the length of the whole encoding, streamed values included.
	Size int64

	buf   []byte
	cuts  []int // where in buf each streamed value belongs
	order []int
}

// Encode replaces p with the pieces of e. It reuses the memory of the earlier pieces.
func (p *Pieces) Encode(e Example) {
	p.buf = p.buf[:0]
	p.encode(e)
	p.Literal = p.Literal[:0]
	start := 0
	for _, cut := range p.cuts {
		p.Literal = append(p.Literal, p.buf[start:cut:cut])
		start = cut
	}
	p.Literal = append(p.Literal, slices.Clip(p.buf[start:]))
}

func (p *Pieces) encode(e Example) {
	p.Streamed, p.cuts, p.order = p.Streamed[:0], p.cuts[:0], slices.Grow(p.order[:0], len(e))
	var size int64
	for i := range e {
		p.order = append(p.order, i)
		size += framed(e[i].sizes().entry)
	}
	slices.SortStableFunc(p.order, func(a, b int) int { return compareNames(e[a].Name, e[b].Name) })
	p.Size = framed(size)
	p.open(fieldFeatures, size)
	for _, i := range p.order {
		p.entry(&e[i], i)
	}
}

// compareNames gives the order of TensorFlow's deterministic encoding in
// Python: by bytes, but with a name after the longer names that start with it.
func compareNames(a, b string) int {
	n := min(len(a), len(b))
	return cmp.Or(strings.Compare(a[:n], b[:n]), len(b)-len(a))
}

func (p *Pieces) entry(f *Feature, index int) {
	s := f.sizes()
	p.open(fieldEntry, s.entry)
	p.open(fieldName, int64(len(f.Name)))
	p.buf = append(p.buf, f.Name...)
	p.open(fieldFeature, s.feature)
	if s.kind != 0 {
		p.open(s.kind, s.list)
	}
	if s.value > 0 {
		p.open(fieldValue, s.value)
	}
	switch {
	case f.Stream > 0:
		p.Streamed, p.cuts = append(p.Streamed, index), append(p.cuts, len(p.buf))
	case s.kind == fieldBytes:
		for _, value := range f.Bytes {
			p.open(fieldValue, int64(len(value)))
			p.buf = append(p.buf, value...)
		}
	case s.kind == fieldInts:
		for _, n := range f.Ints {
			p.buf = protowire.AppendVarint(p.buf, uint64(n))
		}
	default:
		for _, x := range f.Floats {
			p.buf = protowire.AppendFixed32(p.buf, math.Float32bits(x))
		}
	}
}

// open starts a field whose content has size bytes.
func (p *Pieces) open(field protowire.Number, size int64) {
	p.buf = protowire.AppendVarint(protowire.AppendTag(p.buf, field, protowire.BytesType), uint64(size))
}

// framed returns the size of a field, with its tag and length, whose content has size bytes.
func framed(size int64) int64 { return 1 + int64(protowire.SizeVarint(uint64(size))) + size }

// sizes holds the lengths of the nested messages of a feature, from the inside out.
type sizes struct {
	kind                 protowire.Number // 0 without a list
	value                int64            // the streamed value or the packed numbers
	list, feature, entry int64
}

func (f *Feature) sizes() (s sizes) {
	switch {
	case f.Stream > 0:
		s.kind, s.value = fieldBytes, f.Stream
	case f.Bytes != nil:
		s.kind = fieldBytes
		for _, value := range f.Bytes {
			s.list += framed(int64(len(value)))
		}
	case f.Ints != nil:
		s.kind = fieldInts
		for _, n := range f.Ints {
			s.value += int64(protowire.SizeVarint(uint64(n)))
		}
	case f.Floats != nil:
		s.kind, s.value = fieldFloats, 4*int64(len(f.Floats))
	}
	if s.value > 0 {
		s.list = framed(s.value)
	}
	if s.kind != 0 {
		s.feature = framed(s.list)
	}
	s.entry = framed(int64(len(f.Name))) + framed(s.feature)
	return s
}
