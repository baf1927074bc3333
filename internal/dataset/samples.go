package dataset

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"fmriprep-go/internal/fetch"
	"fmriprep-go/internal/wds"
)

// Sample is the members that share a key, in one tar or across parallel trees.
// Across trees, the member id.ext of tree a has the extension a.ext.
type Sample struct {
	wds.Sample
	// Lacking lists the trees that have no such sample.
	Lacking []string
}

// TreePrefix returns what the members of a tree get in front of their extensions.
func TreePrefix(key string) string { return strings.ReplaceAll(strings.Trim(key, "/"), "/", "_") + "." }

// Samples lists the samples of a tar or, given the keys of parallel trees,
// pairs those of its parts by sample key. They keep the first tree's order;
// those that it lacks follow. Offsets are into the contents.
func (c *Contents) Samples(keys []string) ([]Sample, error) {
	var paired []Sample
	places := map[string]int{}
	var base int64
	for tree, part := range c.parts {
		location := c.Input.Parts[tree].Location
		if location == "" {
			continue
		}
		samples, err := wds.Scan(io.NewSectionReader(c, base, part.Size()), part.Size())
		if err != nil {
			return nil, fmt.Errorf("%s: %w", fetch.Display(location), err)
		}
		for _, sample := range samples {
			if len(keys) == 0 {
				paired = append(paired, Sample{Sample: sample})
				continue
			}
			place, seen := places[sample.Key]
			if !seen {
				place, places[sample.Key] = len(paired), len(paired)
				paired = append(paired, Sample{Key: sample.Key, Lacking: slices.Clone(keys)})
			}
			paired[place].join(sample, keys[tree], base)
		}
		base += part.Size()
	}
	return paired, nil
}

func (s *Sample) join(other wds.Sample, key string, base int64) {
	s.Lacking = slices.DeleteFunc(s.Lacking, func(lacking string) bool { return lacking == key })
	prefix := TreePrefix(key)
	for _, member := range other.Members {
		s.Members = append(s.Members, wds.Member{Ext: prefix + member.Ext, Offset: base + member.Offset, Size: member.Size})
	}
}

// all returns the member with this extension or, failing that, those of the
// trees that have one.
func (s Sample) all(ext string, keys []string) []wds.Member {
	if member, found := s.Member(ext); found {
		return []wds.Member{member}
	}
	var members []wds.Member
	for _, key := range keys {
		if member, found := s.Member(TreePrefix(key) + ext); found {
			members = append(members, member)
		}
	}
	return members
}

// IsBold reports whether an array's name is bold.npy, in a tree or not.
func IsBold(name string) bool { return name == Bold || strings.HasSuffix(name, "."+Bold) }
