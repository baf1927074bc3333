package shard

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/zeebo/xxh3"
	"pgregory.net/rapid"

	"fmriprep-go/internal/field"
	"fmriprep-go/internal/job"
	"fmriprep-go/internal/manifest"
	"fmriprep-go/internal/npy"
)

func TestNoteWidensColumns(t *testing.T) {
	var schema Schema
	for _, text := range []string{
		`{"int":1,"float":1,"mixed":true,"late":null,"null":null,"huge":1,"edge":9223372036854775807,"list":[1],"odd":[1]}`,
		`{"new":"x","float":1.5,"int":null,"mixed":1,"late":2,"huge":9223372036854775808,"list":{},"odd":1}`,
	} {
		schema.Note(fieldsOf(t, text))
	}
	want := []Column{
		{"int", field.Int}, {"float", field.Float}, {"mixed", field.String}, {"late", field.Int}, {"null", field.Null},
		{"huge", field.String}, {"edge", field.Int}, {"list", field.Nested}, {"odd", field.String}, {"new", field.String},
	}
	if !slices.Equal(schema.Columns, want) {
		t.Errorf("columns are %v, want %v", schema.Columns, want)
	}
}

func TestFieldsAsEachFormatKeepsThem(t *testing.T) {
	schema, clips := example(t)
	for name, want := range map[string]string{
		"tar": `{"key":"a","start":0,"tr":0.72,"good":true,"run":1,"none":null,"list":[1,2]}` +
			`{"key":"b","start":16,"tr":1,"good":false,"run":"two"}{"start":32,"key":"é","late":-3}`,
		"arrow": `{"key":"a","start":0,"tr":0.72,"good":true,"run":"1","list":"[1,2]"}` +
			`{"key":"b","start":16,"tr":1.0,"good":false,"run":"two"}{"key":"é","start":32,"late":-3}`,
		"tfrecord": `{"good":1,"key":"a","list":"[1,2]","run":"1","start":0,"tr":0.72}` +
			`{"good":0,"key":"b","run":"two","start":16,"tr":1.0}{"key":"é","late":-3,"start":32}`,
	} {
		format, _ := Find(name)
		found, _, err := read(format, encode(t, format, schema, clips, 2), schema)
		var got []byte
		for _, clip := range found {
			got = clip.Fields.AppendJSON(got)
		}
		if err != nil || string(got) != want {
			t.Errorf("%s gives %s (%v), want %s", name, got, err, want)
		}
	}
}

// TestGoldenBytes fails when a change, here or in a library, alters the bytes of shards.
func TestGoldenBytes(t *testing.T) {
	schema, clips := example(t)
	for name, want := range map[string]string{"tar": "6c438794494ca167", "arrow": "ba8fc3e8a2d7728c", "tfrecord": "6517bc73ed491c4a"} {
		format, _ := Find(name)
		if got := job.FormatHash(xxh3.Hash(encode(t, format, schema, clips, 2))); got != want {
			t.Errorf("%s has the checksum %s, want %s", name, got, want)
		}
	}
}

func drawOutput(t *rapid.T) (schema Schema, clips []Clip) {
	dtypes := []npy.DType{npy.Bool, npy.Uint8, npy.Int16, npy.Uint32, npy.Int64, npy.Float16, npy.Float32, npy.Float64}
	for _, name := range []string{"signal", "a.b", "signal2"}[:rapid.IntRange(1, 3).Draw(t, "arrays")] {
		shape := rapid.SliceOfN(rapid.IntRange(1, 3), 0, 6).Draw(t, "shape")
		schema.Arrays = append(schema.Arrays, Array{name, rapid.SampledFrom(dtypes).Draw(t, "dtype"), shape})
	}
	schema.Target = rapid.SampledFrom([]string{"", manifest.Class, manifest.Value}).Draw(t, "target")
	for id := range rapid.IntRange(1, 20).Draw(t, "clips") {
		clip := Clip{ID: id}
		switch schema.Target {
		case manifest.Class:
			clip.Class = rapid.IntMin(0).Draw(t, "class")
		case manifest.Value:
			clip.Value = rapid.Float32().Draw(t, "value")
		}
		for _, f := range []field.Field{
			{Name: "n", Value: field.OfInt(rapid.Int64().Draw(t, "n"))},
			{Name: "text", Value: field.OfString(rapid.StringN(0, 600, -1).Draw(t, "text"))},
			{Name: "x", Value: field.OfFloat(float64(rapid.Int16().Draw(t, "x"))/4, 64)},
		} {
			if rapid.Bool().Draw(t, "has") {
				clip.Fields = append(clip.Fields, f)
			}
		}
		schema.Note(clip.Fields)
		clips = append(clips, clip)
	}
	return schema, clips
}

