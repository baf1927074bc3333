package table

import (
	"bytes"
	"encoding/csv"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"fmriprep-go/internal/field"
)

// show writes a table as its names and then its rows in JSON, parted by " / ".
func show(t *Table) string {
	lines := []string{strings.Join(t.Columns, " ")}
	for _, row := range t.Rows {
		var cells []string
		for _, value := range row {
			cells = append(cells, string(value.AppendJSON(nil)))
		}
		lines = append(lines, strings.Join(cells, " "))
	}
	return strings.Join(lines, " / ")
}

func utf16(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.HasPrefix(err.Error(), "file: ") || !strings.Contains(err.Error(), part) {
		t.Errorf("got error %v, want one that names the file and says %q", err, part)
	}
}

var sameTable = map[string]string{
	"clean":              "sub,w\n007,0.5\n12,3\n",
	"BOM and CRLF":       "\ufeffsub,w\r\n007,0.5\r\n12,3",
	"CR":                 "sub,w\r007,0.5\r12,3\r",
	"UTF-16 and tabs":    utf16("sub\tw\r\n007\t0.5\r\n12\t3\r\n"),
	"bars":               "sub|w\n007|0.5\n12|3\n",
	"decimal commas":     "sub;w\n007;0,5\n12;3\n",
	"sep line":           "sep=;\r\nsub;w\r\n007;0,5\r\n12;3\r\n",
	"spaces and quotes":  ` "sub" , w ` + "\n" + `"007" ,"0.5"` + "\n 12, 3 \n",
	"blank rows":         "\n\nsub,w\n\n007,0.5\n  \n,\n12,3\n,,\n\n",
	"trailing separator": "sub,w,\n007,0.5,\n12,3,\n",
	"title":              "Weights of \"all\" runs\n\nsub,w\n007,0.5\n12,3\n",
	"padded title":       "Weights;\n;\nsub;w\n007;0.5\n12;3\n",
	"title with a comma": "Weights, final\n\nsub,w\n007,0.5\n12,3\n",
	"export details":     "Exported:,today\nRows:,2\nsub,w\n007,0.5\n12,3\n",
	"comments":           "# made by hand, today\nsub,w\n007,0.5\n# left out\n12,3\n",
	"commented header":   "# sub,w\n007,0.5\n12,3\n",
	"JSON Lines":         "{\"sub\":\"007\",\"w\":0.5}\r\n\r\n{\"w\":3,\"sub\":12}\r\n",
	"fenced JSON Lines":  "```json\n// weights\n{\"sub\":\"007\",\"w\":0.5}\n{\"w\":3,\"sub\":12}\n```",
	"JSON list":          utf16(" [\n{\"sub\":\"007\",\"w\":0.5},\n{\"sub\":12,\"w\":3}]"),
}

func TestSavedFormsGiveTheCleanTable(t *testing.T) {
	for name, text := range sameTable {
		for _, wanted := range [][]string{nil, {"W", "absent"}} {
			got, err := Read("file", []byte(text), wanted...)
			if err != nil {
				t.Errorf("%s, wanting %q: %v", name, wanted, err)
			} else if show(got) != `sub w / "007" 0.5 / 12 3` {
				t.Errorf("%s, wanting %q: got %s", name, wanted, show(got))
			}
		}
	}
}

