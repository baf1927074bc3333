package plan

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"fmriprep-go/events"
	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/manifest"
)

// MaxClips is the most clips in an output.
const MaxClips = math.MaxInt32

// Plan is the clips of an output. Their ids count them in order of run and start.
type Plan struct {
	*Selector
	Tally *manifest.Tally
	// Runs are those with a clip.
	Runs []*dataset.Run
	// Splits is set by Deal.
	Splits []Split

	items  []Item // of Runs
	cuts   []cut
	firsts []uint32 // the id of each cut's first clip
	total  int
	absent map[string][]string
}

// Survey checks the options against every run that was scanned. It returns the
// selector as those runs settle it, and the runs that --where keeps.
func (s *Selector) Survey(runs []*dataset.Run, warn func(string)) (settled *Selector, kept []Item, err error) {
	scanned := Items(runs, s.tables.Labels)
	kept = slices.DeleteFunc(slices.Clone(scanned), func(it Item) bool { return !s.where.KeepsRun(it) })
	if s.tables.Labels != nil {
		if err := s.tables.Labels.check(kept, s.shownLabels(), warn); err != nil {
			return nil, nil, err
		}
		s.warnOfQuotedLabels(warn)
	}
	s.tables.Groups.warnOfGuess(warn)
	if err := s.where.Check(scanned, warn); err != nil {
		return nil, nil, err
	}
	if len(kept) == 0 {
		return nil, nil, errors.New("--where: each filter matches something, but no run passes them all; give one field's values as FIELD=V1,V2")
	}
	settled = new(*s)
	if err := errors.Join(s.checkEvents(scanned, warn), s.checkTR(kept), s.checkKept(scanned)); err != nil {
		return nil, nil, err
	}
	if err := settled.settleTarget(scanned); err != nil {
		return nil, nil, err
	}
	settled.splitter, err = s.splitter.Settle(scanned, kept, warn)
	return settled, kept, err
}

// Splitter returns what puts items into splits.
func (s *Selector) Splitter() *Splitter { return s.splitter }

func (s *Selector) checkEvents(scanned []Item, warn func(string)) error {
	switch {
	case s.Mode != Event:
		return nil
	case !slices.ContainsFunc(scanned, func(it Item) bool { return len(it.Run.Events) > 0 }):
		return errors.New("--mode event: no run has events; if they come from --events, its rows match no run's key")
	case len(s.Conditions) == 0:
		return nil
	case slices.Equal(s.Conditions, events.HCPConditions):
		warn = func(string) {} // a part of the dataset lacks some
	}
	return checkOccur(scanned, "--conditions", events.TrialType, s.Conditions, false, warn)
}

func (s *Selector) checkTR(kept []Item) error {
	own := spellings(kept, dataset.TRField, events.Canonical)
	if s.tr > 0 && len(own) > 1 {
		return fmt.Errorf("--tr never resamples, and the runs' TRs differ (%s): choose one kind of run with --where", listValues(own))
	}
	return nil
}

func (s *Selector) checkKept(scanned []Item) error {
	for _, name := range s.KeepFields {
		if err := s.tables.Labels.require(scanned, "--keep-fields", name); err != nil {
			return err
		}
	}
	return nil
}

// Select returns the clips of all runs but the skipped ones, which still count as scanned.
func (s *Selector) Select(runs []*dataset.Run, skipped map[string]bool, warn func(string)) (*Plan, error) {
	settled, kept, err := s.Survey(runs, warn)
	if err != nil {
		return nil, err
	}
	p := &Plan{Selector: settled, Tally: newTally(), absent: settled.splitter.listedWithoutData(Items(runs, nil))}
	p.Tally.SplitBy, p.Tally.Filtered["runs_by_where"] = p.splitter.By, len(runs)-len(kept)
	if !s.NoShuffle {
		slices.SortFunc(kept, func(a, b Item) int { return strings.Compare(a.Run.Key, b.Run.Key) })
	}
	cutter := &cutter{Selector: settled, tally: p.Tally}
	for _, it := range kept {
		if skipped[it.Run.Key] {
			continue
		}
		if err := p.add(it, cutter.cutRun(it)); err != nil {
			return nil, err
		}
	}
	maps.DeleteFunc(p.Tally.Filtered, func(_ string, count int) bool { return count == 0 })
	if p.total == 0 {
		return nil, p.noClips(kept)
	}
	return p, nil
}

