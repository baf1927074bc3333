package plan

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"fmriprep-go/internal/dataset"
)

func splitBySubject(p *Plan) map[string]string {
	splits := map[string]string{}
	for _, split := range p.Splits {
		for _, subject := range split.Subjects {
			splits[subject] = split.Name
		}
	}
	return splits
}

// familyTable gives the subject n+1 the family families[n], in rows of any order.
func familyTable(t *rapid.T, families []int, spelling string) Tables {
	var rows []string
	for n, family := range families {
		rows = append(rows, fmt.Sprintf("%d,"+spelling+"\n", n+1, family))
	}
	return Tables{Groups: must(ParseGroups(file("Subject,Family_ID\n" + strings.Join(rapid.Permutation(rows).Draw(t, "rows"), ""))))}
}

func TestRatioSplits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		families := append(rapid.SliceOfN(rapid.IntRange(0, 30), 0, 60).Draw(t, "families"), 0, 1, 2)
		ratio := rapid.SampledFrom([][]string{{"train=0.8", "val=0.1", "test=0.1"}, {"a=0.5", "b=0.5"}, {"a=0.998", "b=0.001", "c=0.001"}}).Draw(t, "ratio")
		runs, o := subjects(len(families)), Options{SplitRatio: ratio, SplitSeed: rapid.Int64().Draw(t, "seed")}
		splits := splitBySubject(must(deal(o, familyTable(t, families, "f%d"), runs)))
		for n, family := range families {
			if own, first := splits[fmt.Sprint(n+1)], splits[fmt.Sprint(slices.Index(families, family)+1)]; own != first || own == "" {
				t.Fatalf("the family %d is in %q and %q", family, own, first)
			}
		}
		sizes, largest := tallyOf(slices.Collect(maps.Values(splits))), slices.Max(slices.Collect(maps.Values(tallyOf(families))))
		for name, share := range must(ParseRatio(ratio)) {
			if sizes[name] == 0 || math.Abs(float64(sizes[name])-share*float64(len(families))) > float64(2*largest) {
				t.Fatalf("%v gives %v, with families of up to %d", ratio, sizes, largest)
			}
		}

		o.Seed, o.Frames, o.SplitRatio = 99, 2, rapid.Permutation(ratio).Draw(t, "order")
		fewer := rapid.Permutation(runs).Draw(t, "runs")[:1+len(runs)/2]
		for subject, split := range splitBySubject(must(deal(o, familyTable(t, families, "%d99"), fewer))) {
			if split != splits[subject] {
				t.Fatalf("another job moves the subject %s from %s to %s", subject, splits[subject], split)
			}
		}
	})
}

func TestRatioOfUnrelatedSubjects(t *testing.T) {
	o := Options{SplitRatio: []string{"train=0.8", "test=0.2"}}
	held := must(deal(o, Tables{}, subjects(20))).Splits[0].Subjects
	if got := fmt.Sprint(held); got != "[1 10 19 9]" {
		t.Errorf("test has %s", got)
	}
	o.Where = []string{"sub!=" + held[0]}
	if got := must(deal(o, Tables{}, subjects(20))).Splits[0].Subjects; !slices.Equal(got, held[1:]) {
		t.Errorf("with --where, test has %v", got)
	}
	o.Where, o.SplitSeed = nil, 1
	if got := must(deal(o, Tables{}, subjects(20))).Splits[0].Subjects; slices.Equal(got, held) {
		t.Error("--split-seed changes nothing")
	}
	wantError(t, refusal(o, Tables{}, subjects(1)), "names 2 splits, and there are only 1")
}

func TestListsAndRanges(t *testing.T) {
	p := must(deal(Options{}, Tables{Lists: []dataset.List{
		{Split: "a", Values: []string{"subj01", "77"}}, {Split: "b", Implied: []string{"0-2", "0", "2"}}, {Split: "c", Rest: true}, {Split: "d"},
	}}, subjects(4)))
	if got := fmt.Sprint(splitBySubject(p)); got != "map[1:a 2:b 3:c 4:c]" || len(p.Splits[3].Shards) != 0 {
		t.Errorf("got %s", got)
	}
	if a, b := p.Tally.Splits["a"].ListedWithoutData, p.Tally.Splits["b"].ListedWithoutData; !slices.Equal(a, []string{"77"}) || len(b) > 0 {
		t.Errorf("listed without data: %v and %v", a, b)
	}
	if p = must(deal(Options{}, Tables{Lists: modelLists}, subjects(5))); p.Tally.RunsInNoSplit != 3 || p.Tally.Dropped[inNoSplit] != 12 {
		t.Errorf("got %+v", p.Tally)
	}
}

func TestLeakingSplitsAreRefused(t *testing.T) {
	groups := must(ParseGroups(file(`{"secret": [1, "2"], "other": [3]}`)))
	one := dataset.List{Split: "a", Values: []string{"1"}}
	for words, tables := range map[string]Tables{
		"sub 01 is in two splits":             {Lists: []dataset.List{one, {Split: "b", Values: []string{"01"}}}},
		"sub 1 is in two splits":              {Lists: []dataset.List{one, {Split: "b", Implied: []string{"1"}}}},
		"both a and b take the rest":          {Lists: []dataset.List{{Split: "a", Rest: true}, {Split: "b", Rest: true}}},
		"differ only in letter case":          {Lists: []dataset.List{one, {Split: "A"}}},
		"lst is neither a file nor a value":   {Lists: []dataset.List{{Split: "a", Values: []string{"lst"}, Typed: true}}},
		"the subject 1 is in a, and 2 in b":   {Lists: []dataset.List{one, {Split: "b", Rest: true}}, Groups: groups},
		"gives no family for the subjects 3":  {Groups: must(ParseGroups(file("sub,family\n1,secret\n2,secret\n3,\n")))},
		"gives no family for the subjects 2,": {Groups: must(ParseGroups(file("who,family\n1,secret\n")))},
	} {
		err := refusal(Options{}, tables, subjects(3))
		if wantError(t, err, words); strings.Contains(fmt.Sprint(err), "secret") {
			t.Errorf("%v shows a family", err)
		}
	}
	wantError(t, refusal(Options{PurgeOverlap: true}, Tables{}, subjects(3)), "needs a split named train")
}