func sameClip(a, b Clip) bool {
	missing := func(f field.Field) bool { return !slices.Contains(b.Fields, f) }
	return a.Class == b.Class && a.Value == b.Value && len(a.Fields) == len(b.Fields) && !slices.ContainsFunc(a.Fields, missing)
}

func TestEveryFormatGivesBackTheClipsInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		schema, clips := drawOutput(t)
		batch := rapid.IntRange(1, 12).Draw(t, "batch")
		var want [][]byte
		for _, clip := range clips {
			for array := range schema.Arrays {
				want = append(want, valuesOf(schema, clip.ID, array))
			}
		}
		for _, format := range Formats {
			data := encode(t, format, schema, clips, batch)
			found, values, err := read(format, data, schema)
			if err != nil || !slices.EqualFunc(found, clips, sameClip) || !slices.EqualFunc(values, want, bytes.Equal) {
				t.Fatalf("%s gives %v (%v), want %v", format.Name(), found, err, clips)
			}
			if !bytes.Equal(data, encodeWith(t, func() Encoder { return format.NewEncoder(schema) }, schema, clips, batch)) {
				t.Fatalf("%s depends on which encoder writes a batch", format.Name())
			}
		}
	})
}

func TestReadRefusesAnotherSchema(t *testing.T) {
	schema, clips := example(t)
	for name, change := range map[string]func(*Schema){
		"shape":  func(s *Schema) { s.Arrays[0].Shape = []int{3, 2} },
		"dtype":  func(s *Schema) { s.Arrays[0].DType = npy.Int16 },
		"name":   func(s *Schema) { s.Arrays[1].Name = "std" },
		"target": func(s *Schema) { s.Target = manifest.Value },
	} {
		for _, format := range Formats {
			other, _ := example(t)
			change(&other)
			if found, _, err := read(format, encode(t, format, schema, clips, 2), other); err == nil || len(found) > 0 {
				t.Errorf("%s reads %d clips with another %s (%v)", format.Name(), len(found), name, err)
			}
		}
	}
}

func TestCheck(t *testing.T) {
	bold := Array{"bold", npy.Uint8, []int{2}}
	for _, c := range []struct {
		second  Array
		target  string
		refused string
	}{
		{Array{"mean", npy.Float32, nil}, manifest.Class, ""},
		{Array{"target", npy.Uint8, nil}, "", ""},
		{Array{"target", npy.Uint8, nil}, manifest.Class, "arrow tfrecord"},
		{Array{"target", npy.Uint8, nil}, manifest.Value, "tar arrow tfrecord"},
		{Array{"bold_shape", npy.Uint8, nil}, "", "tfrecord"},
		{Array{"phase", npy.Complex64, nil}, "", "arrow"},
		{Array{"big", npy.Uint8, []int{manifest.MaxClipBytes}}, "", "tfrecord"},
	} {
		var refused []string
		for _, format := range Formats {
			if format.Check(Schema{Arrays: []Array{bold, c.second}, Target: c.target}) != nil {
				refused = append(refused, format.Name())
			}
		}
		if got := strings.Join(refused, " "); got != c.refused {
			t.Errorf("%v with the target %q is refused by %q, want %q", c.second, c.target, got, c.refused)
		}
	}
}

func TestBatchReturnsTheErrorOfFill(t *testing.T) {
	schema, clips := example(t)
	cause := errors.New("the run is damaged")
	for _, format := range Formats {
		err := format.NewEncoder(schema).Batch(new(bufferSink), clips, func(Sink, int, int) error { return cause })
		if !errors.Is(err, cause) || err.Error() != cause.Error() {
			t.Errorf("%s returns %v", format.Name(), err)
		}
	}
}
