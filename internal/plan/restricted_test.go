package plan

import (
	"slices"
	"strings"
	"testing"

	"fmriprep-go/events"
	"fmriprep-go/internal/dataset"
)

const people = "Subject,kin,sex,task\n1,secret,F,B\n2,secret,M,B\n3,other,M,B\n"

func peopleWith(columns ...string) Tables {
	return Tables{Labels: must(ParseLabels(file(people), "", columns))}
}

// warnings returns those of a job on three subjects.
func warnings(o Options, tables Tables) string {
	var all []string
	must(must(NewSelector(filled(o), 0, tables)).Select(subjects(3), nil, func(text string) { all = append(all, text) }))
	return strings.Join(all, "\n")
}

func TestFamilyIDsCannotBeAskedFor(t *testing.T) {
	for _, groups := range []string{`{"secret":[1,2],"other":[3]}`, `{"secret":[1,2],"renamed":[3]}`} {
		for _, o := range []Options{{Target: "kin"}, {KeepFields: []string{"kin"}}, {Where: []string{"kin=slip"}}, {SplitBy: "kin"}} {
			tables := peopleWith("kin")
			tables.Groups = must(ParseGroups(file(groups)))
			tables.Lists = []dataset.List{{Split: "a", Values: []string{"secret"}}, {Split: "b", Values: []string{"secret"}}}
			err := refusal(o, tables, subjects(3))
			if wantError(t, err, "holds the family ids"); strings.Contains(err.Error(), "secret") {
				t.Errorf("%v shows a family", err)
			}
		}
	}
}

func TestSubjectColumnIsNoWayAroundGroups(t *testing.T) {
	o := Options{SplitBy: "subject", SplitRatio: []string{"a=0.5", "b=0.5"}}
	wantError(t, refusal(o, peopleWith("subject"), subjects(3)), "names the subjects of table.csv")
}

func TestRangesAreCheckedBeyondTheKeptRuns(t *testing.T) {
	tables := Tables{
		Groups: must(ParseGroups(file(`{"x":[1,2],"y":[3]}`))),
		Lists:  []dataset.List{{Split: "a", Implied: []string{"0", "1"}}, {Split: "b", Rest: true}},
	}
	wantError(t, refusal(Options{Where: []string{"sub=2"}}, tables, subjects(3)), "is in two splits")
}

func TestWarningsOfTables(t *testing.T) {
	grouped := func(text string) Tables { return Tables{Groups: must(ParseGroups(file(text)))} }
	listed := func(typed bool, values ...string) Tables {
		tables := peopleWith("sex")
		tables.Lists = []dataset.List{{Split: "a", Values: values, Typed: typed}, {Split: "b", Rest: true}}
		return tables
	}
	women := []string{"sex=F"}
	for i, c := range []struct {
		o      Options
		tables Tables
		want   string
	}{
		{Options{Where: women}, peopleWith("sex"), "quote the command, and so its values of sex"},
		{Options{Where: women, KeepFields: []string{"sex"}}, peopleWith("sex"), ""},
		{Options{SplitBy: "sex"}, listed(true, "F"), "quote the command"},
		{Options{SplitBy: "sex"}, listed(false, "F"), ""},
		{Options{SplitBy: "sex"}, listed(false, "F", "W"), `lacks 1 of these 2 values of sex, such as "W"`},
		{Options{Where: []string{"task=A"}}, peopleWith("task"), "and the runs differ in task"},
		{Options{}, grouped("sub,age\n1,22\n2,23\n3,24\n"), `takes the column "age"`},
		{Options{}, grouped("sub,mother,group\n1,a,ill\n2,a,well\n3,b,ill\n"), `takes the column "group"`},
		{Options{}, grouped("sub,group\n1,a\n2,a\n3,b\n"), ""},
		{Options{}, grouped("sub,group,FamID\n1,ill,a\n2,well,a\n3,ill,b\n"), ""},
	} {
		if got := warnings(c.o, c.tables); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("case %d warns %q, want %q", i, got, c.want)
		}
	}
}

func TestRepeatedColumnsAreRefused(t *testing.T) {
	_, err := ParseGroups(file("sub,family,family,batch\n1,a,a,x\n"))
	wantError(t, err, `both named "family"`)
	_, err = ParseLabels(file("sub,sub,eid,age\n1,1,7,22\n"), "", []string{"age"})
	wantError(t, err, `both named "sub"`)
	_, err = ParseLabels(file("sub,age,age,sex\n1,22,23,F\n"), "", []string{"sex", "age"})
	wantError(t, err, `both named "age"`)
}

func TestMisspelledColumns(t *testing.T) {
	for _, o := range []Options{{Target: "kim", KeepFields: []string{"sex"}}, {Target: "sex", KeepFields: []string{"kim"}}} {
		wantError(t, refusal(o, peopleWith("sex", "kim"), subjects(3)), "table.csv has Subject, kin, sex, task")
	}
}

func TestClassMapOfAnotherField(t *testing.T) {
	tables := peopleWith("sex")
	tables.ClassMap = events.ClassMap{"fear": 0}
	wantError(t, refusal(Options{Target: "sex"}, tables, subjects(3)), "it has fear, and the values are F, M")
}

func TestEqualNumbersAreOneClass(t *testing.T) {
	tables := Tables{Labels: must(ParseLabels(file("sub,dose\n1,2.5\n2,25e-1\n3,1.0\n"), "", []string{"dose"}))}
	if _, names := must(deal(Options{Target: "dose", TargetType: "class"}, tables, subjects(3))).Classes(); !slices.Equal(names, []string{"1", "2.5"}) {
		t.Errorf("the classes are %v", names)
	}
}

func TestSplitsOfRunsWithoutSubjects(t *testing.T) {
	runs := []*dataset.Run{newRun("a", 4, ""), newRun("b", 4, "")}
	wantError(t, refusal(Options{SplitRatio: []string{"a=0.5", "b=0.5"}}, Tables{}, runs), "--split-by, such as key")
}
