package join

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/fetch"
)

// unit is the like-named tars of all trees, and the one tar that they give.
type unit struct {
	dataset.Input
	// path is that of the joined tar within the output.
	path string
	// lacking lists the trees that have no such tar.
	lacking []string
}

func unitsOf(root *dataset.Root, missing string) ([]unit, error) {
	units := make([]unit, len(root.Inputs))
	byPath := map[string]unit{}
	for i, input := range root.Inputs {
		u := unit{Input: input}
		for tree, part := range input.Parts {
			if part.Location == "" {
				u.lacking = append(u.lacking, root.Keys[tree])
			} else if u.path == "" {
				u.path = outputPath(part, root.Keys[tree], i)
			}
		}
		if other, taken := byPath[u.path]; taken {
			return nil, fmt.Errorf("%s and %s would both be joined into %s: a tar must have one name in all trees, and no other tar may have it", other.Input, input, u.path)
		}
		units[i], byPath[u.path] = u, u
	}
	return units, checkTars(units, root.Keys, missing)
}

// checkTars refuses a tree that has no tar at all, and under Fail one that lacks any.
func checkTars(units []unit, keys []string, missing string) error {
	for _, key := range keys {
		if !slices.ContainsFunc(units, func(u unit) bool { return !slices.Contains(u.lacking, key) }) {
			return fmt.Errorf("--keys: the tree %s has none of the tars, such as %s", key, units[0].path)
		}
	}
	for _, u := range units {
		if len(u.lacking) > 0 && missing == Fail {
			return Gap{Tar: u.path, Trees: u.lacking}.refusal()
		}
	}
	return nil
}

var tarSuffix = regexp.MustCompile(`(?i)\.(tar(\.gz|\.zstd?)?|tgz|tzst)$`)

// outputPath returns the path of a tar within its tree, as a plain .tar. Where
// no tree shows, as in a pipe, it is the file's name or, failing that, its position.
func outputPath(part dataset.Part, key string, position int) string {
	name := fetch.Base(part.Location)
	if within, found := strings.CutPrefix(part.Name, key+"/"); found && path.Base(within) == name {
		name = within
	} else if _, within, found := strings.CutLast(part.Name, "/"+key+"/"); found && path.Base(within) == name {
		name = within
	}
	if !filepath.IsLocal(name) {
		name = fmt.Sprintf("%06d", position)
	}
	return tarSuffix.ReplaceAllString(path.Clean(name), "") + ".tar"
}

// checkApart refuses an output within a tree, where its tars would be taken
// for inputs, and one that holds a tree.
func checkApart(out string, source dataset.Source) error {
	if !fetch.IsLocal(source.Root) {
		return nil
	}
	out = realPath(out)
	for _, key := range source.Keys {
		tree := realPath(fetch.Join(source.Root, key))
		if isWithin(out, tree) || len(source.Inputs) == 0 && isWithin(tree, out) {
			return fmt.Errorf("--out overlaps the tree %s, and must lie apart from the inputs: choose a folder of its own", key)
		}
	}
	return nil
}

// checkOutside refuses inputs within the output, which --overwrite could delete.
func checkOutside(out string, units []unit) error {
	out = realPath(out)
	for _, u := range units {
		for _, part := range u.Parts {
			if part.Location != "" && fetch.IsLocal(part.Location) && isWithin(realPath(part.Location), out) {
				return errors.New("--out holds the input " + part.Name + ", and must lie apart from the inputs: choose a folder of its own")
			}
		}
	}
	return nil
}

// realPath returns the absolute path without links of a file that need not exist.
func realPath(name string) string {
	name, _ = filepath.Abs(name)
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	if parent := filepath.Dir(name); parent != name {
		return filepath.Join(realPath(parent), filepath.Base(name))
	}
	return name
}

func isWithin(name, folder string) bool {
	relative, err := filepath.Rel(folder, name)
	return err == nil && filepath.IsLocal(relative)
}
