package plan

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"fmriprep-go/events"
	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/field"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want an error with %q", err, words)
	}
}

func file(text string) dataset.File { return dataset.File{Name: "table.csv", Data: []byte(text)} }

// newRun returns a run with the fields in its key. trials is a JSON list of events, or "".
func newRun(key string, frames int, trials string) *dataset.Run {
	run := &dataset.Run{Key: key, Shard: -1, Fields: events.KeyFields(key), TR: 1, Frames: frames}
	if trials != "" {
		run.Events = must(new(events.Reader).Parse([]byte(trials), 1))
	}
	return run
}

// subjects returns a run of 4 frames for each of the subjects 1 to count.
func subjects(count int) (runs []*dataset.Run) {
	for n := range count {
		runs = append(runs, newRun(fmt.Sprintf("sub-%d_task-A", n+1), 4, ""))
	}
	return runs
}

// filled adds the defaults that the command line would.
func filled(o Options) Options {
	for option, initial := range map[*string]string{&o.Mode: Seq, &o.Pick: All, &o.SplitBy: events.Subject} {
		if *option == "" {
			*option = initial
		}
	}
	o.Frames, o.Step = max(o.Frames, 1), max(o.Step, 1)
	if o.Stride == 0 {
		o.Stride = o.Frames * o.Step
	}
	return o
}

func deal(o Options, tables Tables, runs []*dataset.Run) (*Plan, error) {
	selector, err := NewSelector(filled(o), 0, tables)
	if err != nil {
		return nil, err
	}
	p, err := selector.Select(runs, nil, func(string) {})
	if err != nil {
		return nil, err
	}
	return p, p.Deal(1000)
}

func refusal(o Options, tables Tables, runs []*dataset.Run) error {
	_, err := deal(o, tables, runs)
	return err
}

// placed is a clip in a split.
type placed struct {
	split, key    string
	detail, start int
}

func (c placed) String() string { return fmt.Sprintf("%s %s %d@%d", c.split, c.key, c.detail, c.start) }

// contents returns the clips in the order of the output.
func contents(p *Plan) (all []placed) {
	for _, split := range p.Splits {
		for _, ids := range split.Shards {
			for _, id := range ids {
				clip := p.Clip(id)
				all = append(all, placed{split.Name, clip.Run.Key, clip.Detail, clip.Start})
			}
		}
	}
	return all
}

func tallyOf[T comparable](items []T) map[T]int {
	counts := map[T]int{}
	for _, item := range items {
		counts[item]++
	}
	return counts
}

func text(fields field.Fields, name string) string {
	value, _ := fields.Get(name)
	return value.Text
}

func drawRuns(t *rapid.T) (runs []*dataset.Run) {
	for n := range rapid.IntRange(1, 8).Draw(t, "runs") {
		var trials []string
		for range rapid.IntRange(1, 6).Draw(t, "events") {
			trials = append(trials, fmt.Sprintf(`{"onset":%g,"duration":%d,"trial_type":%q,"nsd_id":%d}`,
				float64(rapid.IntRange(-8, 90).Draw(t, "onset"))/2, rapid.IntRange(0, 20).Draw(t, "duration"),
				rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "type"), rapid.IntRange(0, 3).Draw(t, "image")))
		}
		key := fmt.Sprintf("sub-%d_run-%d", rapid.IntRange(0, 3).Draw(t, "sub"), n)
		run := newRun(key, 60-rapid.IntRange(0, 60).Draw(t, "shorter"), "["+strings.Join(trials, ",")+"]")
		run.TR = rapid.SampledFrom([]float64{1, 0.72}).Draw(t, "tr")
		runs = append(runs, run)
	}
	return runs
}

func drawOptions(t *rapid.T, modes ...string) Options {
	return Options{
		Mode: rapid.SampledFrom(modes).Draw(t, "mode"), Seed: rapid.Int64().Draw(t, "seed"),
		Frames: rapid.IntRange(1, 5).Draw(t, "frames"), Step: rapid.IntRange(1, 3).Draw(t, "step"), Stride: rapid.IntRange(1, 9).Draw(t, "stride"),
		Delay: rapid.SampledFrom([]float64{0, 2.88, -3}).Draw(t, "delay"), PerEvent: rapid.SampledFrom([]string{Fit, One}).Draw(t, "per event"),
		Oversample: rapid.SampledFrom([]float64{1, 0.5, 7}).Draw(t, "oversample"),
	}
}
