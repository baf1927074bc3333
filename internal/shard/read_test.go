package shard

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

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
