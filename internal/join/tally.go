package join

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"fmriprep-go/internal/job"
)

// Manifest is the manifest.json of a join.
type Manifest struct {
	Tally
	Tars []Tar `json:"tars"`
	job.Manifest
}

// Tar is one file of the output. An input that leaves no sample gives none.
type Tar struct {
	Path    string `json:"path"`
	Samples int    `json:"samples"`
}

// Tally counts what became of the inputs' samples.
type Tally struct {
	// Samples and Members are those written.
	Samples int `json:"samples"`
	Members int `json:"members"`
	// Incomplete counts the samples that some tree lacks, whether skipped or kept.
	Incomplete int `json:"incomplete_samples"`
	// MissingSamples and MissingTars count what each tree lacks.
	MissingSamples map[string]int `json:"missing_samples"`
	MissingTars    map[string]int `json:"missing_tars"`
	// Gaps lists the first MaxGaps gaps, and UnlistedGaps counts the rest.
	Gaps         []Gap `json:"gaps"`
	UnlistedGaps int   `json:"unlisted_gaps"`
	// FilteredMembers counts the members that Include and Exclude left out, and
	// FilteredSamples the samples of which they left nothing.
	FilteredMembers int `json:"filtered_members"`
	FilteredSamples int `json:"filtered_samples"`
}

// MaxGaps is the most gaps that a manifest lists.
const MaxGaps = 1000

// Gap is a sample that some trees lack or, without a Sample, a whole tar.
type Gap struct {
	Tar    string   `json:"tar"`
	Sample string   `json:"sample,omitzero"`
	Trees  []string `json:"trees"`
}

func (g Gap) String() string {
	trees := strings.Join(g.Trees, " and ")
	if g.Sample == "" {
		return fmt.Sprintf("the tar %s is missing from %s", g.Tar, trees)
	}
	return fmt.Sprintf("%s: the sample %q is missing from %s", g.Tar, g.Sample, trees)
}

// refusal is the error of a gap under Fail.
func (g Gap) refusal() error {
	return fmt.Errorf("%s\n--missing skip leaves incomplete samples out, and --missing keep writes the members that they have", g)
}

func (t *Tally) addGap(gap Gap) {
	if len(t.Gaps) < MaxGaps {
		t.Gaps = append(t.Gaps, gap)
	} else {
		t.UnlistedGaps++
	}
}

// receipt is what one input gave, or several.
type receipt struct {
	Tally
	// Matched holds the patterns that fit some member.
	Matched map[string]bool
	// Extensions are the first few of those present, in sorted order.
	Extensions []string
}

const maxExtensions = 40

func newReceipt() receipt {
	return receipt{MissingSamples: map[string]int{}, MissingTars: map[string]int{}, Matched: map[string]bool{}}
}

func (r *receipt) add(other receipt) {
	r.Samples += other.Samples
	r.Members += other.Members
	r.Incomplete += other.Incomplete
	r.UnlistedGaps += other.UnlistedGaps
	r.FilteredMembers += other.FilteredMembers
	r.FilteredSamples += other.FilteredSamples
	for tree, count := range other.MissingSamples {
		r.MissingSamples[tree] += count
	}
	for tree, count := range other.MissingTars {
		r.MissingTars[tree] += count
	}
	for _, gap := range other.Gaps {
		r.addGap(gap)
	}
	maps.Copy(r.Matched, other.Matched)
	r.addExtensions(other.Extensions)
}

func (r *receipt) addExtensions(more []string) {
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Extensions, more))))
	r.Extensions = slices.Clone(all[:min(len(all), maxExtensions)])
}

// check returns an error if the whole join, whose receipt this is, cannot be what the user meant.
func (r *receipt) check(options Options) error {
	for _, pattern := range options.Include {
		if !r.Matched[pattern] && len(r.Extensions) > 0 {
			return errors.New(r.unmatched("--include", pattern))
		}
	}
	switch {
	case r.Samples > 0:
		return nil
	case r.FilteredSamples > 0:
		return fmt.Errorf("no member is left after --include and --exclude; the extensions are %s", r.present())
	case len(r.Gaps) > 0:
		return fmt.Errorf("no sample is in every tree; for one, %s", r.Gaps[0])
	}
	return errors.New("the tars hold no samples")
}

func (r *receipt) warn(options Options, progress job.Progress) {
	for _, pattern := range options.Exclude {
		if !r.Matched[pattern] {
			progress.Warn(r.unmatched("--exclude", pattern))
		}
	}
}

func (r *receipt) unmatched(flag, pattern string) string {
	return fmt.Sprintf("%s %s matches no member; the extensions are %s", flag, pattern, r.present())
}

func (r *receipt) present() string {
	text := strings.Join(r.Extensions, ", ")
	if len(r.Extensions) == maxExtensions {
		text += ", …"
	}
	return text
}
