package events

import (
	"fmt"
	"math"
	"strings"
	"testing"
)

func describe(list []Event) string {
	var items []string
	for _, event := range list {
		items = append(items, fmt.Sprintf("%v+%v%s", event.Onset, event.Duration, event.Fields.AppendJSON(nil)))
	}
	return strings.Join(items, " ")
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

var sound = map[string]string{
	`[]`: ``,
	`[{"onset":8.01,"duration":12,"trial_type":"fear"},{"onset":-1,"duration":NaN}]`: `8.01+12{"trial_type":"fear"} -1+NaN{}`,
	`[{"onset":8.010000228881836,"duration":"2.5"}]`:                                 `8.01+2.5{}`,
	`[{"onset":0.30000000000000004}]`:                                                `0.30000000000000004+NaN{}`,
	`[{"index":3,"nsd_id":1}]`:                                                       `4.5+NaN{"index":3,"nsd_id":0}`,
	`[{"index":3,"onset":12,"nsd_id":1.0},{"onset":16,"nsd_id":null}]`:               `12+NaN{"index":3,"nsd_id":1} 16+NaN{"nsd_id":null}`,
}

func TestParse(t *testing.T) {
	for text, want := range sound {
		if list, err := new(Reader).Parse([]byte(text), 1.5); err != nil || describe(list) != want {
			t.Errorf("%s: got %s, %v, want %s", text, describe(list), err, want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for text, want := range map[string]string{
		`{"onset":1}`:                     "a list",
		`[{"onset":1}`:                    "invalid JSON",
		`[{"onset":1},{"duration":1}]`:    "event 2: it has no onset",
		`[{"onset":Infinity}]`:            "onset null is not a number",
		`[{"onset":1,"duration":"long"}]`: `duration "long"`,
		`[{"index":1}]`:                   "it has no onset",
		`[{"onset":1,"duration":-1}]`:     "duration -1 is negative",
		`[{"index":1.5,"nsd_id":1}]`:      "not a frame number",
		`[{"index":1,"nsd_id":0}]`:        "from 1 up",
		`[{"onset":1,"nsd_id":-1}]`:       "from 0 up",
	} {
		_, err := new(Reader).Parse([]byte(text), 1)
		wantError(t, err, want)
	}
}

func TestEventsShareEqualFields(t *testing.T) {
	list, _ := new(Reader).Parse([]byte(`[{"onset":1,"a":1},{"onset":2,"a":2},{"onset":3,"a":1}]`), 1)
	if &list[0].Fields[0] != &list[2].Fields[0] || describe(list) != `1+NaN{"a":1} 2+NaN{"a":2} 3+NaN{"a":1}` {
		t.Errorf("got %s, or fields that are not shared", describe(list))
	}
	onset, _ := list[1].Get(Onset)
	if _, has := list[1].Get(Duration); has || onset.Text != "2.0" {
		t.Errorf("got the onset %v, and a duration: %v", onset, has)
	}
}

func TestCanonical(t *testing.T) {
	for _, c := range []struct {
		name, a, b string
		same       bool
	}{
		{Subject, "1", "subj01", true}, {Subject, "sub-01", "1.0", true}, {Subject, "SUB-subj01", "001", true},
		{Subject, "1", "10", false}, {Subject, "subject1", "1", false}, {Subject, "0", "", false},
		{"run", "000", "0", true}, {"run", "subj01", "1", false}, {"tr", "0.720", "0.72", true},
		{"task", "MOTOR", "motor", false}, {"id", "1e3", "1000", false}, {"id", "9007199254740993", "9007199254740992", false},
	} {
		if same := Canonical(c.name, c.a) == Canonical(c.name, c.b); same != c.same {
			t.Errorf("%+v: got %v", c, same)
		}
	}
}

func TestKeyFields(t *testing.T) {
	if got := string(KeyFields("tars/sub-01_bold_task-a-b_-x_run-").AppendJSON(nil)); got != `{"sub":"01","task":"a-b"}` {
		t.Errorf("got %s", got)
	}
}

func FuzzParse(f *testing.F) {
	for text := range sound {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		list, _ := new(Reader).Parse(data, 1)
		for _, event := range list {
			if math.IsNaN(event.Onset) || math.IsInf(event.Onset, 0) || math.IsInf(event.Duration, 0) || event.Fields.Has(Onset) {
				t.Errorf("got %+v", event)
			}
		}
	})
}
