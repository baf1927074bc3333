// Package fetch finds and streams inputs, wherever they lie.
//
// A location is one of:
//
//	a local path, or file:///PATH
//	http://… or https://…
//	hf://datasets/OWNER/NAME[@REVISION]/PATH
//	pipe:COMMAND, run by sh -c
//	-, standard input
//
// Locations may hold secrets: show them only through [Display] or [Label].
// Errors of this package already name their location in that way.
package fetch

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const pipePrefix = "pipe:"

var (
	urlScheme = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]*)://`)
	fileURL   = regexp.MustCompile(`(?is)^file://(?:localhost)?(/.*)`)
	tarName   = regexp.MustCompile(`(?i).\.(tar(\.(gz|zstd?))?|tgz|tzst)$`)
	shellWord = regexp.MustCompile("[^\\s'\"`;|&()<>]+")
)

// IsLocal reports whether location is a path or a file:// URL.
// [Expand] and [Join] turn the latter into a path.
func IsLocal(location string) bool {
	return !IsPipe(location) && !IsStdin(location) && (scheme(location) == "" || fileURL.MatchString(location))
}

// IsPipe reports whether location is a pipe:COMMAND.
func IsPipe(location string) bool { return strings.HasPrefix(location, pipePrefix) }

// IsStdin reports whether location is standard input.
func IsStdin(location string) bool { return location == "-" }

func isHTTP(location string) bool {
	s := scheme(location)
	return s == "http" || s == "https"
}

// scheme returns a URL's scheme in lower case, or "" for any other location.
func scheme(location string) string {
	match := urlScheme.FindStringSubmatch(location)
	if match == nil || IsPipe(location) {
		return ""
	}
	return strings.ToLower(match[1])
}

// localPath returns the path that a local location names.
func localPath(location string) string {
	if match := fileURL.FindStringSubmatch(location); match != nil {
		return unescape(match[1])
	}
	return location
}

// unescape decodes a URL's path. A stray percent sign leaves it as typed.
func unescape(escaped string) string {
	if text, err := url.PathUnescape(escaped); err == nil {
		return text
	}
	return escaped
}

func escapePath(text string) string { return (&url.URL{Path: text}).EscapedPath() }

// cutQuery splits a URL before its query or fragment.
func cutQuery(address string) (before, query string) {
	if i := strings.IndexAny(address, "?#"); i >= 0 {
		return address[:i], address[i:]
	}
	return address, ""
}

// Join returns the location of a slash path within the folder root.
// A URL keeps its query, and the path is escaped as the URL needs.
func Join(root, relative string) string {
	switch {
	case IsLocal(root):
		joined := filepath.Join(localPath(root), filepath.FromSlash(relative))
		if !IsLocal(joined) {
			return "./" + joined // a file that is named "-" or "pipe:…"
		}
		return joined
	case relative == "":
		return root
	case isHTTP(root):
		folder, query := cutQuery(hubDownloadURL(root))
		return strings.TrimRight(folder, "/") + "/" + escapePath(path.Clean(relative)) + query
	}
	return strings.TrimRight(root, "/") + "/" + path.Clean(relative)
}

// Rel returns the slash path of location within root, or its [Label] if it lies outside.
func Rel(root, location string) string {
	if root != "" && !IsPipe(root) && !IsStdin(root) && IsLocal(root) == IsLocal(location) && !IsPipe(location) {
		folder := strings.TrimRight(canonical(root), "/") + "/"
		if relative, inside := strings.CutPrefix(canonical(location), folder); inside && relative != "" {
			return relative
		}
	}
	return Label(location)
}

// canonical spells a path or URL in one way, unescaped and without secrets.
func canonical(location string) string {
	switch {
	case IsLocal(location):
		return filepath.ToSlash(absolute(localPath(location)))
	case isHTTP(location):
		return unescape(stripURL(hubDownloadURL(location)))
	}
	return Label(location)
}

func absolute(name string) string {
	if abs, err := filepath.Abs(name); err == nil {
		return abs
	}
	return name
}

// Base returns the file's name, without any query. For a pipe it is the
// command's last word that looks like a tar's name. It is "" if there is none.
func Base(location string) string {
	switch {
	case IsStdin(location):
		return ""
	case IsLocal(location):
		return filepath.Base(localPath(location))
	case !IsPipe(location):
		return path.Base(canonical(location))
	}
	for _, word := range slices.Backward(shellWord.FindAllString(redact(location[len(pipePrefix):]), -1)) {
		if name := Base(word); tarName.MatchString(name) {
			return name
		}
	}
	return ""
}

// checkScheme refuses a URL that this package cannot read, and says how else to read it.
func checkScheme(location string) error {
	name, shown := scheme(location), Display(location)
	switch {
	case name == "" || name == "hf" || isHTTP(location) || IsLocal(location):
		return nil
	case name == "file":
		return errors.New("a file URL needs an absolute path, as in file:///data/a.tar")
	}
	command := "rclone cat REMOTE:PATH"
	switch name {
	case "s3":
		command = "aws s3 cp " + shown + " -"
	case "gs":
		command = "gcloud storage cat " + shown
	}
	return fmt.Errorf("%s:// is read through a command: use '%s%s'", name, pipePrefix, command)
}

// failure names the location in an error, once.
func failure(location string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Path == localPath(location) {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", Display(location), err)
}
