package shard

import (
	"encoding/binary"
	"math"
	"path"
	"strconv"

	"fmriprep-go/internal/manifest"
	"fmriprep-go/internal/npy"
	"fmriprep-go/internal/wds"
)

// Tar is WebDataset: for each clip its arrays, then meta.json, then its target.
type Tar struct{}

// Name returns "tar".
func (Tar) Name() string { return "tar" }

// Check refuses only an array that would share its member with the target.
func (t Tar) Check(schema Schema) error {
	if schema.Target != manifest.Value {
		return nil
	}
	return schema.checkNames(t.Name(), TargetColumn)
}

// Extras returns each split's shardindex.json, by which wids reads clips at random.
func (Tar) Extras(_ Schema, m *manifest.Manifest) (map[string][]byte, error) {
	files := map[string]any{}
	for _, split := range filledSplits(m) {
		var list []any
		for _, shard := range m.Splits[split].Shards {
			list = append(list, object{"url": path.Base(shard.Path), "nsamples": shard.Clips, "filesize": shard.Bytes})
		}
		files[path.Join(split, "shardindex.json")] = object{"__kind__": "wids-shard-index-v1", "wids_version": 1, "shardlist": list}
	}
	return marshalEach(files)
}

// The members of a clip beside its arrays.
const (
	metaMember  = "meta.json"
	classMember = "target.cls"
	valueMember = "target.npy"
)

// TarEncoder is Tar's Encoder. It also tells where clips will lie.
type TarEncoder struct {
	schema  Schema
	headers [][]byte // of each array's .npy
	scalar  []byte   // of a value's .npy
	name    []byte
	member  []byte
	text    []byte
	// bare is Measure's latest result for a clip without meta.json's content.
	bare struct {
		keyWidth     int
		size, offset int64
	}
}

// NewEncoder returns a *TarEncoder.
func (Tar) NewEncoder(schema Schema) Encoder { return NewTarEncoder(schema) }

// NewTarEncoder returns the encoder of tars with this schema.
func NewTarEncoder(schema Schema) *TarEncoder {
	e := &TarEncoder{schema: schema, scalar: npy.AppendHeader(nil, npy.Float32, nil)}
	for _, array := range schema.Arrays {
		e.headers = append(e.headers, npy.AppendHeader(nil, array.DType, array.Shape))
	}
	return e
}

// Begin writes nothing.
func (*TarEncoder) Begin(Sink) error { return nil }

// End writes the blocks that end a tar.
func (*TarEncoder) End(sink Sink) error {
	_, err := sink.Write(make([]byte, wds.EndSize))
	return err
}

// Batch writes the members of each clip.
func (e *TarEncoder) Batch(sink Sink, clips []Clip, fill Fill) error {
	for i, clip := range clips {
		e.text = e.text[:0]
		for array := range e.schema.Arrays {
			e.appendArrayStart(clip, array)
			if _, err := sink.Write(e.text); err != nil {
				return err
			}
			if err := fill(sink, i, array); err != nil {
				return err
			}
			e.text = pad(e.text[:0], e.arraySize(array))
		}
		e.appendSmallMembers(clip)
		if _, err := sink.Write(e.text); err != nil {
			return err
		}
	}
	return nil
}

func (e *TarEncoder) arraySize(array int) int64 {
	return int64(len(e.headers[array]) + e.schema.Arrays[array].Bytes())
}

func (e *TarEncoder) appendArrayStart(clip Clip, array int) {
	e.appendHeader(clip, e.schema.Arrays[array].Name, ".npy", e.arraySize(array))
	e.text = append(e.text, e.headers[array]...)
}

func (e *TarEncoder) appendSmallMembers(clip Clip) {
	e.appendMember(clip, metaMember, clip.Fields.AppendJSON(e.member[:0]))
	switch e.schema.Target {
	case manifest.Class:
		e.appendMember(clip, classMember, strconv.AppendInt(e.member[:0], int64(clip.Class), 10))
	case manifest.Value:
		e.appendMember(clip, valueMember, binary.LittleEndian.AppendUint32(append(e.member[:0], e.scalar...), math.Float32bits(clip.Value)))
	}
}

func (e *TarEncoder) appendMember(clip Clip, ext string, content []byte) {
	e.member = content
	e.appendHeader(clip, ext, "", int64(len(content)))
	e.text = pad(append(e.text, content...), int64(len(content)))
}

// keyDigits is the least width of a sample's key.
const keyDigits = 9

func (e *TarEncoder) appendHeader(clip Clip, ext, suffix string, size int64) {
	var room [20]byte
	digits := strconv.AppendInt(room[:0], int64(clip.ID), 10)
	e.name = append(e.name[:0], "000000000"[min(len(digits), keyDigits):]...)
	e.name = append(append(append(append(e.name, digits...), '.'), ext...), suffix...)
	e.text = wds.AppendHeader(e.text, string(e.name), size)
}

func pad(dst []byte, size int64) []byte { return append(dst, make([]byte, wds.Padding(size))...) }
