package field

import (
	"encoding/json/jsontext"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestOfFloat(t *testing.T) {
	for _, c := range []struct {
		x    float64
		bits int
		want string
	}{
		{float64(float32(0.72)), 32, "0.72"}, {0.1, 64, "0.1"}, {3, 64, "3.0"}, {1e21, 64, "1e+21"},
		{math.NaN(), 64, "null"}, {math.Inf(-1), 32, "null"},
	} {
		if got := string(OfFloat(c.x, c.bits).AppendJSON(nil)); got != c.want {
			t.Errorf("%v: got %s, want %s", c.x, got, c.want)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		x := rapid.Float64().Draw(t, "x")
		if got, ok := OfFloat(x, 64).Float(); !ok || got != x {
			t.Fatalf("read back %v", got)
		}
	})
}

func TestInt(t *testing.T) {
	for value, want := range map[Value]int64{OfInt(math.MinInt64): math.MinInt64, {Float, "12.0"}: 12, {Float, "1e3"}: 1000} {
		if got, ok := value.Int(); !ok || got != want {
			t.Errorf("%v: got %d, %t", value, got, ok)
		}
	}
	for _, value := range []Value{{}, OfString("1"), OfBool(true), {Float, "1.5"}, {Float, "1e300"}, {Int, "9223372036854775808"}} {
		if got, ok := value.Int(); ok {
			t.Errorf("%v: got %d", value, got)
		}
	}
}

func TestFields(t *testing.T) {
	fields := Fields{}.Set("a", OfInt(1)).Set(`"b`, OfString("x\n\xff")).Set("a", OfBool(true)).Share()
	if got, want := string(fields.AppendJSON(nil)), "{\"a\":true,\"\\\"b\":\"x\\n\ufffd\"}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if value, _ := fields.Get("a"); value != OfBool(true) || fields.Has("c") {
		t.Errorf("wrong look-up in %v", fields)
	}
}

var objects = map[string]string{
	"\ufeff{ }":                          `{}`,
	`{"a": 1, "b": 1.50, "a": "\u00e9"}`: `{"a":"é","b":1.50}`,
	`{"a": NaN, "b": [-Infinity, 1]}`:    `{"a":null,"b":[null,1]}`,
	`{"NaN": "\" NaN", "b": Infinity}`:   `{"NaN":"\" NaN","b":null}`,
	`{"a": {"b": [ true ]}}`:             `{"a":{"b":[true]}}`,
}

func TestParseObject(t *testing.T) {
	for text, want := range objects {
		if got, err := ParseObject([]byte(text)); err != nil || string(got.AppendJSON(nil)) != want {
			t.Errorf("%s: got %s, %v", text, got.AppendJSON(nil), err)
		}
	}
	for _, text := range []string{"", "[]", `{"a":`, `{"a":1,}`, `{} {}`, `{"a":` + strings.Repeat("[", 1<<20)} {
		if _, err := ParseObject([]byte(text)); err == nil || !strings.Contains(err.Error(), "JSON") {
			t.Errorf("%.20s: got error %v", text, err)
		}
	}
}

func TestLongObjectKeepsTheLastOfAName(t *testing.T) {
	var members []string
	for i := range 200 {
		members = append(members, fmt.Sprintf(`"%d":%d`, i%100, i))
	}
	fields, err := ParseObject([]byte("{" + strings.Join(members, ",") + "}"))
	if err != nil || len(fields) != 100 {
		t.Fatalf("got %d fields, %v", len(fields), err)
	}
	for i, got := range fields {
		if want := (Field{strconv.Itoa(i), OfInt(int64(100 + i))}); got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestLists(t *testing.T) {
	values, err := ParseList([]byte(`[1, 2e0, "a", NaN, [ ]]`))
	if want := []Value{OfInt(1), {Float, "2e0"}, OfString("a"), {}, {Nested, "[]"}}; err != nil || !slices.Equal(values, want) {
		t.Errorf("got %v, %v", values, err)
	}
	var seen []byte
	err = EachObject([]byte(`[{"a":1},{"b":2},3]`), func(fields Fields) error { seen = fields.AppendJSON(seen); return nil })
	if string(seen) != `{"a":1}{"b":2}` || err == nil {
		t.Errorf("got %s, %v", seen, err)
	}
}

func FuzzParseObject(f *testing.F) {
	for text := range objects {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		fields, err := ParseObject(data)
		if err != nil {
			return
		}
		written := fields.AppendJSON(nil)
		if !jsontext.Value(written).IsValid(jsontext.AllowDuplicateNames(true)) {
			t.Fatalf("wrote %q, which is not JSON", written)
		}
		if again, err := ParseObject(written); err != nil || !slices.Equal(again, fields) {
			t.Fatalf("%v reads back as %v, %v", fields, again, err)
		}
	})
}
