package dataset

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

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
	trees, err := c.scanParts()
	if err != nil {
		return nil, err
	}
	pairs := pairing{samples: make([]Sample, 0, len(trees[0]))}
	if len(keys) == 0 {
		for _, sample := range slices.Concat(trees...) {
			pairs.samples = append(pairs.samples, Sample{Sample: sample})
		}
		return pairs.samples, nil
	}
	pairs.makeRoom(trees)
	var base int64
	for tree, samples := range trees {
		pairs.add(samples, keys[:tree+1], base)
		base += c.parts[tree].Size()
	}
	return pairs.samples, nil
}

// scanParts lists the samples of all parts at once.
func (c *Contents) scanParts() ([][]wds.Sample, error) {
	trees, errs := make([][]wds.Sample, len(c.parts)), make([]error, len(c.parts))
	var group sync.WaitGroup
	var base int64
	for tree, part := range c.parts {
		section := io.NewSectionReader(c, base, part.Size())
		base += part.Size()
		if location := c.Input.Parts[tree].Location; location != "" {
			group.Go(func() {
				if trees[tree], errs[tree] = wds.Scan(section, part.Size()); errs[tree] != nil {
					errs[tree] = fmt.Errorf("%s: %w", fetch.Display(location), errs[tree])
				}
			})
		}
	}
	group.Wait()
	return trees, errors.Join(errs...)
}

// pairing gathers the samples of one tree after another.
type pairing struct {
	samples []Sample
	// places indexes the first samples by key. Trees in the same order never need it.
	places map[string]int
}

// makeRoom starts the first tree's samples, each with room for the members of
// those at its position in all trees.
func (p *pairing) makeRoom(trees [][]wds.Sample) {
	var room []wds.Member
	for i, sample := range trees[0] {
		expected := 0
		for _, samples := range trees {
			if i < len(samples) {
				expected += len(samples[i].Members)
			}
		}
		if len(room) < expected {
			room = make([]wds.Member, max(expected, min(expected*(len(trees[0])-i), 1024)))
		}
		p.samples, room = append(p.samples, Sample{Key: sample.Key, Members: room[:0:expected]}), room[expected:]
	}
}

// add takes the samples of the last of these trees, whose tar starts at base.
func (p *pairing) add(samples []wds.Sample, keys []string, base int64) {
	earlier, key := keys[:len(keys)-1], keys[len(keys)-1]
	prefix, prefixed := TreePrefix(key), map[string]string{}
	present := make([]bool, len(p.samples)+len(samples))
	place := -1
	for _, sample := range samples {
		if place = p.find(sample.Key, place+1); place == len(p.samples) {
			p.samples = append(p.samples, Sample{Key: sample.Key, Lacking: slices.Clone(earlier)})
		}
		present[place] = true
		for _, member := range sample.Members {
			ext, known := prefixed[member.Ext]
			if !known {
				ext = prefix + member.Ext
				prefixed[member.Ext] = ext
			}
			p.samples[place].Members = append(p.samples[place].Members, wds.Member{Ext: ext, Offset: base + member.Offset, Size: member.Size})
		}
	}
	for place := range p.samples {
		if !present[place] {
			p.samples[place].Lacking = append(p.samples[place].Lacking, key)
		}
	}
}

// find returns the place of the sample with this key, trying guess first, or else the next free place.
func (p *pairing) find(key string, guess int) int {
	if guess < len(p.samples) && p.samples[guess].Key == key {
		return guess
	}
	if p.places == nil {
		p.places = make(map[string]int, len(p.samples))
	}
	for place := len(p.places); place < len(p.samples); place++ {
		p.places[p.samples[place].Key] = place
	}
	if place, found := p.places[key]; found {
		return place
	}
	return len(p.samples)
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
