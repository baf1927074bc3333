package tcir

import (
	"bytes"
	"encoding/gob"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"fmriprep-go/internal/hdf5/hdf5test"
)

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func infoOfCSV(t testing.TB, path string) Info {
	t.Helper()
	info, err := ReadInfoTable(path, readFile(t, path))
	if err != nil {
		t.Fatal(err)
	}
	return info
}

func infoOfH5(data []byte) (Info, error) { return ReadInfoH5(bytes.NewReader(data), int64(len(data))) }

func infoOfText(text string) (Info, error) { return ReadInfoTable("info.csv", []byte(text)) }

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func TestGroupsRowsIntoStorms(t *testing.T) {
	info := infoOfCSV(t, "../../testdata/hdf5/info.csv")
	if len(info.Storms) != 3 || info.Storms[1].ID != "201502L" || info.Storms[1].Year != 2015 {
		t.Fatalf("got %+v", info)
	}
	const start = 394440 // 2014-12-31
	s := info.Storms[0]
	if !slices.Equal(s.Rows, []int{0, 1, 2, 3, 10}) || !slices.Equal(s.Vmax, []float64{25, 30, 35, 40, 75}) ||
		!slices.Equal(s.Hours, []int64{start, start + 3, start + 6, start + 9, start + 30}) {
		t.Errorf("got %+v", s)
	}
	const want = `{"data_set":"ATLN","lon":-50.3,"lat":35.8,"time":"2014123100","Vmax":25.0,"R35_4qAVG":null,"MSLP":1000.0}`
	if got := s.Fields[0].AppendJSON(nil); string(got) != want {
		t.Errorf("got %s", got)
	}
	wantError(t, info.Check(&Matrix{Rows: 12}), "11 rows but the matrix has 12")

	var stream bytes.Buffer
	var again Info
	if err := gob.NewEncoder(&stream).Encode(info); err != nil {
		t.Fatal(err)
	}
	if err := gob.NewDecoder(&stream).Decode(&again); err != nil || !reflect.DeepEqual(again, info) {
		t.Errorf("gob changed the info: %v", err)
	}
}

func TestResavedFramesEqualTheirCSV(t *testing.T) {
	want := infoOfCSV(t, "../../testdata/hdf5/info.csv")
	for _, name := range []string{"default", "zlib", "fletcher32", "objects", "retyped", "retyped-zlib", "time-zone", "respelled", "appended", "hdf5-1-default", "hdf5-1-zlib"} {
		if got, err := infoOfH5(hdf5test.File(t, "info-"+name)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestOtherColumnsComeLast(t *testing.T) {
	info, err := infoOfH5(hdf5test.File(t, "info-extra"))
	if err != nil {
		t.Fatal(err)
	}
	const want = `"MSLP":1000.0,"landfall":true,"count":-5,"note":"é","mixed":null,"seen":"2014-12-31 00:00:00"}`
	if got := info.Storms[0].Fields[0].AppendJSON(nil); !strings.HasSuffix(string(got), want) {
		t.Errorf("got %s", got)
	}
}

func TestSpellingsGiveOneResult(t *testing.T) {
	want, err := infoOfText("ID,time,Vmax\n201701L,2017041606,55.0\n")
	if err != nil {
		t.Fatal(err)
	}
	texts := []string{" vmax , Time ,id\n55, 2017041606 , 201701l \n", ",ID,time,Vmax\n0,201701L,2017041606,5.5e1\n"}
	for _, when := range []string{
		"2017041606.0", "2.017041606E9", "201704160600", "20170416060000", "20170416T0600", "2017-04-16 06:00", "2017/4/16 6:00",
		"2017-04-16T06", "2017-04-16T06:00:00.000Z", "2017-04-16 14:00:00+08:00", "2017-04-16 06:00 UTC",
	} {
		texts = append(texts, "ID,time,Vmax\n201701L,"+when+",55\n")
	}
	for _, text := range texts {
		if got, err := infoOfText(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

func TestYearOfAnID(t *testing.T) {
	for id, want := range map[string]int{
		"201701L": 2017, "200301L": 2003, "201801S": 2018, "al012017": 2017, "2017106N36310": 2017, "2017_ARLENE": 2017, "201701": 2017,
		"ARLENE": 0, "01L": 0, "1701L": 0, "2016L": 0, "012017L": 0, "202017": 0, "AL201701": 0, "AL201920": 0, "2017": 0,
	} {
		info, err := infoOfText("ID,time,Vmax\n" + id + ",2017041606,55\n")
		if want == 0 {
			wantError(t, err, `row 1 of the info: the ID "`+id+`" has no year`)
		} else if err != nil || info.Storms[0].Year != want {
			t.Errorf("%s: got %v, %v", id, info, err)
		}
	}
}

func TestRefusesBadTables(t *testing.T) {
	const good = "ID,time,Vmax,lon\n201701L,2017041606,55,1\n"
	for text, want := range map[string]string{
		"ID,Vmax\n201701L,55\n":                             "lacks the column time",
		"ID,time,Vmax,lon,LON\n201701L,2017041606,55,1,1\n": `"lon" twice`,
		"ID,time,Vmax\n":                                    "no rows",
		good + ",2017041609,55,1\n":                         "row 2 of the info: ID is missing",
		good + "201701L,2017041609,,1\n":                    "row 2 of the info: Vmax is missing",
		good + "201701L,2017041609,55,west\n":               `row 2 of the info: lon is "west"`,
		good + "201701L,04/05/2017 06:00,55,1\n":            `row 2 of the info: time is "04/05/2017 06:00"`,
		good + "201701L,201704160,55,1\n":                   `time is "201704160"`,
		good + "201701L,2.02E+09,55,1\n":                    `time is "2020000000"`,
		good + "201701L,2017-04-16 06:30,55,1\n":            "not on the hour",
	} {
		_, err := infoOfText(text)
		wantError(t, err, want)
	}
	for name, want := range map[string]string{"info-no-vmax": "lacks the column Vmax", "info-empty": "no rows", "contiguous": "/info: it is missing"} {
		_, err := infoOfH5(hdf5test.File(t, name))
		wantError(t, err, want)
	}
}

func FuzzReadInfoTable(f *testing.F) {
	f.Add("ID,time,Vmax,lon\n201701L,2017041606,55,1\nAL012017,2017-04-16 06:00,5.5,\n")
	f.Fuzz(func(t *testing.T, text string) {
		info, _ := infoOfText(text)
		for _, s := range info.Storms {
			if n := len(s.Rows); s.Year < firstYear || n == 0 || len(s.Hours) != n || len(s.Vmax) != n || len(s.Fields) != n {
				t.Errorf("got %+v", s)
			}
		}
	})
}
