package plan

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"fmriprep-go/internal/dataset"
)

func TestWhere(t *testing.T) {
	for specs, want := range map[string]string{
		"sub=subj09":                   "[all sub-9 0@0 all sub-9 1@1]",
		"sub=9,10 nsd_id=00":           "[all sub-10 1@1]",
		"trial_type!=neut,fear,cue":    "[all sub-9 1@1]",
		"sub=1":                        "--where: sub is never 1; its values are 10, 9",
		"trial_type!=Fear":             "--where: trial_type is never Fear; its values are cue, fear, neut",
		"sub=9 trial_type=fear":        "--where: each filter matches something, but no run passes them all",
		"task=A":                       `--where: nothing has a value in the field "task"`,
		"sub":                          `--where "sub": write FIELD=V1,V2`,
		"trial_type=cue,absent sub!=3": "[all sub-9 0@0]",
	} {
		p, err := deal(Options{Mode: Event, NoShuffle: true, Where: strings.Fields(specs)}, Tables{}, trialRuns)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(contents(p))
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", specs, got, want)
		}
	}
}

func FuzzParseWhere(f *testing.F) {
	for _, seed := range []string{"sub=1,2", "task!= A", "=", "a=,", "!=1", "nsd_id=1.0"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, spec string) {
		where, err := ParseWhere([]string{spec})
		if err != nil {
			return
		}
		opposite := slices.Clone(where)
		opposite[0].negate = !opposite[0].negate
		if it := Items(trialRuns, nil)[0].At(0); where.Keeps(it) == opposite.Keeps(it) || where.Fields()[0] == "" {
			t.Errorf("got %+v", where)
		}
	})
}

func FuzzParseRatio(f *testing.F) {
	for _, seed := range []string{"train=0.8,val=0.1,test=0.1", "a=NaN", "a=0.5,a=0.5", "a/b=1", "a=2,b=-1", "a=0.5", "a=1,b=0"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		specs := strings.Split(text, ",")
		shares, err := ParseRatio(specs)
		if err != nil {
			return
		}
		var total float64
		for name, share := range shares {
			if total += share; share <= 0 || dataset.CheckSplitName(name) != nil {
				t.Errorf("got %v", shares)
			}
		}
		if len(shares) != len(specs) || !(math.Abs(total-1) < 1e-5) {
			t.Errorf("got %v", shares)
		}
	})
}

func TestGroupsInEveryForm(t *testing.T) {
	for _, text := range []string{
		`{"x": [1, "02"], "y": ["sub-3"]}`, "subject,family\n3,y\n1,x\n2,x\n", "Families\r\nFamily_ID\tAge\tSubject\r\nx\t9\t1\r\nx\t9\t2\r\ny\t9\t3\r\n",
		`{"sub":1,"group":7}` + "\n" + `{"sub":2,"group":7}` + "\n" + `{"sub":3,"group":8}`,
	} {
		if got := fmt.Sprint(must(ParseGroups(file(text))).members()); got != "[[1 2] [3]]" {
			t.Errorf("%q gives %s", text, got)
		}
	}
	for text, words := range map[string]string{`{"x":[1],"y":[1]}`: "subject 1 is in two groups", "{}": "lists no subjects", "1,x\n2,y\n": "table.csv"} {
		_, err := ParseGroups(file(text))
		wantError(t, err, words)
	}
}

func FuzzParseGroups(f *testing.F) {
	for _, seed := range []string{`{"x":[1,"2"],"y":[3]}`, `{"x":{"a":1}}`, restricted, "sub,a\n1,2\n", "family\n1\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		groups, err := ParseGroups(file(text))
		if err != nil {
			wantError(t, err, "table.csv")
		} else if members := slices.Concat(groups.members()...); len(members) == 0 || len(tallyOf(members)) != len(members) {
			t.Errorf("got %v", groups.members())
		}
	})
}

func FuzzParseLabels(f *testing.F) {
	for _, seed := range []string{restricted, "eid,age\n1,2\n1,3\n", `[{"sub":1,"Age":[2]}]`, "Age\n1\n"} {
		f.Add(seed, "")
		f.Add(seed, "Age")
	}
	f.Fuzz(func(t *testing.T, text, key string) {
		labels, err := ParseLabels(file(text), key, []string{"Age"})
		if err != nil {
			wantError(t, err, "table.csv")
			return
		}
		for _, fields := range labels.bySubject {
			if len(fields) != 1 || fields[0].Name != "Age" {
				t.Errorf("got %v, want only Age", fields)
			}
		}
	})
}
