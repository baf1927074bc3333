package dataset

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"fmriprep-go/internal/fetch"
	"fmriprep-go/internal/job"
)

// KeyPlaceholder stands, in an input pattern, for each of the Keys in turn.
const KeyPlaceholder = "{key}"

func (r *Root) findTars(ctx context.Context, source Source, progress job.Progress) (err error) {
	switch {
	case len(source.Inputs) > 0:
		err = r.addPatterns(ctx, source.Inputs)
		r.warnOfForeign(progress)
	case r.listed:
		err = r.addListed(progress)
	case len(source.Shards) > 0 && len(r.Keys) == 0:
		err = r.addPublished(ctx, source.Shards)
	default:
		err = fmt.Errorf("%s cannot be listed: name its tars with --shards or --input", fetch.Display(r.Location))
	}
	if err != nil {
		return err
	}
	if source.Shards != nil {
		return r.keepShards(source.Shards)
	}
	if len(source.Inputs) == 0 {
		r.findGaps()
	}
	return nil
}

// warnOfForeign catches the wrong --dataset, whose delay and TR would apply unseen.
func (r *Root) warnOfForeign(progress job.Progress) {
	for _, input := range r.Inputs {
		name := fetch.Base(input.Parts[0].Location)
		if other := foreign(r.Dataset, name); other != "" && !fetch.IsPipe(input.Parts[0].Location) {
			progress.Warn(fmt.Sprintf("%s is named like the %s dataset, but is read as %s: check --dataset", name, other, r.Dataset))
			return
		}
	}
}

// add appends the input that has one location for each tree.
func (r *Root) add(locations ...string) {
	input := Input{Number: -1}
	for _, location := range locations {
		input.Parts = append(input.Parts, Part{Location: location})
		if location != "" && input.Number < 0 {
			input.Number = tarNumber(fetch.Base(location))
		}
	}
	r.Inputs = append(r.Inputs, input)
}

// addInTrees appends the input at this path within the root, or within each of its trees.
func (r *Root) addInTrees(relative string) {
	if len(r.Keys) == 0 {
		r.add(fetch.Join(r.Location, relative))
		return
	}
	locations := make([]string, len(r.Keys))
	for i, key := range r.Keys {
		file := path.Join(key, relative)
		if _, found := slices.BinarySearch(r.files, file); found || !r.listed {
			locations[i] = fetch.Join(r.Location, file)
		}
	}
	if slices.Max(locations) == "" { // in no tree: its Stat will say so by name
		locations[0] = fetch.Join(r.Location, path.Join(r.Keys[0], relative))
	}
	r.add(locations...)
}

func (r *Root) addPatterns(ctx context.Context, patterns []string) error {
	base := r.Location
	if len(r.Keys) > 0 {
		base = fetch.Join(r.Location, r.Keys[0])
	}
	seen := map[string]bool{}
	for _, pattern := range patterns {
		if len(r.Keys) > 0 && strings.Contains(pattern, KeyPlaceholder) {
			if err := r.addPlaceholder(ctx, pattern); err != nil {
				return err
			}
			continue
		}
		locations, err := fetch.Expand(ctx, base, pattern)
		if err != nil {
			return fmt.Errorf("--input: %w", err)
		}
		for _, location := range locations {
			switch relative := fetch.Rel(base, location); {
			case seen[location]:
			case len(r.Keys) == 0:
				r.add(location)
			case relative == fetch.Label(location):
				return fmt.Errorf("--input %s: with --keys, give a path within each tree, or put %s where the trees' names go", fetch.Display(pattern), KeyPlaceholder)
			default:
				r.addInTrees(relative)
			}
			seen[location] = true
		}
	}
	return nil
}

func (r *Root) addPlaceholder(ctx context.Context, pattern string) error {
	trees := make([][]string, len(r.Keys))
	for i, key := range r.Keys {
		var err error
		if trees[i], err = fetch.Expand(ctx, r.Location, strings.ReplaceAll(pattern, KeyPlaceholder, key)); err != nil {
			return fmt.Errorf("--input: %w", err)
		}
		sameFile := func(a, b string) bool { return fetch.Base(a) == fetch.Base(b) || !strings.ContainsAny(pattern, "*?[") }
		if !slices.EqualFunc(trees[0], trees[i], sameFile) {
			return fmt.Errorf("--input %s matches other files in %s than in %s", fetch.Display(pattern), key, r.Keys[0])
		}
	}
	for file := range trees[0] {
		locations := make([]string, len(trees))
		for i := range trees {
			locations[i] = trees[i][file]
		}
		r.add(locations...)
	}
	return nil
}

