package shard

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/zeebo/xxh3"
	"pgregory.net/rapid"

	"fmriprep-go/internal/field"
	"fmriprep-go/internal/job"
	"fmriprep-go/internal/manifest"
	"fmriprep-go/internal/npy"
)

// bufferSink collects a shard in memory.
type bufferSink struct{ data []byte }

func (s *bufferSink) Write(p []byte) (int, error) {
	s.data = append(s.data, p...)
	return len(p), nil
}

func (s *bufferSink) Next(n int) ([]byte, error) {
	s.data = slices.Grow(s.data, n)[:len(s.data)+n]
	return s.data[len(s.data)-n:], nil
}

// valuesOf returns the bytes of one array of a clip.
func valuesOf(schema Schema, id, array int) []byte {
	values := make([]byte, schema.Arrays[array].Bytes())
	for i := range values {
		values[i] = byte(i*7+id*31+array*101) % 61 // small enough to be finite in every float type
	}
	return values
}

// fillOf gives each array in three pieces, by both of a sink's methods.
func fillOf(schema Schema, clips []Clip) Fill {
	return func(sink Sink, clip, array int) error {
		values := valuesOf(schema, clips[clip].ID, array)
		third := len(values) / 3
		if _, err := sink.Write(values[:third]); err != nil {
			return err
		}
		for _, piece := range [][]byte{values[third : 2*third], values[2*third:]} {
			room, err := sink.Next(len(piece))
			if err != nil {
				return err
			}
			copy(room, piece)
		}
		return nil
	}
}

func encodeWith(t rapid.TB, encoder func() Encoder, schema Schema, clips []Clip, batch int) []byte {
	var sink bufferSink
	err := encoder().Begin(&sink)
	for part := range slices.Chunk(clips, batch) {
		err = errors.Join(err, encoder().Batch(&sink, part, fillOf(schema, part)))
	}
	if err = errors.Join(err, encoder().End(&sink)); err != nil {
		t.Fatal(err)
	}
	return sink.data
}

func encode(t rapid.TB, format Format, schema Schema, clips []Clip, batch int) []byte {
	encoder := format.NewEncoder(schema)
	return encodeWith(t, func() Encoder { return encoder }, schema, clips, batch)
}

func read(format Format, data []byte, schema Schema) (clips []Clip, values [][]byte, err error) {
	schema.Columns, schema.Classes = nil, nil
	err = format.Read(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), schema, func(clip Clip, arrays [][]byte) error {
		clip.Fields = slices.Clone(clip.Fields)
		clips = append(clips, clip)
		for _, array := range arrays {
			values = append(values, slices.Clone(array))
		}
		return nil
	})
	return clips, values, err
}

func fieldsOf(t rapid.TB, text string) field.Fields {
	fields, err := field.ParseObject([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return fields
}

// example returns a small output with fields of every kind, some of them missing or mixed.
func example(t rapid.TB) (Schema, []Clip) {
	schema := Schema{
		Arrays:  []Array{{"bold", npy.Float16, []int{2, 3}}, {"mean", npy.Float32, []int{3}}},
		Target:  manifest.Class,
		Classes: []string{"fear", "no", "story"},
	}
	var clips []Clip
	for id, text := range []string{
		`{"key":"a","start":0,"tr":0.72,"good":true,"run":1,"none":null,"list":[1,2]}`,
		`{"key":"b","start":16,"tr":1,"good":false,"run":"two"}`,
		`{"start":32,"key":"é","late":-3}`,
	} {
		clips = append(clips, Clip{ID: id, Class: 2 - id, Fields: fieldsOf(t, text)})
		schema.Note(clips[id].Fields)
	}
	return schema, clips
}

// describe returns the manifest of an output with one shard in each split.
func describe(format Format, schema Schema, clips int, data []byte, splits ...string) *manifest.Manifest {
	m := &manifest.Manifest{Dataset: "hcp", Format: format.Name(), Arrays: map[string]manifest.Array{}}
	m.Command, m.CommandLine, m.Version = manifest.Clips, "fmriprep-go clips --dataset hcp", "1.0.0"
	for i, array := range schema.Arrays {
		m.Arrays[array.Name] = manifest.Array{Position: i, Shape: array.Shape, DType: array.DType, Scale: 1}
	}
	if schema.Target != "" {
		m.Target = &manifest.Target{Field: "trial_type", Type: schema.Target}
	}
	m.Splits = map[string]*manifest.Split{"empty": {}}
	for _, split := range splits {
		file := job.File{Path: split + "/" + split + "-000000." + format.Name(), Bytes: int64(len(data)), XXH3: job.FormatHash(xxh3.Hash(data))}
		m.Splits[split] = &manifest.Split{Clips: clips, Runs: 2, Subjects: 1, Shards: []manifest.Shard{{File: file, Clips: clips}}}
	}
	return m
}
