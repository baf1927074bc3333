// Package wds lists the samples of WebDataset tars and writes tar headers.
//
// Errors state the cause and the member, and leave the file's name to the
// caller. Errors of the underlying reader stay wrapped.
package wds

import (
	"path"
	"strings"
)

// Member is one file of a sample: a range of bytes in the tar. A link has the
// range of its target.
type Member struct {
	// Ext is what follows the first dot of the base name, such as "bold.npy".
	Ext          string
	Offset, Size int64
}

// Sample is the members whose paths are equal up to the first dot of the base name.
type Sample struct {
	// Key is the path up to that dot, with its folders and without "./".
	Key     string
	Members []Member
}

// Member finds a member by its extension, in any letter case.
func (s Sample) Member(ext string) (Member, bool) {
	for _, m := range s.Members {
		if strings.EqualFold(m.Ext, ext) {
			return m, true
		}
	}
	return Member{}, false
}

// splitName splits a clean path into key and extension. It reports false for
// files of no sample: hidden ones, those that macOS adds, and names without an extension.
func splitName(name string) (key, ext string, ok bool) {
	dir, base := path.Split(name)
	stem, ext, _ := strings.Cut(base, ".")
	if stem == "" || ext == "" || strings.HasPrefix(dir, "__MACOSX/") || strings.Contains(dir, "/__MACOSX/") {
		return name, "", false
	}
	return name[:len(dir)+len(stem)], ext, true
}
