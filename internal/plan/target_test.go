package plan

import (
	"fmt"
	"slices"
	"testing"

	"fmriprep-go/events"
	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/manifest"
)

var trialRuns = []*dataset.Run{
	newRun("sub-10", 9, `[{"onset":0,"trial_type":"neut","nsd_id":2},{"onset":1,"trial_type":"fear","nsd_id":0}]`),
	newRun("sub-9", 9, `[{"onset":0,"trial_type":"cue","nsd_id":1},{"onset":1}]`),
}

// targets returns the target of each clip, in input order.
func targets(p *Plan) (all []any) {
	for id := range p.total {
		class, value := p.TargetOf(p.Clip(uint32(id)))
		all = append(all, map[string]any{manifest.Class: class, manifest.Value: value}[p.TargetType])
	}
	return all
}

func TestClasses(t *testing.T) {
	for name, c := range map[string]struct {
		Options
		Tables
		want string // targets, names of classes, drops
	}{
		"sorted labels":   {Options{Target: "trial_type"}, Tables{}, "[2 1 0] [cue fear neut] map[]"},
		"before --where":  {Options{Target: "trial_type", Where: []string{"sub=10"}}, Tables{}, "[2 1] [cue fear neut] map[]"},
		"conditions":      {Options{Target: "trial_type", Conditions: []string{"neut", "absent", "fear"}}, Tables{}, "[2 1] [absent fear neut] map[]"},
		"images":          {Options{Target: "nsd_id"}, Tables{}, "[2 0 1] [] map[]"},
		"a map":           {Options{Target: "trial_type"}, Tables{ClassMap: events.ClassMap{"FEAR": 0, "neut": 2}}, "[2 0] [FEAR 1 neut] map[no_class:map[cue:1]]"},
		"an array":        {Options{Target: "nsd_id"}, Tables{ClassMap: events.ClassMap{"0": 1, "2": 0}, ByImage: true}, "[0 1] [0 1] map[]"},
		"values":          {Options{Target: "nsd_id", TargetType: manifest.Value}, Tables{}, "[2 0 1] [] map[]"},
		"a run's field":   {Options{Target: "sub"}, Tables{}, "[0 0 1 1] [10 9] map[]"},
		"merged by a map": {Options{Target: "sub"}, Tables{ClassMap: events.ClassMap{"subj09": 0, "10": 0}}, "[0 0 0 0] [0] map[]"},
	} {
		c.Mode, c.NoShuffle = Event, true
		p := must(deal(c.Options, c.Tables, trialRuns))
		if _, names := p.Classes(); fmt.Sprint(targets(p), names, p.Tally.DroppedByClass) != c.want {
			t.Errorf("%s: got %v %v %v, want %s", name, targets(p), names, p.Tally.DroppedByClass, c.want)
		}
	}
	wantError(t, refusal(Options{Mode: Event, Target: "trial_type", TargetType: manifest.Value}, Tables{}, trialRuns), `"neut", which is not a float32`)
}

const restricted = "\ufeffSubject;Gender;Age;Family_ID;Drugs\r\n01;F;22;secret;no\r\n2;M;30.5;secret;yes\r\n3;M;;other;no\r\n"

func labelled(table string, o Options) (*Plan, error) {
	wanted := slices.Concat([]string{o.Target, o.SplitBy}, o.KeepFields, must(ParseWhere(o.Where)).Fields())
	labels, err := ParseLabels(file(table), "", wanted)
	if err != nil {
		return nil, err
	}
	o.Frames, o.NoShuffle = 4, true
	return deal(o, Tables{Labels: labels}, subjects(4))
}

func TestLabelsGiveTargets(t *testing.T) {
	for _, c := range []struct {
		Options
		want string
	}{
		{Options{Target: "Age"}, "[22 30.5] map[no_value:2]"},
		{Options{Target: "Age", TargetType: manifest.Class}, "[0 1] map[no_class:2]"},
		{Options{Target: "gender"}, "[0 1 1] map[no_class:1]"},
	} {
		if p := must(labelled(restricted, c.Options)); fmt.Sprint(targets(p), p.Tally.Dropped) != c.want {
			t.Errorf("%s: got %v %v, want %s", c.Target, targets(p), p.Tally.Dropped, c.want)
		}
	}
	for words, table := range map[string]string{
		`holds numbers, but also "old"`:     "sub,x\n1,20\n2,30\n3,old\n",
		`has both "F" and "f"`:              "sub,x\n1,F\n2,f\n",
		"has two rows that differ in x":     "sub,x\n1,20\n01,30\n",
		"has none of the runs' subjects":    "sub,x\n8,20\n",
		"has no column that --target":       "sub,y\n1,20\n",
		"name the subjects' with --labels-": "who,x\n1,20\n",
	} {
		_, err := labelled(table, Options{Target: "x"})
		wantError(t, err, words)
	}
}

func TestOnlyAskedLabelsReachClips(t *testing.T) {
	p := must(labelled(restricted, Options{
		Target: "Gender", KeepFields: []string{"Age"}, Where: []string{"Drugs=no"}, SplitBy: "Family_ID", SplitRatio: []string{"a=0.5", "b=0.5"},
	}))
	const want = `{"sub":"1","task":"A","Gender":"F","Age":22,"key":"sub-1_task-A","tr":1.0,"start":0}`
	if got := string(p.NewMeta(nil).Fields(nil, p.Clip(0)).AppendJSON(nil)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTakenNamesAreKeptUnderOthers(t *testing.T) {
	run := newRun("start-x_target-y", 9, `[{"onset":2,"start":7,"key":"k","tr":1.0}]`)
	p := must(deal(Options{Mode: Event}, Tables{}, []*dataset.Run{run}))
	fields := p.NewMeta([]string{"target"}).Fields(nil, p.Clip(0))
	for name, want := range map[string]string{
		"start": "2", "source_start": "x", "source_source_start": "7", "key": run.Key, "source_key": "k", "target": "", "source_target": "y",
	} {
		if got := text(fields, name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}
