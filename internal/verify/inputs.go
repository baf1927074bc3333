package verify

import (
	"context"
	"slices"
	"strings"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/fetch"
	"fmriprep-go/internal/job"
)

// Inputs reads every input of a dataset, and goes on past any damage.
func Inputs(ctx context.Context, env job.Env, source dataset.Source, reading dataset.Reading) (*Report, error) {
	root, err := dataset.Locate(ctx, env, source, "")
	if err != nil {
		return nil, err
	}
	defer root.Close()
	checker, err := newInputChecker(ctx, env, root, reading)
	if err != nil {
		return nil, err
	}
	report := &Report{Dataset: root.Dataset}
	var size int64
	for _, input := range root.Inputs {
		size += input.Size()
		report.Files += len(slices.DeleteFunc(slices.Clone(input.Parts), func(part dataset.Part) bool { return part.Location == "" }))
	}
	env.Progress.Begin("check", size)
	findings := make([]finding, len(root.Inputs))
	err = env.Each(ctx, job.Share{}.Units(len(findings)), func(ctx context.Context, _, i int) error {
		findings[i] = checker.check(ctx, i)
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	report.addFindings(root, findings)
	if len(root.Gaps) > 0 {
		report.Warnings = append(report.Warnings, "the tars' numbering has gaps: there is no tar "+dataset.FormatRanges(root.Gaps))
	}
	report.settle()
	return report, nil
}

// finding is what one input showed by itself.
type finding struct {
	catalog  dataset.Catalog
	bytes    int64
	problems []Problem
}

type inputChecker struct {
	env  job.Env
	root *dataset.Root
	// scanners are tried in turn until one accepts the input.
	scanners []*dataset.Scanner
	// withStats lists the v3 layout again, with the mean.npy and std.npy that only it has.
	withStats *dataset.Scanner
	// buffers has one for each worker, and so bounds the reads of all inputs together.
	buffers chan []byte
}

func newInputChecker(ctx context.Context, env job.Env, root *dataset.Root, reading dataset.Reading) (*inputChecker, error) {
	lenient, err := root.NewScanner(ctx, reading)
	if err != nil {
		return nil, err
	}
	lenient.Events = dataset.IfPresent
	variant := func(events dataset.Need, stats bool) *dataset.Scanner {
		return &dataset.Scanner{Root: root, Arrays: lenient.Arrays, TR: lenient.TR, Mask: lenient.Mask, RootMask: lenient.RootMask, Events: events, Stats: stats}
	}
	c := &inputChecker{env: env, root: root, scanners: []*dataset.Scanner{lenient}, buffers: make(chan []byte, env.Workers)}
	c.withStats = variant(dataset.IfPresent, true)
	if lenient.EventTable == nil && (root.Dataset == dataset.HCP || root.Dataset == dataset.NSD) {
		// This one faults a run that has lost its events, but refuses the layout that has none.
		c.scanners = []*dataset.Scanner{variant(dataset.Required, false), lenient}
	}
	for range env.Workers {
		c.buffers <- nil
	}
	return c, nil
}

func (c *inputChecker) check(ctx context.Context, position int) finding {
	input := c.root.Inputs[position]
	progress := &allowance{progress: c.env.Progress}
	if !input.IsStream() { // spooling counts the others
		progress.left.Store(input.Size())
	}
	defer progress.spend(input.Size())
	contents, err := input.OpenOrSpool(ctx, "", c.env.Progress)
	if err != nil {
		return finding{problems: []Problem{blame(input, err)}}
	}
	defer contents.Close()
	found := finding{bytes: contents.Size()}
	if found.catalog, err = c.scan(position, contents); err != nil {
		found.problems = []Problem{blame(input, err)}
		return found
	}
	for i := range found.catalog.Runs {
		found.catalog.Runs[i].Events = nil // parsing them was the check
	}
	values := valueChecker{inputChecker: c, contents: contents, progress: progress}
	found.problems = values.check(ctx, &found.catalog)
	return found
}

func (c *inputChecker) scan(position int, contents *dataset.Contents) (catalog dataset.Catalog, err error) {
	for _, scanner := range c.scanners {
		if catalog, err = scanner.Scan(position, contents); err == nil {
			break
		}
	}
	isOther := func(run dataset.Run) bool { return run.Layout != dataset.V3 }
	if err != nil || len(catalog.Runs) == 0 || slices.ContainsFunc(catalog.Runs, isOther) {
		return catalog, err
	}
	return c.withStats.Scan(position, contents)
}

// blame puts an error on the part of the input that it names, else on the first.
func blame(input dataset.Input, err error) Problem {
	for _, part := range input.Parts {
		if part.Location != "" && strings.Contains(err.Error(), fetch.Display(part.Location)) {
			return Problem{File: part.Name, Message: err.Error()}
		}
	}
	return problemOf(input.Name, err)
}

func faultProblem(fault dataset.Fault) Problem {
	return Problem{File: fault.Input, Message: fault.Error()}
}

// addFindings adds what is wrong with each input, and then where inputs disagree.
func (r *Report) addFindings(root *dataset.Root, findings []finding) {
	var catalogs []*dataset.Catalog
	for i := range findings {
		r.Bytes += findings[i].bytes
		r.add(findings[i].problems...)
		catalogs = append(catalogs, &findings[i].catalog)
	}
	if root.Dataset != dataset.TCIR { // a storm may go on in the next file
		r.dropRepeats(root, catalogs)
	}
	runs, faults, err := root.Gather(catalogs)
	if err != nil && (len(r.Problems) == 0 || slices.ContainsFunc(catalogs, func(c *dataset.Catalog) bool { return len(c.Runs) > 0 })) {
		named := slices.IndexFunc(root.Inputs, func(input dataset.Input) bool { return strings.Contains(err.Error(), input.String()) })
		r.add(problemOf(root.Inputs[max(named, 0)].Name, err))
	}
	for _, fault := range faults {
		r.add(faultProblem(fault))
	}
	for _, run := range runs {
		r.Runs++
		r.Frames += run.Frames
	}
}

// dropRepeats names every run whose key was seen before, where Gather would stop at the first.
func (r *Report) dropRepeats(root *dataset.Root, catalogs []*dataset.Catalog) {
	firstInput := map[string]int{}
	for _, catalog := range catalogs {
		catalog.Runs = slices.DeleteFunc(catalog.Runs, func(run dataset.Run) bool {
			first, seen := firstInput[run.Key]
			if seen {
				r.add(faultProblem(root.Fault(&run, "the run occurs twice: it is also in "+root.Inputs[first].Name)))
			} else {
				firstInput[run.Key] = run.Input
			}
			return seen
		})
	}
}
