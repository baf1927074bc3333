package shard

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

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

func save(t testing.TB, out, name string, data []byte) {
	name = filepath.Join(out, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, data, 0o644)); err != nil {
		t.Fatal(err)
	}
}

func TestReadOutputNamesAShardThatIsCutAnywhere(t *testing.T) {
	schema, clips := example(t)
	out := t.TempDir()
	for _, format := range Formats {
		data := encode(t, format, schema, clips, 2)
		m := describe(format, schema, len(clips), data, "train")
		file := m.Splits["train"].Shards[0]
		save(t, out, file.Path, data)
		for size := len(data); size >= 0; size -= 1 + len(data)/4000 {
			if err := os.Truncate(filepath.Join(out, file.Path), int64(size)); err != nil {
				t.Fatal(err)
			}
			err := ReadOutput(out, m, file, func(Clip, [][]byte) error { return nil })
			if whole := size == len(data); whole != (err == nil) || !whole && !strings.Contains(err.Error(), file.Path) {
				t.Fatalf("%d of %d bytes of %s give %v", size, len(data), file.Path, err)
			}
		}
	}
}

func TestReadOutputStopsAtAnError(t *testing.T) {
	schema, clips := example(t)
	out, stop := t.TempDir(), errors.New("enough")
	for _, format := range Formats {
		data := encode(t, format, schema, clips, 2)
		m := describe(format, schema, len(clips), data, "train")
		file, calls := m.Splits["train"].Shards[0], 0
		save(t, out, file.Path, data)
		err := ReadOutput(out, m, file, func(Clip, [][]byte) error {
			calls++
			return stop
		})
		if calls != 1 || !errors.Is(err, stop) {
			t.Errorf("%s makes %d calls and returns %v", format.Name(), calls, err)
		}
	}
}

// readDamaged must neither panic nor give arrays of another size.
func readDamaged(t testing.TB, format Format, schema Schema, data []byte) {
	_, values, _ := read(format, data, schema)
	for i, array := range values {
		if want := schema.Arrays[i%len(schema.Arrays)]; len(array) != want.Bytes() {
			t.Fatalf("%s has %d bytes, want %d", want.Name, len(array), want.Bytes())
		}
	}
}

func TestArrowSurvivesDamageToEveryByte(t *testing.T) {
	schema, clips := example(t)
	data := encode(t, Arrow{}, schema, clips, 3)
	for i, original := range data {
		for _, data[i] = range []byte{original ^ 1, original ^ 0x7f, original ^ 0xff} {
			readDamaged(t, Arrow{}, schema, data)
		}
		data[i] = original
	}
}

func fuzzRead(f *testing.F, format Format) {
	schema, clips := example(f)
	f.Add(encode(f, format, schema, clips, 2))
	f.Fuzz(func(t *testing.T, data []byte) { readDamaged(t, format, schema, data) })
}

func FuzzReadTar(f *testing.F)      { fuzzRead(f, Tar{}) }
func FuzzReadArrow(f *testing.F)    { fuzzRead(f, Arrow{}) }
func FuzzReadTFRecord(f *testing.F) { fuzzRead(f, TFRecord{}) }

// hcpClips returns shuffled clips with the fields of HCP's.
func hcpClips(b *testing.B, shape []int, count int) (schema Schema, clips []Clip) {
	schema.Arrays = []Array{{"bold", npy.Uint8, shape}}
	random := rand.New(rand.NewPCG(1, 2))
	for id := range count {
		sub := strconv.Itoa(100000 + random.IntN(1000))
		clips = append(clips, Clip{ID: id, Fields: fieldsOf(b, `{"sub":"`+sub+`","mod":"tfMRI","task":"EMOTION","mag":"3T","dir":"LR","n_frames":176,`+
			`"key":"sub-`+sub+`_mod-tfMRI_task-EMOTION_mag-3T_dir-LR","start":`+strconv.Itoa(16*random.IntN(70))+`,"tr":0.72}`)})
		schema.Note(clips[id].Fields)
	}
	return schema, clips
}

func BenchmarkBatch(b *testing.B) {
	for _, format := range Formats {
		for _, width := range []int{400, 131072} {
			b.Run(format.Name()+"/"+strconv.Itoa(16*width), func(b *testing.B) {
				schema, clips := hcpClips(b, []int{16, width}, 131072/width)
				encoder, sink, values := format.NewEncoder(schema), new(bufferSink), valuesOf(schema, 0, 0)
				b.SetBytes(int64(len(clips) * len(values)))
				b.ReportAllocs()
				for b.Loop() {
					sink.data = sink.data[:0]
					_ = encoder.Batch(sink, clips, func(sink Sink, _, _ int) error {
						for piece := range slices.Chunk(values, 128<<10) {
							room, _ := sink.Next(len(piece))
							copy(room, piece)
						}
						return nil
					})
				}
			})
		}
	}
}