func (r *Root) addListed(progress job.Progress) error {
	tars, err := r.listedTars()
	if err != nil {
		return err
	}
	own := slices.DeleteFunc(slices.Clone(tars), func(file string) bool { return !belongsTo(r.Dataset, file) })
	if len(own) == 0 { // renamed tars will do, but not another dataset's
		for _, file := range tars {
			if other := foreign(r.Dataset, file); other != "" {
				return fmt.Errorf("%s holds the %s dataset, not %s", fetch.Display(r.Location), other, r.Dataset)
			}
		}
		own = slices.Clone(tars)
	}
	if len(own) == 0 {
		return fmt.Errorf("%s holds no tars", fetch.Display(r.Location))
	}
	if others := slices.DeleteFunc(tars, func(file string) bool { _, found := slices.BinarySearch(own, file); return found }); len(others) > 0 {
		progress.Warn(fmt.Sprintf("left out %d tars that are not named like %s's, such as %s; --input takes any", len(others), r.Dataset, others[0]))
	}
	for _, file := range own {
		r.addInTrees(file)
	}
	return nil
}

// listedTars returns the sorted paths of the tars within the root, or within any of its trees.
func (r *Root) listedTars() ([]string, error) {
	prefixes := []string{""}
	if len(r.Keys) > 0 {
		prefixes = nil
		for _, key := range r.Keys {
			prefixes = append(prefixes, path.Clean(key)+"/")
		}
	}
	tars := map[string]bool{}
	for _, prefix := range prefixes {
		found := false
		for _, file := range r.files {
			inInner := func(other string) bool { return len(other) > len(prefix) && strings.HasPrefix(file, other) }
			if relative, within := strings.CutPrefix(file, prefix); within && belongsTo(Generic, file) && !slices.ContainsFunc(prefixes, inInner) {
				tars[relative], found = true, true
			}
		}
		if !found && prefix != "" {
			return nil, fmt.Errorf("--keys: %s holds no tars in %s", fetch.Display(r.Location), prefix)
		}
	}
	return slices.Sorted(maps.Keys(tars)), nil
}

func (r *Root) addPublished(ctx context.Context, shards []int) error {
	var tried []string
	for _, format := range publishedNames[r.Dataset] {
		tried = append(tried, fmt.Sprintf(format, shards[0]))
		if location, err := r.Find(ctx, tried[len(tried)-1]); err != nil {
			return err
		} else if location != "" {
			for _, number := range shards {
				r.addInTrees(fmt.Sprintf(format, number))
			}
			return nil
		}
	}
	if tried == nil {
		return errors.New("--shards needs a root that can be listed: name the tars with --input")
	}
	return fmt.Errorf("%s has no %s, or denies access to it: check the URL and any token, or name the tars with --input",
		fetch.Display(r.Location), strings.Join(tried, " or "))
}

// keepShards takes sorted numbers.
func (r *Root) keepShards(shards []int) error {
	found := map[int]bool{}
	r.Inputs = slices.DeleteFunc(r.Inputs, func(input Input) bool {
		_, wanted := slices.BinarySearch(shards, input.Number)
		found[input.Number] = true
		return !wanted
	})
	if missing := slices.DeleteFunc(slices.Clone(shards), func(number int) bool { return found[number] }); len(missing) > 0 {
		return fmt.Errorf("--shards: no tar has the number %s", FormatRanges(missing))
	}
	return nil
}

func (r *Root) findGaps() {
	var numbers []int
	for _, input := range r.Inputs {
		if input.Number < 0 {
			return
		}
		numbers = append(numbers, input.Number)
	}
	slices.Sort(numbers)
	next := 0 // the published sets start there
	if r.Dataset == Generic {
		next = numbers[0]
	}
	if numbers[len(numbers)-1]-next > maxRange {
		return // dates or ids, not a numbering
	}
	for _, number := range numbers {
		for ; next < number; next++ {
			r.Gaps = append(r.Gaps, next)
		}
		next = number + 1
	}
}
