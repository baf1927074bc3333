package join

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/job"
	"fmriprep-go/internal/wds"
)

// choice is what one output tar will hold.
type choice struct {
	samples []dataset.Sample
	receipt
}

// choose pairs the samples of a unit, and applies the options to them.
func choose(options Options, u unit, contents *dataset.Contents) (*choice, error) {
	samples, err := contents.Samples(options.Keys)
	if err != nil {
		return nil, err
	}
	c := chooser{Options: options, unit: u, choice: &choice{samples: samples[:0], receipt: newReceipt()},
		wanted: map[string]bool{}, canCollide: options.namesCanCollide()}
	if len(u.lacking) > 0 {
		c.addGap(Gap{Tar: u.path, Trees: u.lacking})
	}
	for _, tree := range u.lacking {
		c.MissingTars[tree]++
	}
	for _, sample := range samples {
		if err := c.take(sample); err != nil {
			return nil, job.Hopeless(err)
		}
	}
	c.addExtensions(slices.Collect(maps.Keys(c.wanted)))
	return c.choice, nil
}

type chooser struct {
	Options
	*choice
	unit       unit
	wanted     map[string]bool // by extension
	canCollide bool
}

func (c *chooser) take(sample dataset.Sample) error {
	if len(sample.Lacking) > 0 {
		if err := c.noteGap(sample); err != nil || c.Missing == Skip {
			return err
		}
	}
	before := len(sample.Members)
	if len(c.Include)+len(c.Exclude) > 0 {
		sample.Members = slices.DeleteFunc(sample.Members, func(member wds.Member) bool { return !c.wants(member.Ext) })
	}
	c.FilteredMembers += before - len(sample.Members)
	if len(sample.Members) == 0 {
		c.FilteredSamples++
		return nil
	}
	c.samples = append(c.samples, sample)
	c.Samples++
	c.Members += len(sample.Members)
	return c.checkNames(sample)
}

func (c *chooser) noteGap(sample dataset.Sample) error {
	gap := Gap{Tar: c.unit.path, Sample: sample.Key, Trees: sample.Lacking}
	if c.Missing == Fail {
		return gap.refusal()
	}
	c.Incomplete++
	for _, tree := range sample.Lacking {
		c.MissingSamples[tree]++
	}
	if len(sample.Lacking) > len(c.unit.lacking) { // else the gap of the whole tar says it all
		c.addGap(gap)
	}
	return nil
}

func (c *chooser) wants(ext string) bool {
	wanted, known := c.wanted[ext]
	if !known {
		included, excluded := c.matchAny(c.Include, ext), c.matchAny(c.Exclude, ext)
		wanted = (included || len(c.Include) == 0) && !excluded
		c.wanted[ext] = wanted
	}
	return wanted
}

func (c *chooser) matchAny(patterns []string, ext string) (found bool) {
	for _, pattern := range patterns {
		if matches(pattern, ext) {
			c.Matched[pattern], found = true, true
		}
	}
	return found
}

func (c *chooser) checkNames(sample dataset.Sample) error {
	if !c.canCollide {
		return nil
	}
	taken := map[string]bool{}
	for _, member := range sample.Members {
		ext := strings.ToLower(member.Ext)
		if taken[ext] {
			return fmt.Errorf("%s: members of two trees collide: both would be named %q; rename a tree", c.unit.path, sample.Key+"."+member.Ext)
		}
		taken[ext] = true
	}
	return nil
}
