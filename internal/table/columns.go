package table

import (
	"fmt"
	"strings"
	"unicode"
)

// Header is the names of a table's columns. A column that has no name, such as
// the index that pandas writes, is "".
type Header struct {
	Columns []string
	name    string
}

// Column returns the place of the one column with this name or, failing that,
// with a name that differs only in letter case, spaces, hyphens and underscores.
func (h Header) Column(name string) (int, bool) {
	if found := h.matches(name); len(found) == 1 {
		return found[0], true
	}
	return 0, false
}

// Find is Column with an error that tells the user which columns there are.
func (h Header) Find(name string) (int, error) {
	switch found := h.matches(name); len(found) {
	case 0:
		const shown = 30
		list := fmt.Sprintf("%.60q", h.Columns[:min(len(h.Columns), shown)])
		if len(h.Columns) > shown {
			list += fmt.Sprintf(" and %d more", len(h.Columns)-shown)
		}
		return 0, h.named(fmt.Errorf("there is no column %q; the columns are %s", name, list))
	case 1:
		return found[0], nil
	default:
		return 0, h.named(fmt.Errorf("columns %d and %d are both named %q; rename one", found[0]+1, found[1]+1, name))
	}
}

// FindAny is Find for the first of the names that a column has, or -1 if none does.
func (h Header) FindAny(names ...string) (int, error) {
	for _, name := range names {
		if len(h.matches(name)) > 0 {
			return h.Find(name)
		}
	}
	return -1, nil
}

func (h Header) matches(name string) []int {
	var exact, alike []int
	folded := fold(name)
	for i, column := range h.Columns {
		if column == name {
			exact = append(exact, i)
		} else if folded != "" && fold(column) == folded {
			alike = append(alike, i)
		}
	}
	if exact != nil {
		return exact
	}
	return alike
}

func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r == '_' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

func (h Header) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", h.name, err)
}
