package npy

import (
	"bytes"
	"math"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// ramp is the array in the fixtures.
func ramp(dtype DType) Array {
	values := make([]float64, 24)
	for i := range values {
		values[i] = float64(i)
	}
	return FromFloat64s(dtype, []int{2, 3, 4}, values)
}

func TestFilesFromNumPy(t *testing.T) {
	for name, dtype := range map[string]DType{"c.npy": Float16, "fortran-big-endian.npy": Int32, "version2.npy": Uint8, "version3.npy": Uint8} {
		file := fixture(t, name)
		if got, err := Parse(file); err != nil || !reflect.DeepEqual(got, ramp(dtype)) {
			t.Errorf("Parse %s: got %v, %v", name, got, err)
		}
		if got, err := Read(bytes.NewReader(file), int64(len(file))); err != nil || !reflect.DeepEqual(got, ramp(dtype)) {
			t.Errorf("Read %s: got %v, %v", name, got, err)
		}
	}
	if got := ramp(Float16).Encode(); !bytes.Equal(got, fixture(t, "c.npy")) {
		t.Errorf("Encode: got %q", got)
	}
}

func TestParseLeavesItsInputAlone(t *testing.T) {
	file := bytes.Replace(Array{Uint16, []int{1}, []byte{1, 2}}.Encode(), []byte("<"), []byte(">"), 1)
	a, err := Parse(file)
	if err != nil || !bytes.Equal(a.Data, []byte{2, 1}) || !bytes.HasSuffix(file, []byte{1, 2}) {
		t.Errorf("got %v, %v from %q", a, err, file)
	}
}

func TestReadRefusesHugeArrays(t *testing.T) {
	_, err := Read(bytes.NewReader(withType("'|u1'", "(1073741825,)")), 1<<40)
	wantError(t, err, "limit of 1 GiB")
}

func TestSwapBytes(t *testing.T) {
	for dtype, want := range map[DType]string{
		Int8: "abcdefghijklmnop", Float16: "badcfehgjilknmpo", Int32: "dcbahgfelkjiponm",
		Float64: "hgfedcbaponmlkji", Complex64: "dcbahgfelkjiponm", Complex128: "hgfedcbaponmlkji",
	} {
		got := []byte("abcdefghijklmnop")
		if SwapBytes(got, dtype); string(got) != want {
			t.Errorf("%s: got %s, want %s", dtype, got, want)
		}
	}
}

func TestValuesRoundTrip(t *testing.T) {
	for dtype, want := range map[DType][]float64{
		Bool: {0, 1}, Uint8: {255, 0}, Uint16: {65535, 0}, Uint32: {math.MaxUint32, 0}, Uint64: {1 << 62, 0},
		Int8: {-128, 127}, Int16: {-32768, 32767}, Int32: {math.MinInt32, math.MaxInt32}, Int64: {math.MinInt64, 1 << 62},
		Float16: {-2, 65504}, Float32: {-2, 1 << 40}, Float64: {math.MinInt64, 1<<53 - 1},
	} {
		a, err := Parse(FromFloat64s(dtype, []int{2}, want).Encode())
		if err != nil {
			t.Fatal(err)
		}
		if got, err := a.Float64s(); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: Float64s gave %v, %v", dtype, got, err)
		}
		if got, err := a.Int64s(); err != nil || !slices.Equal(got, []int64{int64(want[0]), int64(want[1])}) {
			t.Errorf("%s: Int64s gave %v, %v", dtype, got, err)
		}
	}
}

func TestInt64sRefusals(t *testing.T) {
	one := func(dtype DType, v float64) Array { return FromFloat64s(dtype, nil, []float64{v}) }
	for want, a := range map[string]Array{
		"1.5 at index 0 is not a whole": one(Float16, 1.5),
		"NaN":                           one(Float32, math.NaN()),
		"-Inf at index 0 does not fit":  one(Float64, math.Inf(-1)),
		"e+18 at index 0 does not fit":  one(Float64, 1<<63),
		"9223372036854775808":           one(Uint64, 1<<63),
		"complex64":                     {DType: Complex64, Data: make([]byte, 8)},
	} {
		_, err := a.Int64s()
		wantError(t, err, want)
	}
}

func TestFortranOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shape := rapid.SliceOfN(rapid.IntRange(1, 4), 1, 4).Draw(t, "shape")
		// Each item holds its place in C order and is stored at its place in Fortran order.
		items := Header{Shape: shape}.Items()
		stored, want := make([]float64, items), make([]float64, items)
		for i := range items {
			place, rest := 0, i
			for _, length := range slices.Backward(shape) {
				place, rest = place*length+rest%length, rest/length
			}
			stored[place], want[i] = float64(i), float64(i)
		}
		file := bytes.Replace(FromFloat64s(Int16, shape, stored).Encode(), []byte("False"), []byte("True "), 1)
		if got, err := Parse(file); err != nil || !reflect.DeepEqual(got, FromFloat64s(Int16, shape, want)) {
			t.Fatalf("got %v, %v", got, err)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, name := range []string{"c.npy", "fortran-big-endian.npy", "version3.npy"} {
		f.Add(fixture(f, name))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		a, err := Parse(file)
		if err != nil {
			return
		}
		if again, err := Parse(a.Encode()); err != nil || !reflect.DeepEqual(again, a) {
			t.Fatalf("%v came back as %v, %v", a, again, err)
		}
	})
}
