package table

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"fmriprep-go/internal/field"
)

var typeFixtures = []string{"types-snappy", "types-zstd", "types-plain"}

func fixture(tb testing.TB, name string) []byte {
	tb.Helper()
	data, err := os.ReadFile("../../testdata/table/" + name + ".parquet")
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

func TestParquetTypes(t *testing.T) {
	want := strings.Join([]string{
		"sub tr w n u ok price day time events grid map pair none",
		`"007" 0.72 0.1 -3 18446744073709551615 true -1.25 "1969-12-31" "2017-04-16T06:30:00.25Z" ` +
			`[{"onset":8.1,"trial_type":"a\"b"},null,{"onset":null,"trial_type":"c"}] [[1,2],[],null,[3]] {"1":[2],"3":null} {"a":1,"b":[0.5]} null`,
		`"100307" null 2.0 0 0 false 3.00 "2017-04-16" null [] [[4]] {} {"a":null,"b":null} null`,
		`null 1.0 1e+300 7 null null null null null null [[]] null null null`,
	}, " / ")
	for _, name := range typeFixtures {
		got, err := Read(name, fixture(t, name))
		if err != nil {
			t.Fatal(err)
		}
		if show(got) != want {
			t.Errorf("%s:\n got %s\nwant %s", name, show(got), want)
		}
	}
}

func TestParquetFromPandas(t *testing.T) {
	got, err := Read("file", fixture(t, "pandas-int96"))
	if err != nil {
		t.Fatal(err)
	}
	if want := `time  / "2017-04-16T06:30:00.25" 5 / `; !strings.HasPrefix(show(got), want) {
		t.Errorf("got %s, want %s…", show(got), want)
	}
}

func TestParquetNumbers(t *testing.T) {
	reader := openBytes(t, fixture(t, "types-zstd"))
	numbers := func(name string) (found []float64, err error) {
		column, _ := reader.Column(name)
		err = reader.EachNumber(column, func(x float64) error { found = append(found, x); return nil })
		return found, err
	}
	for name, want := range map[string][]float64{"w": {0.1, 2, 1e300}, "n": {-3, 0, 7}} {
		if got, err := numbers(name); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, %v, want %v", name, got, err, want)
		}
	}
	for name, cause := range map[string]string{"tr": `row 2: column "tr" is empty or not finite`, "price": "row 3: ", "grid": "row 1: "} {
		_, err := numbers(name)
		wantError(t, err, cause)
	}
}

func TestParquetListsOverManyPages(t *testing.T) {
	type row struct {
		Values []int32 `parquet:"values"`
	}
	rows := make([]row, 500)
	for i := range rows {
		rows[i].Values = slices.Repeat([]int32{7}, i)
	}
	var file bytes.Buffer
	if err := parquet.Write(&file, rows, parquet.PageBufferSize(512), parquet.MaxRowsPerRowGroup(170)); err != nil {
		t.Fatal(err)
	}
	seen := 0
	err := openBytes(t, file.Bytes()).Each(nil, func(got []field.Value) error {
		if want := "[" + strings.TrimSuffix(strings.Repeat("7,", seen), ",") + "]"; got[0].Text != want {
			t.Fatalf("row %d is %s", seen, got[0].Text)
		}
		seen++
		return nil
	})
	if err != nil || seen != len(rows) {
		t.Errorf("read %d rows, %v", seen, err)
	}
}

func TestDamagedParquet(t *testing.T) {
	data := fixture(t, "types-snappy")
	for at := 5; at < len(data); at += 3 {
		_, err := Read("file", data[:at])
		wantError(t, err, "Parquet file is damaged")
		changed := slices.Clone(data)
		changed[at] ^= 0xf7
		checkAnyBytes(t, changed)
	}
}

func FuzzParquet(f *testing.F) {
	for _, name := range typeFixtures {
		f.Add(fixture(f, name))
	}
	f.Fuzz(checkAnyBytes)
}
