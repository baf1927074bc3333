package stats

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"fmriprep-go/internal/npy"
	"fmriprep-go/internal/series"
)

// run is a run of a dataset, or its clips in one split of an output.
type run struct {
	key, subject, task string
	splits             []string
	tr                 float64
	// length is the frames of the run, or of each of its clips.
	length, clips int
	events, gaps  int
	hasEvents     bool
}

func signalOf(name string, dtype npy.DType, l *series.Layout) Signal {
	return Signal{name, string(dtype), l.Width, l.Columns}
}

func (d *description) nameSplits(names []string) {
	for _, name := range slices.Compact(series.SplitOrder(names)) {
		d.Splits = append(d.Splits, Group{Name: name})
	}
}

func countOf(runs []*run) (c Counts) {
	keys, subjects := map[string]bool{}, map[string]bool{}
	var seconds float64
	for _, r := range runs {
		frames := int64(r.length) * int64(max(r.clips, 1))
		keys[r.key], subjects[r.subject] = true, true
		c.Clips, c.Frames, c.Events = c.Clips+r.clips, c.Frames+frames, c.Events+r.events
		seconds += float64(float64(frames) * r.tr)
	}
	delete(subjects, "")
	c.Runs, c.Subjects, c.Hours = len(keys), len(subjects), seconds/3600
	return c
}

func inSplit(runs []*run, split string) []*run {
	return slices.DeleteFunc(slices.Clone(runs), func(r *run) bool { return !slices.Contains(r.splits, split) })
}

// countRuns fills in the counts, in all and by split, task and length.
func (d *description) countRuns() {
	d.Counts = countOf(d.runs)
	for i := range d.Splits {
		d.Splits[i].Counts = countOf(inSplit(d.runs, d.Splits[i].Name))
	}
	byTask, byLength := map[string][]*run{}, map[int]int{}
	for _, r := range d.runs {
		byTask[r.task] = append(byTask[r.task], r)
		byLength[r.length] += max(r.clips, 1)
	}
	for _, name := range slices.Sorted(maps.Keys(byTask)) {
		if name == "" {
			continue
		}
		task := Group{Name: name, Counts: countOf(byTask[name]), Splits: map[string]Counts{}}
		for _, split := range d.Splits {
			task.Splits[split.Name] = countOf(inSplit(byTask[name], split.Name))
		}
		d.Tasks = append(d.Tasks, task)
	}
	for _, frames := range slices.Sorted(maps.Keys(byLength)) {
		d.Lengths = append(d.Lengths, Length{frames, byLength[frames]})
	}
}

func (d *description) countFiles(files []file) {
	d.Files.Count = len(files)
	for _, f := range files {
		d.Files.Bytes += f.bytes
		d.Files.Largest = max(d.Files.Largest, f.bytes)
		if f.bytes > 0 {
			d.Files.Smallest = min(cmp.Or(d.Files.Smallest, f.bytes), f.bytes)
		}
	}
}

type classCounts map[string]*Class

func (c classCounts) add(label string, count int, splits ...string) {
	if c[label] == nil {
		c[label] = &Class{Name: label, Splits: map[string]int{}}
	}
	c[label].Count += count
	for _, split := range splits {
		c[label].Splits[split] += count
	}
}

// sorted puts whole numbers first, by value, and then the other labels.
func (c classCounts) sorted() (classes []Class) {
	ranks := make(map[string]uint64, len(c))
	for label, class := range c {
		rank, err := strconv.ParseUint(label, 10, 63)
		if err != nil {
			rank = 1 << 63
		}
		classes, ranks[label] = append(classes, *class), rank
	}
	slices.SortFunc(classes, func(a, b Class) int {
		return cmp.Or(cmp.Compare(ranks[a.Name], ranks[b.Name]), cmp.Compare(a.Name, b.Name))
	})
	return classes
}
