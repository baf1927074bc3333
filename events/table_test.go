package events

import (
	"strings"
	"testing"
)

const runKey = "sub-subj01_task-MOTOR_run-02"

func eventsOf(text, key string) (string, error) {
	table, err := NewTable("events.csv", []byte(text), new(Reader))
	if err != nil {
		return "", err
	}
	_, _, _ = table.Of("sub-9", 2) // what was asked earlier must not matter
	list, _, err := table.Of(key, 2)
	return describe(list), err
}

var tables = map[string]string{
	"sub,run,onset,duration,trial_type\n1,2,3.5,12,lf\n1,3,4,12,rf\n01,2,20,,t\n":  `3.5+12{"trial_type":"lf"} 20+NaN{"trial_type":"t"}`,
	"Sub\tTask\tOnset\tTrial Type\ttr\tn_frames\trt\n1\tmotor\t3\tlf\t9\t9\t0.5\n": `3+NaN{"trial_type":"lf","rt":0.5}`,
	"key,sub,run,onset\n" + runKey + ",7,7,3\nother,1,2,4\n":                       `3+NaN{}`,
	"sub,index,nsd_id\n1,4,10\n":                                                   `8+NaN{"nsd_id":9,"index":4}`,
	"index,sub,onset,nsd_id\n0,1,4,10\n":                                           `4+NaN{"nsd_id":10}`,
	`{"sub":" 1 ","onset":4,"trial_type":"lf "}`:                                   `4+NaN{"trial_type":"lf"}`,
	"sub,onset\n2,4\n": ``,
	`{"sub":"subj01","run":2,"events":[{"onset":3,"x":1}]}` + "\n" + `{"sub":1,"run":3,"events":5}`: `3+NaN{"x":1}`,
	`{"sub":1,"events":null}`: ``,
}

func TestTable(t *testing.T) {
	for text, want := range tables {
		if got, err := eventsOf(text, runKey); err != nil || got != want {
			t.Errorf("%q: got %s, %v, want %s", text, got, err, want)
		}
	}
}

func TestTableRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"sub,time\n1,2\n":          "events.csv has neither an onset nor an events column",
		"index,sub,start\n0,1,2\n": "has neither an onset nor an events column",
		`{"sub":"","onset":1}`:     "its sub is empty",
		"person,onset\n1,2\n":      "it needs sub or task or run or key",
		"sub,onset\n1,2\n,3\n":     "its sub is empty",
		"sub,onset\n1,2\n2,soon\n": `onset "soon"`,
		`{"sub":1,"events":[{}]}`:  "the events of " + runKey + ": event 1",
		`{"sub":1,"events":[]}` + "\n" + `{"sub":1,"events":[{"onset":1}]}`: "an earlier row has other events",
	} {
		_, err := eventsOf(text, runKey)
		wantError(t, err, want)
	}
}

func FuzzTable(f *testing.F) {
	for text := range tables {
		f.Add(text, runKey)
	}
	f.Fuzz(func(_ *testing.T, text, key string) { _, _ = eventsOf(text, key) })
}

func TestRepeatedColumnIsRefused(t *testing.T) {
	for _, header := range []string{"sub,task,task,onset", "sub,duration,duration,onset"} {
		table, err := NewTable("t.csv", []byte(header+"\n1,2,3,4\n"), new(Reader))
		if err == nil {
			_, _, err = table.Of("sub-1_task-2", 1)
		}
		if err == nil || !strings.Contains(err.Error(), "t.csv") {
			t.Errorf("%s: got %v, want an error that names the file", header, err)
		}
	}
}
