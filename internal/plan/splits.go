package plan

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"fmriprep-go/events"
	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/field"
)

// NoSplit is the split of an item that no list names.
const NoSplit = -1

// Splitter tells which split an item is in.
type Splitter struct {
	// Names are the splits. By is the field that decides, or "" if nothing is held out.
	Names []string
	By    string

	options Options
	lists   []dataset.List
	groups  *Groups
	shares  []float64
	splitOf map[string]int // by folded value
	rest    int
}

// NewSplitter returns the splitter for a year, a ratio or lists, whichever is
// given. Until Settle has seen the runs, a ratio puts them all in one split.
func NewSplitter(options Options, lists []dataset.List, groups *Groups) (*Splitter, error) {
	s := &Splitter{By: cmp.Or(options.SplitBy, events.Subject), options: options, lists: lists, groups: groups, splitOf: map[string]int{}}
	shares, err := ParseRatio(options.SplitRatio)
	switch {
	case err != nil:
	case options.ValidFrom != 0:
		s.Names, s.By = dataset.StormSplits, dataset.KeyField
	case len(shares) > 0:
		s.Names = slices.Sorted(maps.Keys(shares))
		for _, name := range s.Names {
			s.shares = append(s.shares, shares[name])
		}
	case len(lists) > 0:
		err = s.addLists()
	default:
		s.Names, s.By = []string{All}, ""
	}
	if err == nil {
		err = s.checkNames()
	}
	return s, err
}

func (s *Splitter) checkNames() error {
	for i, name := range s.Names {
		if other := slices.IndexFunc(s.Names, func(other string) bool { return strings.EqualFold(name, other) }); other != i {
			return fmt.Errorf("the splits %s and %s differ only in letter case, and some disks would merge them", s.Names[other], name)
		}
	}
	if s.options.PurgeOverlap && (len(s.Names) < 2 || !slices.Contains(s.Names, Train)) {
		return fmt.Errorf("--purge-overlap needs a split named %s and another; the splits are %s", Train, strings.Join(s.Names, ", "))
	}
	return nil
}

func (s *Splitter) addLists() error {
	for _, list := range s.lists {
		s.Names = append(s.Names, list.Split)
	}
	slices.Sort(s.Names)
	s.Names, s.rest = slices.Compact(s.Names), NoSplit
	sources := map[string]string{}
	for _, list := range s.lists {
		split := slices.Index(s.Names, list.Split)
		if list.Rest && s.rest != NoSplit && s.rest != split {
			return fmt.Errorf("--split: both %s and %s take the rest", s.Names[s.rest], list.Split)
		}
		if list.Rest {
			s.rest = split
		}
		for _, text := range slices.Concat(list.Values, list.Implied) {
			value := events.Folded(s.By, text)
			if other, listed := s.splitOf[value]; listed && other != split {
				return fmt.Errorf("%s %s is in two splits: %s (%s) and %s (%s)", s.By, text, s.Names[other], sources[value], list.Split, list.Source)
			}
			s.splitOf[value], sources[value] = split, list.Source
		}
	}
	return nil
}

// Of returns the position in Names of an item's split, or NoSplit.
func (s *Splitter) Of(it Item) int {
	switch {
	case s.By == "":
		return 0
	case it.Run.Storm != nil:
		return it.Run.Storm.Split(s.options.ValidFrom)
	}
	value, _ := it.Get(s.By)
	if value.Kind == field.Null {
		return NoSplit
	}
	if split, listed := s.splitOf[events.Folded(s.By, value.Text)]; listed {
		return split
	}
	return s.rest
}

// Settle returns the final splitter, given every run that was scanned and
// those of them that --where keeps. It refuses splits that break up a family.
func (s *Splitter) Settle(scanned, kept []Item, warn func(string)) (*Splitter, error) {
	if s.groups != nil {
		if err := s.groups.checkListed(kept); err != nil {
			return nil, err
		}
	}
	if s.By == "" || s.options.ValidFrom != 0 {
		return s, nil
	}
	if err := requireField(scanned, "--split-by", s.By); err != nil {
		if s.By == events.Subject {
			err = errors.New("splits are by subject, but no run has the field sub: clips takes another with --split-by, such as key")
		}
		return nil, err
	}
	present := spellings(scanned, s.By, events.Folded)
	if s.shares == nil {
		return s, cmp.Or(s.checkPresent(present, warn), s.checkFamilies(kept))
	}
	var groups [][]string
	if s.groups != nil && s.By == events.Subject {
		groups = s.groups.members()
	} else {
		groups = slices.Collect(slices.Chunk(slices.Sorted(maps.Keys(present)), 1))
	}
	splitOf, err := divide(groups, s.shares, s.options.SplitSeed)
	if err != nil {
		return nil, err
	}
	settled := *s
	settled.splitOf, settled.rest = splitOf, NoSplit
	return &settled, settled.checkFamilies(kept)
}

// checkPresent looks for listed values that nothing has: a misspelled one
// would leave its clips to the rest. The tally reports absent subjects.
func (s *Splitter) checkPresent(present map[string]string, warn func(string)) error {
	for _, list := range s.lists {
		switch absent := s.absent(list, present); {
		case len(absent) == 0:
		case list.Typed:
			return fmt.Errorf("%s: %s is neither a file nor a value of %s, whose values are %s", list.Source, absent[0], s.By, listValues(present))
		case s.By != events.Subject:
			warn(fmt.Sprintf("%s: the data lacks %d of these %d values of %s, such as %q", list.Source, len(absent), len(list.Values), s.By, absent[0]))
		}
	}
	return nil
}

func (s *Splitter) absent(list dataset.List, present map[string]string) []string {
	return slices.DeleteFunc(slices.Clone(list.Values), func(text string) bool {
		_, found := present[events.Folded(s.By, text)]
		return found
	})
}

func (s *Splitter) checkFamilies(items []Item) error {
	if s.groups == nil {
		return nil
	}
	var placements []placement
	for _, it := range items {
		for detail := WholeRun; detail < it.details(); detail++ {
			if split := s.Of(it.At(detail)); split != NoSplit {
				placements = append(placements, placement{it.Run.Subject(), s.Names[split]})
			}
		}
	}
	for _, list := range s.lists {
		for _, subject := range slices.Concat(list.Values, list.Implied) {
			if s.By == events.Subject {
				placements = append(placements, placement{subject, list.Split})
			}
		}
	}
	return s.groups.checkTogether(placements)
}

// listedWithoutData returns, by split, the listed subjects of whom there is no run.
func (s *Splitter) listedWithoutData(scanned []Item) map[string][]string {
	if s.By != events.Subject {
		return nil
	}
	present, absent := spellings(scanned, s.By, events.Folded), map[string][]string{}
	for _, list := range s.lists {
		all := slices.Concat(absent[list.Split], s.absent(list, present))
		slices.Sort(all)
		absent[list.Split] = slices.Compact(all)
	}
	return absent
}