func TestRead(t *testing.T) {
	for _, c := range []struct{ text, wanted, want string }{
		{"w\n1\n2.5\n", "", "w / 1 / 2.5"},
		{"w\n0,5\n2,25\n", "", "w / 0.5 / 2.25"},
		{"w\n0,5\n2\n", "w", "w / 0.5 / 2"},
		{"w\n1\n\"\"\n\n2\n", "", "w / 1 / null / 2"},
		{"Weights\nw\n1\n2\n", "w", "w / 1 / 2"},
		{"Weights\n\nw\n1\n2\n", "", "w / 1 / 2"},
		{"name\nann\nbo\n", "", `name / "ann" / "bo"`},
		{"name\n\"a, b\"\n\"c, d\"\n", "", `name / "a, b" / "c, d"`},
		{"a,b\n", "", "a b"},
		{",w\n0,5\n1,6\n", "", " w / 0 5 / 1 6"},
		{"0,1\n5,6\n", "", "0 1 / 5 6"},
		{"a,b,c\n1,,\n2,,\n", "", "a b c / 1 null null / 2 null null"},
		{"a,b\nx;y,1\nz;w,2\n", "", `a b / "x;y" 1 / "z;w" 2`},
		{"a,b\n#f00,1\n#0f0,2\n", "", `a b / "#f00" 1 / "#0f0" 2`},
		{"#,b\n1,x\n2,y\n", "", ` b / 1 "x" / 2 "y"`},
		{"a\tb\n\tsaid \"hi\"\n", "", `a b / null "said \"hi\""`},
		{"a,b\n\"x\r\n\"\"y\"\"\",\"1,5\"\n", "", `a b / "x\n\"y\"" 1.5`},
		{"a,b\n1.234,\"1,234.5\"\n", "", "a b / 1.234 1234.5"},
		{"a;b\n100\u00a0307;100 307\n", "", `a b / 100307 "100 307"`},
		{"a;b\n1,234;2,5\n", "", "a b / 1.234 2.5"},
		{"a;b\n1.234,5;x, y\n1 234,5;z\n", "", `a b / 1234.5 "x, y" / 1234.5 "z"`},
		{"a\tb\n1.234\t1,234.5\n", "", "a b / 1.234 1234.5"},
		{"PAR1,b\n1,2\n", "", "PAR1 b / 1 2"},
		{`{"a":NaN}` + "\n" + `{"b":[1, 2]}`, "", "a b / null null / null [1,2]"},
	} {
		got, err := Read("file", []byte(c.text), c.wanted)
		if err != nil {
			t.Errorf("%q: %v", c.text, err)
		} else if show(got) != c.want {
			t.Errorf("%q: got %s, want %s", c.text, show(got), c.want)
		}
	}
}

var refused = map[string]string{
	"":                               "empty",
	" \n,,\n":                        "empty",
	"a,b\n1,2\n\n3\n4,5\n":           "line 4: the row has 1 cells",
	"a,b\n1,2,3\n4,5,6\n":            "line 2: the row has 3 cells",
	"x,y\nb,c,d\ne,f,g\n":            "line 2: the row has 3 cells",
	"a,b\n1,\"2\n3,4\n":              "line 2: a quote is opened",
	"a,b\n1,\"2\"x\n":                "line 2: text follows a closing quote",
	"a,b,a\n1,2,3\n":                 `columns 1 and 3 are both named "a"`,
	"100307,F1\n100408,F1\n":         "line 1: found values where",
	"0.5\n0.25\n":                    "line 1: found values where",
	"a;b\n1,234;x\n":                 `line 2: "1,234" in column "a" is ambiguous`,
	"a;b\n1.234;x\n2,5;y\n":          `line 2: "1.234" in column "a" is ambiguous`,
	"a;b\n100.307;2,5\n":             `line 2: "100.307" in column "a" is ambiguous`,
	"a;b\n1.5;x\n1.234,5;y\n":        `line 3: "1.234,5" in column "a" is ambiguous`,
	"a;b\n1,5;x\n2\n3;y\n":           "file: line 3: the row has 1 cells",
	"{\"a\":1}\n{\"a\":\n":           "line 2: a table in JSON",
	`[{"a":1},2]`:                    "row 2: ",
	"PK\x03\x04\x14\x00":             ".xlsx",
	"\xd0\xcf\x11\xe0\xa1\xb1\x1a":   ".xls",
	"\x1f\x8b\x08\x00":               "compressed",
	"\n<!DOCTYPE html><html>":        "HTML",
	"version https://git-lfs.github": "LFS pointer",
	"a\x00,\x00b\x00":                "UTF-16 without",
	"PAR1\x15\x04\x15\x10\x15\x14L":  "cut short",
}

func TestRefusals(t *testing.T) {
	for text, cause := range refused {
		t.Run(cause, func(t *testing.T) {
			_, err := Read("file", []byte(text), "a")
			wantError(t, err, cause)
		})
	}
}

func TestLimits(t *testing.T) {
	_, err := Read("file", []byte("a,b\n1,2\n3,"+strings.Repeat("x", maxRowBytes)))
	wantError(t, err, "line 3: the row is longer")
	_, err = Read("file", []byte("a,b\n1,2\n3"+strings.Repeat(",", 2*maxColumns)))
	wantError(t, err, "line 3: the table has more than")
}

