package events

import (
	"maps"
	"slices"
	"testing"

	"fmriprep-go/internal/field"
	"fmriprep-go/internal/npy"
)

func TestNewClassMapSortsNumbersByValue(t *testing.T) {
	labels := []field.Value{field.OfInt(10), field.OfInt(9), field.OfFloat(9.5, 64), field.OfInt(10)}
	if got := NewClassMap(labels); !maps.Equal(got, ClassMap{"9": 0, "9.5": 1, "10": 2}) {
		t.Errorf("got %v", got)
	}
	if got := NewClassMap(append(labels, field.OfString("a"))).Labels(); !slices.Equal(got, []string{"10", "9", "9.5", "a"}) {
		t.Errorf("got %v", got)
	}
}

func classArray(shape []int, ids ...float64) string {
	return string(npy.FromFloat64s(npy.Float32, shape, ids).Encode())
}

var classMaps = map[string]ClassMap{
	"\ufeff" + `{"b": 1, "a\"": 1.0, "none": -1}`: {"b": 1, `a"`: 1},
	classArray([]int{3}, 4, -1, 0):                {"0": 4, "2": 0},
	classArray([]int{2, 1}, 1, 0):                 {"0": 1, "1": 0},
}

func TestParseClassMap(t *testing.T) {
	for text, want := range classMaps {
		if got, err := ParseClassMap([]byte(text)); err != nil || !maps.Equal(got, want) {
			t.Errorf("got %v, %v, want %v", got, err, want)
		}
	}
	for text, want := range map[string]string{
		`["a"]`:                             "an object",
		`{"0": "fear"}`:                     `the id of "0" is "fear"`,
		`{"a": 1048576}`:                    "past the limit",
		classArray([]int{1}, 0.5):           "0.5",
		classArray([]int{2, 2}, 0, 1, 2, 3): "one axis",
	} {
		_, err := ParseClassMap([]byte(text))
		wantError(t, err, want)
	}
}

func FuzzParseClassMap(f *testing.F) {
	for text := range classMaps {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if classes, err := ParseClassMap(data); err == nil {
			if again, err := ParseClassMap(classes.Encode()); err != nil || !maps.Equal(again, classes) {
				t.Errorf("%v reads back as %v, %v", classes, again, err)
			}
		}
	})
}
