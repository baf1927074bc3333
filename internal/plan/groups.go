package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/field"
)

// Tables list families under one of familyColumns. Only surelyFamily cannot mean a diagnosis or a site.
var (
	surelyFamily  = []string{"family_id", "family", "fam_id"}
	familyColumns = slices.Concat(surelyFamily, []string{"group", "group_id", "batch"})
)

// Groups are subjects who must stay together. Their families' ids are
// restricted data: no result or error holds one.
type Groups struct {
	name   string
	family map[string]string // by subjectID
	// guessed is the table's column of families, if the user may have meant another.
	guessed string
}

// ParseGroups reads JSON {group: [subjects]}, or a table of subject and family.
func ParseGroups(file dataset.File) (*Groups, error) {
	groups := &Groups{name: file.Name, family: map[string]string{}}
	object, err := field.ParseObject(file.Data)
	if err == nil && !slices.ContainsFunc(object, func(f field.Field) bool { return f.Value.Kind != field.Nested }) {
		if err = groups.addObject(object); err != nil {
			err = fmt.Errorf("%s: %w", file.Name, err)
		}
	} else {
		err = groups.addTable(file)
	}
	if err == nil && len(groups.family) == 0 {
		err = fmt.Errorf("%s lists no subjects", file.Name)
	}
	return groups, err
}

func (g *Groups) addObject(object field.Fields) error {
	for _, group := range object {
		subjects, err := field.ParseList([]byte(group.Value.Text))
		if err != nil {
			return fmt.Errorf("each group must be a list of subjects: %w", err)
		}
		for _, subject := range subjects {
			if err := g.add(subject, field.OfString(group.Name)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (g *Groups) addTable(file dataset.File) error {
	rows, err := openTable(file, slices.Concat(subjectColumns, familyColumns))
	if err != nil {
		return err
	}
	subject, subjectErr := rows.FindAny(subjectColumns...)
	family, familyErr := rows.FindAny(familyColumns...)
	if err := cmp.Or(subjectErr, familyErr); err != nil {
		return err
	}
	sure, _ := rows.FindAny(surelyFamily...) // its error would have been familyErr
	guessed := sure < 0 && (family < 0 || len(rows.Columns) > 2)
	if len(rows.Columns) == 2 && min(subject, family) < 0 && max(subject, family) >= 0 { // one name tells both apart
		if subject < 0 {
			subject = 1 - family
		}
		family = 1 - subject
	}
	if subject < 0 || family < 0 {
		return fmt.Errorf("%s needs a header row with a column for subjects (%s) and one for families (%s)",
			file.Name, strings.Join(subjectColumns, ", "), strings.Join(familyColumns, ", "))
	}
	if guessed {
		g.guessed = rows.Columns[family]
	}
	return rows.Each([]int{subject, family}, func(row []field.Value) error { return g.add(row[0], row[1]) })
}

func (g *Groups) add(subject, family field.Value) error {
	if subject.Kind == field.Null || family.Kind == field.Null {
		return nil // such a subject counts as missing from the file
	}
	id, name := subjectID(subject.Text), subjectID(family.Text)
	if earlier, listed := g.family[id]; listed && earlier != name {
		return fmt.Errorf("the subject %s is in two groups", subject.Text)
	}
	g.family[id] = name
	return nil
}

// members returns the groups in an order that depends only on who is in them.
func (g *Groups) members() [][]string {
	var groups [][]string
	places := map[string]int{}
	for _, subject := range slices.Sorted(maps.Keys(g.family)) {
		place, seen := places[g.family[subject]]
		if !seen {
			place, places[g.family[subject]], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[place] = append(groups[place], subject)
	}
	return groups
}

// checkListed returns an error if a run's subject is not in the file.
func (g *Groups) checkListed(items []Item) error {
	missing := map[string]string{}
	for _, it := range items {
		if it.Run.Subject() == "" {
			return fmt.Errorf("--groups: the run %s has no subject", it.Run.Key)
		}
		if _, listed := g.family[subjectID(it.Run.Subject())]; !listed {
			missing[it.Run.Subject()] = it.Run.Subject()
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("%s gives no family for the subjects %s", g.name, listValues(missing))
	}
	return nil
}

func (g *Groups) warnOfGuess(warn func(string)) {
	if g != nil && g.guessed != "" {
		warn(fmt.Sprintf("--groups takes the column %q of %s for families: name the right one family_id", g.guessed, g.name))
	}
}

// placement is a subject in a split.
type placement struct{ subject, split string }

// checkTogether returns an error if a family is in two splits.
func (g *Groups) checkTogether(placements []placement) error {
	first := map[string]placement{}
	for _, p := range placements {
		family, listed := g.family[subjectID(p.subject)]
		if earlier, seen := first[family]; listed && !seen {
			first[family] = p
		} else if listed && earlier.split != p.split {
			return fmt.Errorf("a family of %s is in two splits: the subject %s is in %s, and %s in %s", g.name, earlier.subject, earlier.split, p.subject, p.split)
		}
	}
	return nil
}
