package verify

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fmriprep-go/events"
	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/job"
	"fmriprep-go/internal/manifest"
	"fmriprep-go/internal/prose"
	"fmriprep-go/internal/series"
)

// checkSplits compares the indexes with each other and with the lists of
// subjects. It leaves out the files that are known to be damaged, which would
// put the blame on sound ones.
func (r *Report) checkSplits(out string, m *manifest.Manifest, indexes []*index, damaged map[string]bool) {
	var sound []*index
	for _, x := range indexes {
		switch {
		case damaged[x.path]:
		case x.fault != nil:
			r.add(problemOf(x.path, x.fault))
		default:
			sound = append(sound, x)
		}
	}
	for _, x := range sound {
		list := dataset.SubjectList(x.split)
		if !damaged[list] && slices.ContainsFunc(m.Files, func(file job.File) bool { return file.Path == list }) {
			r.checkSubjects(out, list, x)
		}
	}
	if m.SplitBy != "" && len(indexes) > 1 && r.checkDisjoint(m, sound) && len(sound) == len(indexes) {
		r.Disjoint = m.SplitBy
	}
}

// folded maps the spelling under which each value counts to one of its own.
func folded(name string, values map[string]bool) map[string]string {
	spellings := make(map[string]string, len(values))
	for _, value := range slices.Sorted(maps.Keys(values)) {
		spellings[events.Folded(name, value)] = value
	}
	return spellings
}

// pick returns, sorted, the values of a that are in b, or those that are not.
func pick(a, b map[string]string, inB bool) []string {
	var values []string
	for key, value := range a {
		if _, found := b[key]; found == inB {
			values = append(values, value)
		}
	}
	slices.Sort(values)
	return values
}

// checkDisjoint reports whether the indexes show that no value of split_by is in two splits.
func (r *Report) checkDisjoint(m *manifest.Manifest, indexes []*index) bool {
	column, disjoint := series.ColumnOf(m, m.SplitBy), true
	sets := make([]map[string]string, len(indexes))
	for i, x := range indexes {
		if x.values[column] == nil {
			r.Warnings = append(r.Warnings, fmt.Sprintf("%s has no column %s, so whether splits share a value of %s was not checked", x.path, column, m.SplitBy))
			disjoint = false
		}
		sets[i] = folded(m.SplitBy, x.values[column])
		for j, earlier := range indexes[:i] {
			if shared := pick(sets[i], sets[j], true); len(shared) > 0 {
				r.add(problemf(x.path, "the splits %s and %s leak: both have %s %s", earlier.split, x.split, m.SplitBy, prose.List(shared, 5)))
				disjoint = false
			}
		}
	}
	return disjoint
}

func (r *Report) checkSubjects(out, list string, x *index) {
	text, err := os.ReadFile(filepath.Join(out, list))
	if err != nil {
		r.add(problemOf(list, err))
		return
	}
	lines := map[string]bool{}
	for line := range strings.SplitSeq(string(text), "\n") {
		lines[line] = true
	}
	delete(lines, "")
	delete(x.values[events.Subject], "")
	listed, indexed := folded(events.Subject, lines), folded(events.Subject, x.values[events.Subject])
	if lacking := pick(indexed, listed, false); len(lacking) > 0 {
		r.add(problemf(list, "it lacks %s, whose clips are in %s", prose.List(lacking, 5), x.path))
	}
	if extra := pick(listed, indexed, false); len(extra) > 0 {
		r.add(problemf(list, "it lists %s, who has no clip in %s", prose.List(extra, 5), x.path))
	}
}
