package preview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"fmriprep-go/internal/manifest"
	"fmriprep-go/internal/prose"
	"fmriprep-go/internal/series"
)

// choice is a clip to draw.
type choice struct {
	shard    manifest.Shard
	position int
	label    string
	// round counts the earlier choices of its group.
	round int
	clip  *series.Clip
}

// choose takes the first clips that the options allow, from each class and each named run in turn.
func (o *output) choose(ctx context.Context, options Options) ([]*choice, error) {
	hasClasses := o.Target != nil && o.Target.Type == manifest.Class
	if len(options.Classes) > 0 && !hasClasses {
		return nil, fmt.Errorf("--class: %s has no classes", o.folder)
	}
	splits, classes, keys := newFilter("--split", options.Splits), newFilter("--class", options.Classes), newFilter("--key", options.Keys)
	var chosen []*choice
	rounds := map[[3]string]int{}
	for _, split := range series.SplitOrder(o.SplitNames()) {
		inSplit := splits.keeps(split)
		if slices.Contains(options.Splits, split) && len(o.Splits[split].Shards) == 0 {
			return nil, fmt.Errorf("--split: %s has no clips", split)
		}
		err := series.EachEntry(ctx, o.folder, o.Manifest, &o.layout, split, func(e series.Entry) error {
			inClass, inRun := classes.keeps(e.Label), keys.keeps(e.Key)
			group := [3]string{splits.group(split), "", keys.group(e.Key)}
			if hasClasses {
				group[1] = e.Label
			}
			if round := rounds[group]; inSplit && inClass && inRun && round < options.Count {
				if rounds[group]++; len(chosen) < options.Count || round < chosen[len(chosen)-1].round {
					chosen = append(chosen, &choice{shard: o.Splits[split].Shards[e.Shard], position: e.Position, label: e.Caption(split), round: round})
					slices.SortStableFunc(chosen, func(a, b *choice) int { return a.round - b.round })
					chosen = chosen[:min(len(chosen), options.Count)]
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	if err := cmp.Or(splits.check(), classes.check(), keys.check()); err != nil {
		return nil, err
	}
	if len(chosen) == 0 {
		return nil, errors.New("no clip has the chosen split, class and key together")
	}
	return chosen, nil
}

// filter keeps the values that a flag names, and learns which others there are.
type filter struct {
	flag   string
	wanted []string
	seen   map[string]bool
}

func newFilter(flag string, wanted []string) filter { return filter{flag, wanted, map[string]bool{}} }

func (f filter) keeps(value string) bool {
	if len(f.wanted) > 0 && !f.seen[value] {
		f.seen[strings.Clone(value)] = true
	}
	return len(f.wanted) == 0 || slices.Contains(f.wanted, value)
}

// group tells values apart only if the flag names some.
func (f filter) group(value string) string {
	if len(f.wanted) == 0 {
		return ""
	}
	return value
}

func (f filter) check() error {
	for _, value := range f.wanted {
		if f.seen[value] {
			continue
		}
		present := slices.Sorted(maps.Keys(f.seen))
		for i, text := range present {
			if text == "" || strings.ContainsAny(text, ", \t\n") {
				present[i] = strconv.Quote(text)
			}
		}
		return fmt.Errorf("%s: the output has no %q; it has %s", f.flag, value, prose.List(present, 25))
	}
	return nil
}
