package stats

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// Table is text for people: a header, then rows. All columns but the first hold numbers.
type Table [][]string

// Fact is a line of a summary.
type Fact struct{ Name, Text string }

func comma[N int | int64](n N) string { return humanize.Comma(int64(n)) }

func size(bytes int64) string { return humanize.Bytes(uint64(max(bytes, 0))) }

func percent(share float64) string {
	if share > 0 && share < 1e-6 {
		return "<0.0001%"
	}
	return strconv.FormatFloat(100*share, 'g', 3, 64) + "%"
}

// Title says what the data is.
func (r *Report) Title() string {
	kind := "dataset"
	if r.IsOutput() {
		kind = "output, " + r.Format
	}
	kind = strings.Join(append([]string{kind}, r.Layouts...), ", ")
	return fmt.Sprintf("%s %s: %s, %s, %s %s", r.Dataset, kind, r.Signal.Name, r.Signal.DType, comma(r.Signal.Width), r.Signal.Columns)
}

// CountTable has a row for each group. It leaves out the columns that are 0 for all the data.
func (r *Report) CountTable(heading string, groups []Group) Table {
	cells := func(c Counts) []string {
		return []string{comma(c.Runs), comma(c.Subjects), comma(c.Clips), comma(c.Events), comma(c.Frames), humanize.FormatFloat("#,###.##", c.Hours)}
	}
	shown := []bool{true, r.Subjects > 0, r.Clips > 0, r.Events > 0, true, r.Hours > 0}
	row := func(name string, all []string) []string {
		kept := []string{name}
		for i, cell := range all {
			if shown[i] {
				kept = append(kept, cell)
			}
		}
		return kept
	}
	table := Table{row(heading, []string{"runs", "subjects", "clips", "events", "frames", "hours"})}
	for _, group := range groups {
		table = append(table, row(group.Name, cells(group.Counts)))
	}
	return table
}

// SplitTable counts each split, and then all the data unless that is the one split.
func (r *Report) SplitTable() Table {
	groups := r.Splits
	if len(groups) != 1 || groups[0].Counts != r.Counts {
		groups = append(slices.Clip(groups), Group{Name: "total", Counts: r.Counts})
	}
	return r.CountTable("split", groups)
}

// ValueTable describes the values, by channel if there are any. It is nil if none were read.
func (r *Report) ValueTable() Table {
	if r.Values == nil {
		return nil
	}
	rows, table := r.Channels, Table{{"values", "mean", "std", "min", "max", "change", "non-finite", "constant"}}
	if len(rows) == 0 {
		rows = []*Values{r.Values}
	}
	for i, v := range rows {
		row := []string{cmp.Or(v.Channel, r.Signal.Name), v.Mean.String(), v.Std.String(), v.Min.String(), v.Max.String(), v.Change.String(), comma(v.NonFinite), percent(v.Constant)}
		extra := func(heading, cell string) {
			if row = append(row, cell); i == 0 {
				table[0] = append(table[0], heading)
			}
		}
		if v.Saturated != nil {
			extra("saturated", percent(*v.Saturated))
		}
		if r.Values.AboveCeiling > 0 {
			extra("over 1000", comma(v.AboveCeiling))
		}
		if v.BlankFrames != nil {
			extra("blank", comma(*v.BlankFrames))
		}
		table = append(table, row)
	}
	return table
}

// Facts returns the lines of a summary that need no table.
func (r *Report) Facts() (facts []Fact) {
	add := func(name, format string, args ...any) {
		facts = append(facts, Fact{name, fmt.Sprintf(format, args...)})
	}
	if len(r.Classes) > 0 {
		add("classes", "%s by %s; %s in each: %s", comma(len(r.Classes)), r.ClassField, r.classUnit(), r.classSizes())
	}
	if last := len(r.Lengths) - 1; last > 0 {
		add("lengths", "%s to %s frames, median %s", comma(r.Lengths[0].Frames), comma(r.Lengths[last].Frames), comma(r.medianLength()))
	} else if last == 0 {
		add("lengths", "%s frames", comma(r.Lengths[0].Frames))
	}
	name := "files"
	if r.IsOutput() {
		name = "shards"
	}
	if r.Files.Bytes > 0 {
		add(name, "%s", r.Files.sizes())
	}
	if r.Gaps != "" {
		add("missing", "the input has no tar %s", r.Gaps)
	}
	if r.TimeGaps != nil {
		add("time", "gaps within storms: %s", comma(*r.TimeGaps))
	}
	for _, counted := range []Fact{{"dropped", listCounts(r.Dropped)}, {"filtered", listCounts(r.Filtered)}} {
		if counted.Text != "" {
			facts = append(facts, counted)
		}
	}
	if r.RunsInNoSplit > 0 {
		add("unlisted", "runs in no split: %s", comma(r.RunsInNoSplit))
	}
	return append(facts, r.overlapFacts()...)
}

func (r *Report) classSizes() string {
	byCount := func(a, b Class) int { return a.Count - b.Count }
	least, most := slices.MinFunc(r.Classes, byCount), slices.MaxFunc(r.Classes, byCount)
	if least.Count == most.Count {
		return comma(least.Count)
	}
	return fmt.Sprintf("%s (%s) to %s (%s)", comma(least.Count), least.Name, comma(most.Count), most.Name)
}

func (f Files) sizes() string {
	each := size(f.Smallest)
	if largest := size(f.Largest); largest != each {
		each += " to " + largest
	}
	if f.Count == 1 {
		return "1 of " + each
	}
	return fmt.Sprintf("%s of %s, %s in all", comma(f.Count), each, size(f.Bytes))
}

// NoOutliers is what to say in place of an empty list of them.
func (r *Report) NoOutliers() string {
	if r.Values == nil {
		return "none, but no signal was read"
	}
	return "none"
}

func (r *Report) overlapFacts() (facts []Fact) {
	for _, o := range r.Shared {
		facts = append(facts, Fact{"overlap", fmt.Sprintf("%s and %s share subjects: %s, and frames: %s", o.Splits[0], o.Splits[1], comma(o.Subjects), comma(o.Frames))})
	}
	filled := slices.DeleteFunc(slices.Clone(r.Splits), func(split Group) bool { return split.Runs == 0 })
	switch {
	case len(facts) > 0:
		return facts
	case len(r.Splits) < 2:
		return []Fact{{"overlap", "there is one split, so nothing is held out"}}
	case len(filled) < 2:
		return []Fact{{"overlap", "fewer than two splits have data, so nothing is held out"}}
	case r.Subjects == 0:
		return []Fact{{"overlap", "none: splits share no frame"}}
	}
	return []Fact{{"overlap", "none: splits share no subject and no frame"}}
}

func (r *Report) classUnit() string {
	if r.IsOutput() {
		return "clips"
	}
	return "events"
}

func (r *Report) medianLength() int {
	below := 0
	for _, length := range r.Lengths {
		if below += length.Count; 2*below > max(r.Clips, r.Runs) {
			return length.Frames
		}
	}
	return 0
}

func listCounts(counts map[string]int) string {
	var items []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		if counts[name] > 0 {
			items = append(items, name+" "+comma(counts[name]))
		}
	}
	return strings.Join(items, ", ")
}
