package fetch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/pattern"
)

var errNoMatch = errors.New("no file matches")

// A globber expands globs, and remembers the remote folders that it has listed.
type globber map[string][]string

// expand returns the files that name matches within root, or the name itself if it is no glob.
func (g globber) expand(ctx context.Context, root, name string) ([]string, error) {
	literal := within(root, name)
	if err := errors.Join(ctx.Err(), checkScheme(literal)); err != nil {
		return nil, failure(literal, err)
	}
	if isRelative(name) && (IsPipe(root) || IsStdin(root)) {
		return nil, failure(root, errors.New("is not a folder"))
	}
	folder, glob := cutGlob(root, name)
	if glob == "" || exists(literal) {
		return []string{literal}, nil
	}
	matches, err := g.match(ctx, folder, glob)
	if err == nil && len(matches) == 0 || errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w %s", Display(Join(folder, ".")), errNoMatch, glob)
	}
	if errors.Is(err, ErrUnlistable) {
		return nil, fmt.Errorf("%w: in place of %s, name them with braces, as in {0000..0099}", err, glob)
	}
	return matches, err
}

// cutGlob splits a name into the folder before its first wildcard, and the glob within that, if any.
func cutGlob(root, name string) (folder, glob string) {
	switch {
	case IsPipe(name) || IsStdin(name):
		return "", ""
	case isRelative(name):
		folder, glob = cutAtWildcard(name)
		return Join(root, folder), glob
	case IsLocal(name):
		return cutAtWildcard(localPath(name))
	}
	if h, ok := parseHub(name); ok {
		h.path, glob = cutAtWildcard(h.path)
		if isHTTP(name) {
			return h.downloadURL(), glob
		}
		return strings.TrimSuffix(name, glob), glob
	}
	if u, err := url.Parse(name); err == nil && strings.Contains(u.Path, "*") {
		u.Path, glob = cutAtWildcard(u.Path)
		return u.String(), glob
	}
	return "", ""
}

func cutAtWildcard(name string) (folder, glob string) {
	start := 0
	for segment := range strings.SplitAfterSeq(name, "/") {
		if pattern.HasMeta(segment, 0) {
			break
		}
		start += len(segment)
	}
	return name[:start], name[start:]
}

func (g globber) match(ctx context.Context, folder, glob string) ([]string, error) {
	glob = path.Clean(glob)
	whole, enter, err := compileGlob(glob)
	if err != nil {
		return nil, fmt.Errorf("%s: not a valid glob: %w", glob, err)
	}
	files, listed := g[folder]
	if !listed {
		if files, err = listWhere(ctx, folder, enter); err != nil {
			return nil, err
		}
		if !IsLocal(folder) {
			g[folder] = files
		}
	}
	if slices.Contains(files, glob) {
		return []string{Join(folder, glob)}, nil
	}
	var matches []string
	for _, file := range files {
		if whole.MatchString(file) {
			matches = append(matches, Join(folder, file))
		}
	}
	return matches, nil
}

// compileGlob returns a matcher of files, and a test of whether a folder, whose parent passed it, may hold a match.
func compileGlob(glob string) (whole *regexp.Regexp, enter func(folder string) bool, err error) {
	segments := strings.Split(glob, "/")
	depth := slices.Index(segments, "**")
	unbounded := depth >= 0
	if !unbounded {
		depth = len(segments) - 1
	}
	levels := make([]*regexp.Regexp, depth)
	for i := range levels {
		if levels[i], err = globRegexp(segments[i]); err != nil {
			return nil, nil, err
		}
	}
	whole, err = globRegexp(glob)
	return whole, func(folder string) bool {
		if level := strings.Count(folder, "/"); level < depth {
			return levels[level].MatchString(path.Base(folder))
		}
		return unbounded
	}, err
}

func globRegexp(glob string) (*regexp.Regexp, error) {
	expr, err := pattern.Regexp(glob, pattern.Filenames|pattern.EntireString)
	if err != nil {
		return nil, err
	}
	return regexp.Compile(expr)
}