func TestCells(t *testing.T) {
	for kind, pairs := range map[field.Kind][]string{
		field.Null:   {"", "", "NA", "", "n/a", "", "NaN", "", "null", ""},
		field.Bool:   {"True", "true", "FALSE", "false"},
		field.Int:    {"0", "0", "+5", "5", "−5", "-5", "12345678901234567890", "12345678901234567890"},
		field.Float:  {".5", "0.5", "-5.", "-5.0", "1E-3", "1E-3", "1.50", "1.50"},
		field.String: {"007", "007", "-", "-", ".", ".", "1e", "1e", "1e+", "1e+", "+-1", "+-1", "inf", "inf", "0x10", "0x10", "1.2.3", "1.2.3"},
	} {
		for pair := range slices.Chunk(pairs, 2) {
			if got, want := parseCell(pair[0]), (field.Value{Kind: kind, Text: pair[1]}); got != want {
				t.Errorf("%q: got %v, want %v", pair[0], got, want)
			}
		}
	}
}

func TestColumn(t *testing.T) {
	header := Header{Columns: []string{"", "Trial Type", "sub", "SUB", "Age", "AGE"}, name: "file"}
	for name, want := range map[string]int{"trial_type": 1, "TRIAL-TYPE": 1, "sub": 2, "SUB": 3, "age": -1, "_": -1, "onset": -1} {
		if got, ok := header.Column(name); ok != (want >= 0) || ok && got != want {
			t.Errorf("%q: got %d, %t, want %d", name, got, ok, want)
		}
	}
	_, err := header.Find("onset")
	wantError(t, err, `no column "onset"; the columns are ["" "Trial Type"`)
}

func openBytes(tb testing.TB, data []byte) *Reader {
	tb.Helper()
	reader, err := Open("file", bytes.NewReader(data), int64(len(data)))
	if err != nil {
		tb.Fatal(err)
	}
	return reader
}

func TestEachCountsLinesAcrossBlocks(t *testing.T) {
	const rows = 200_000
	text := []byte("a,b\r\n")
	for i := range rows {
		text = fmt.Appendf(text, "x,%d\r\n", i)
	}
	stop, next := errors.New("stop"), 0.0
	err := openBytes(t, text).EachNumber(1, func(x float64) error {
		if next++; x != next-1 || next == rows {
			return stop
		}
		return nil
	})
	wantError(t, err, "line 200001: stop")
	if !errors.Is(err, stop) {
		t.Error("the caller's error is lost")
	}
}

func TestReadsWhatEncodingCSVWrites(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cell := rapid.StringMatching(`x[a ,;|\t"\n#é]{0,6}y`)
		rows := rapid.SliceOfN(rapid.SliceOfN(cell, 3, 3), 0, 8).Draw(t, "rows")
		var text bytes.Buffer
		writer := csv.NewWriter(&text)
		writer.Comma, writer.UseCRLF = rapid.SampledFrom([]rune(",;\t|")).Draw(t, "separator"), rapid.Bool().Draw(t, "crlf")
		if err := writer.WriteAll(append([][]string{{"p", "q", "r"}}, rows...)); err != nil {
			t.Fatal(err)
		}
		got, err := Read("file", text.Bytes(), "q")
		if err != nil {
			t.Fatal(err)
		}
		if !slices.EqualFunc(got.Rows, rows, func(values []field.Value, cells []string) bool {
			return slices.EqualFunc(values, cells, func(value field.Value, cell string) bool { return value.Text == cell })
		}) {
			t.Fatalf("got %s", show(got))
		}
	})
}

func FuzzRead(f *testing.F) {
	for _, text := range sameTable {
		f.Add([]byte(text))
	}
	for text := range refused {
		f.Add([]byte(text))
	}
	f.Fuzz(checkAnyBytes)
}

// checkAnyBytes wants a named error, or a rectangle of values that are valid JSON.
func checkAnyBytes(t *testing.T, data []byte) {
	t.Helper()
	got, err := Read("file", data, "w")
	if err != nil {
		wantError(t, err, "")
		return
	}
	for _, row := range got.Rows {
		if len(row) != len(got.Columns) {
			t.Fatalf("%d values for %d columns", len(row), len(got.Columns))
		}
		for _, value := range row {
			if !jsontext.Value(value.AppendJSON(nil)).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) {
				t.Fatalf("%v is not JSON", value)
			}
		}
	}
}

func BenchmarkEachNumberCSV(b *testing.B) {
	text := []byte("w\n")
	for i := range 1 << 20 {
		text = fmt.Appendln(text, 1/float64(i+3))
	}
	reader := openBytes(b, text)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		if err := reader.EachNumber(0, func(float64) error { return nil }); err != nil {
			b.Fatal(err)
		}
	}
}
