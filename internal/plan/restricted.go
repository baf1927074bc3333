package plan

import (
	"fmt"
	"slices"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/field"
)

// checkLabels refuses the columns of labels that would undo what groups are for.
func checkLabels(labels *Labels, groups *Groups, splitBy string) error {
	if labels == nil {
		return nil
	}
	if slices.Contains(labels.keys, splitBy) {
		return fmt.Errorf("--split-by %s names the subjects of %s: leave it out, since splits are by subject and only then keep families together", splitBy, labels.name)
	}
	for _, name := range labels.columns {
		if groups != nil && groups.areColumn(labels, name) {
			return fmt.Errorf("%s of %s holds the family ids of --groups, which must reach no output: leave it out of --target, --keep-fields, --where and --split-by", name, labels.name)
		}
	}
	return nil
}

// areColumn reports whether a column of labels gives most subjects their family's id.
func (g *Groups) areColumn(labels *Labels, name string) bool {
	var same, other int
	for subject, fields := range labels.bySubject {
		value, _ := fields.Get(name)
		switch family, listed := g.family[subject]; {
		case !listed || value.Kind == field.Null:
		case subjectID(value.Text) == family:
			same++
		default:
			other++
		}
	}
	return same > other
}

// warnOfQuotedLabels warns where the command line, which outputs quote, holds
// values of a column that the user did not let into the output.
func (s *Selector) warnOfQuotedLabels(warn func(string)) {
	quoted := s.where.Fields()
	if slices.ContainsFunc(s.tables.Lists, func(list dataset.List) bool { return list.Typed || len(list.Implied) > 0 }) {
		quoted = append(quoted, s.SplitBy)
	}
	for _, name := range s.tables.Labels.columns {
		if slices.Contains(quoted, name) && !slices.Contains(s.shownLabels(), name) {
			warn(fmt.Sprintf("the manifest and the card quote the command, and so its values of %s: if that column of %s is restricted, choose subjects by --split NAME=FILE", name, s.tables.Labels.name))
		}
	}
}
