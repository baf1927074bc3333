package table

import (
	"slices"
	"strings"
	"testing"
)

var sameList = []string{
	"100307\n100408\n",
	"\ufeff100307\r\n\r\n 100408 ",
	utf16("100307\r\n100408\r\n"),
	"100307\r100408\r",
	"\"100307\",\n'100408';\n,,\n",
	"# held out\n100307 # a twin, 26\n100408\n#100610\n",
	"100307,100408", "100307; 100408;\n", "100307\t100408", "100307 100408\n", "# test\n100307 100408\n",
	"[100307, \"100408\"]", "['100307', '100408']", "[100307 100408]\n",
	"100307.0\n1.004080000000000000e+05\n",
	"Subject\n100307\n100408\n",
	"train\n100307\n100408\n",
	"Held out in 2024, final\n\nsubject_id\n100307\n100408\n",
	"sep=;\nsub;\n100307;\n100408;\n",
	",sub\n0,100307\n1,100408\n",
	",0\n0,100307\n1,100408\n",
	"n,sub\n1,100307\n2,100408\n",
	"```csv\n100307\n100408\n```\n",
	"0    100307\n1    100408\n",
}

func TestSavedFormsGiveTheCleanList(t *testing.T) {
	for _, text := range sameList {
		if got, err := ReadList("file", []byte(text)); err != nil || !slices.Equal(got, []string{"100307", "100408"}) {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
}

func TestReadList(t *testing.T) {
	for text, want := range map[string]string{
		"":                                 "",
		"100307":                           "100307",
		"fear\n":                           "fear",
		"１２\n13\n14\n":                     "１２/13/14",
		"0,5\n":                            "0/5",
		"0\n1\n2\n":                        "0/1/2",
		"007\n1e3\n1.5\n":                  "007/1e3/1.5",
		"fear neut":                        "fear/neut",
		"left hand\nright hand\n":          "left hand/right hand",
		"left hand, right hand\n":          "left hand/right hand",
		"\"a, #b\"\nc#d\n":                 "a, #b/c#d",
		"sub\n100307\n":                    "100307",
		"sub\n100307,100408\n":             "100307/100408",
		"participant_id\nsub-01\nsub-12\n": "sub-01/sub-12",
		"fear\n0bk_body\n2bk_body\n":       "fear/0bk_body/2bk_body",
		"pilot\nsub-01\nsub-12\n":          "pilot/sub-01/sub-12",
		"left hand\n0bk_body\n2bk_body\n":  "left hand/0bk_body/2bk_body",
		"subject\nann\nbo\n":               "subject/ann/bo",
		"S1\n100307\n100408\n":             "S1/100307/100408",
		",sub\n0,ann\n1,bo\n":              "ann/bo",
	} {
		if got, err := ReadList("file", []byte(text)); err != nil || strings.Join(got, "/") != want {
			t.Errorf("%q: got %q, %v, want %s", text, got, err, want)
		}
	}
}

func TestListRefusals(t *testing.T) {
	for text, cause := range map[string]string{
		"sub,age\n100307,26\n100408,31\n": "found several columns",
		"sub,age\n100307,26\n":            "found several columns",
		"sub,age\n1,26\n2,31\n":           "found several columns",
		"100307\tF\n100408\tM\n":          "line 1: found several columns",
		"100307 F\n100408 M\n":            "line 1: found several columns",
		"[[1, 2]]":                        "item 1",
		"[1 2 ... 9]":                     "invalid JSON",
		`{"train": [1]}`:                  "JSON object",
		"<html>":                          "HTML",
		"\x93NUMPY\x01\x00":               "binary",
	} {
		t.Run(text, func(t *testing.T) {
			_, err := ReadList("file", []byte(text))
			wantError(t, err, cause)
		})
	}
}

func FuzzReadList(f *testing.F) {
	for _, text := range sameList {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		values, err := ReadList("file", data)
		if err != nil {
			wantError(t, err, "")
		} else if slices.Contains(values, "") {
			t.Errorf("an empty value among %q", values)
		}
	})
}