func (p *Plan) add(it Item, cuts []cut) error {
	if _, decides := it.Get(p.splitter.By); p.splitter.Of(it) == NoSplit && (decides || it.details() == 0 && p.Mode != Event) {
		p.Tally.RunsInNoSplit++
	} else if len(cuts) == 0 {
		p.Tally.Filtered["runs_without_clips"]++
	}
	if len(cuts) == 0 {
		return nil
	}
	for i := range cuts {
		cuts[i].run = int32(len(p.Runs))
	}
	p.Runs, p.items = append(p.Runs, it.Run), append(p.items, it)
	if p.PurgeOverlap {
		cuts = p.purge(cuts)
	}
	for _, c := range cuts {
		p.cuts, p.firsts = append(p.cuts, c), append(p.firsts, uint32(p.total))
		if p.total += int(c.count); p.total > MaxClips {
			return fmt.Errorf("the options ask for more than the limit of %d clips", MaxClips)
		}
	}
	return nil
}

func (p *Plan) noClips(kept []Item) error {
	longest := 0
	for _, it := range kept {
		longest = max(longest, it.Run.Frames)
	}
	var causes []string
	for _, counts := range []map[string]int{p.Tally.Dropped, p.Tally.Filtered} {
		for _, reason := range slices.Sorted(maps.Keys(counts)) {
			causes = append(causes, reason+": "+strconv.Itoa(counts[reason]))
		}
	}
	if span := p.Window().Span(); len(causes) == 0 || len(kept) > 0 && span > longest {
		causes = slices.Insert(causes, 0, fmt.Sprintf("a clip spans %d frames and the longest run has %d", span, longest))
	}
	return fmt.Errorf("no clips are left (%s)", strings.Join(causes, "; "))
}

func (p *Plan) item(c cut) Item { return p.items[c.run].At(int(c.detail)) }

// Clip is one clip of a plan.
type Clip struct {
	Item
	// Position is that of its run in the plan's Runs.
	Position int
	Start    int
}

// Clip returns the clip with this id.
func (p *Plan) Clip(id uint32) Clip {
	place, exact := slices.BinarySearch(p.firsts, id)
	if !exact {
		place--
	}
	c := p.cuts[place]
	return Clip{p.item(c), int(c.run), c.start(int(id - p.firsts[place]))}
}

// Samples yields a clip of each event, row or run: between them they have every field that a clip has.
func (p *Plan) Samples(yield func(Clip) bool) {
	for i, c := range p.cuts {
		repeats := i > 0 && p.cuts[i-1].run == c.run && p.cuts[i-1].detail == c.detail
		if !repeats && !yield(Clip{p.item(c), int(c.run), int(c.first)}) {
			return
		}
	}
}

// TargetOf returns a clip's class or value, whichever the target's type calls for.
func (p *Plan) TargetOf(clip Clip) (class int, value float32) {
	label, _ := p.target(clip.Item)
	if p.classes != nil {
		class, _ = p.classes.of(label.Text)
	}
	x, _ := label.Float()
	return class, float32(x)
}

// ByImage reports whether the classes come from an array over NSD's images.
func (p *Plan) ByImage() bool { return p.classes != nil && p.classes.byImage }

// Classes returns the target's class map and a name for each id, or nil if it
// is a value or its labels are their own ids.
func (p *Plan) Classes() (events.ClassMap, []string) {
	if p.classes == nil {
		return nil, nil
	}
	return p.classes.ids, p.classes.names()
}
