package fetch

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Expand returns the locations that a pattern names, each once: braces in their
// own order, at most 1,000,000, and the files that each glob matches, sorted.
//
// A relative pattern is taken within root; if root is local and holds none of
// the files, within the current folder. ~/ is the home folder. The name of an
// existing local file is taken literally. A glob that matches nothing is an
// error; other names need not exist. A pipe's command gets only its braces expanded.
func Expand(ctx context.Context, root, pattern string) ([]string, error) {
	if pattern == "" {
		return nil, errors.New("the name of an input is empty")
	}
	if rest, ok := strings.CutPrefix(pattern, "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return nil, failure(pattern, err)
		}
		return expandIn(ctx, home, rest)
	}
	found, err := expandIn(ctx, root, pattern)
	if root != "" && IsLocal(root) && isRelative(pattern) && !slices.ContainsFunc(found, exists) && (err == nil || errors.Is(err, errNoMatch)) {
		if here, hereErr := expandIn(ctx, "", pattern); slices.ContainsFunc(here, exists) {
			found, err = here, hereErr
		}
	}
	if err != nil {
		return nil, err
	}
	return found, nil
}

// expandIn goes on after a glob that matches nothing, and returns the other names beside that error.
func expandIn(ctx context.Context, root, pattern string) (found []string, noMatch error) {
	if literal := within(root, pattern); exists(literal) {
		return []string{literal}, nil
	}
	names, err := expandBraces(pattern)
	if err != nil {
		return nil, failure(pattern, err)
	}
	seen := make(map[string]bool, len(names))
	g := globber{}
	for _, name := range names {
		matches, err := g.expand(ctx, root, name)
		if err != nil && !errors.Is(err, errNoMatch) {
			return nil, err
		}
		noMatch = cmp.Or(noMatch, err)
		for _, match := range matches {
			if !seen[match] {
				seen[match] = true
				found = append(found, match)
			}
		}
	}
	return found, noMatch
}

func isRelative(name string) bool {
	return IsLocal(name) && !filepath.IsAbs(localPath(name))
}

// within returns the location of a name that is taken literally.
func within(root, name string) string {
	if root != "" && isRelative(name) {
		return Join(root, name)
	}
	return localPath(name)
}

func exists(location string) bool {
	if !IsLocal(location) {
		return false
	}
	_, err := os.Lstat(location)
	return err == nil
}
