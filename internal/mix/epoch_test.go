package mix

import (
	"bytes"
	"io"
	"math/big"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"fmriprep-go/internal/job"
)

// ramp is a source whose weights and lengths rise and fall with the item's number.
func ramp(offset, size, quota int, replacement bool) *source {
	r := rows{count: size}
	for i := range size {
		r.weights, r.lengths = append(r.weights, float64(i%7)/3), append(r.lengths, float64(i*37%101))
	}
	return &source{Offset: offset, Size: size, Quota: quota, Replacement: replacement, items: r.items()}
}

func withoutLengths(s *source) *source {
	s.items.lengths = nil
	return s
}

// A change of these sums changes the plans that users have trained on.
func TestGoldenPlans(t *testing.T) {
	even := func(offset int, replacement bool) *source {
		return &source{Offset: offset, Quota: 600, Replacement: replacement, items: population{size: 1000}}
	}
	for byDataset, want := range map[bool]string{false: "d60e8c3df3e8dbcd", true: "a9a33b0a5b418f00"} {
		sources := []*source{ramp(0, 50_000, 24_000, false), ramp(50_000, 900, 4800, true), even(50_900, false), even(51_900, true)}
		if !byDataset {
			withoutLengths(sources[0])
			withoutLengths(sources[1])
		}
		p := planner{options: &Options{EpochSize: 30_000, Ranks: 4, BatchSize: 3, Seed: 7, BatchByDataset: byDataset}, sources: sources}
		p.plan(2) // what the buffers held before must not matter
		var file bytes.Buffer
		if err := p.write(&file, 5); err != nil {
			t.Fatal(err)
		}
		if got := job.Hash(file.Bytes()); got != want {
			t.Errorf("by dataset %t: got %s, want %s", byDataset, got, want)
		}
	}
}

func TestRanksStayInStep(t *testing.T) {
	const ranks, batch, steps = 4, 3, 50
	sources := []*source{ramp(0, 2020, 360, false), ramp(2020, 101, 240, true)}
	p := planner{options: &Options{EpochSize: ranks * batch * steps, Ranks: ranks, BatchSize: batch, BatchByDataset: true}, sources: sources}
	plan := p.plan(0)
	var order []int
	var spread [2]float64
	for step := range steps {
		which := min(int(plan[step*batch])/2020, 1)
		s := sources[which]
		var lengths []float64
		for rank := range ranks {
			for _, index := range plan[(rank*steps+step)*batch:][:batch] {
				item := int(index) - s.Offset
				if item < 0 || item >= s.Size {
					t.Fatalf("step %d mixes sources", step)
				}
				lengths = append(lengths, s.items.lengths[item])
			}
		}
		order = append(order, which)
		spread[which] += slices.Max(lengths) - slices.Min(lengths)
	}
	if max(spread[0], spread[1]) > 100 {
		t.Errorf("the steps' ranges of length overlap: they sum to %v of 100", spread)
	}
	if slices.IsSorted(order) {
		t.Error("the steps are not shuffled")
	}
	if slices.Sort(order); slices.Index(order, 1) != 30 {
		t.Errorf("the first source has %d steps, want 30", slices.Index(order, 1))
	}
}

func fractionsOf(t *testing.T, texts ...string) (fractions []*big.Rat) {
	t.Helper()
	for _, text := range texts {
		fraction, err := parseFraction(text)
		if err != nil {
			t.Fatal(err)
		}
		fractions = append(fractions, fraction)
	}
	return fractions
}

func TestApportion(t *testing.T) {
	for _, c := range []struct {
		fractions []string
		want      []int
	}{
		{[]string{"0.29", ".71"}, []int{29, 71}},
		{[]string{"1/3", "1/3", "1/3"}, []int{34, 33, 33}},
		{[]string{"0.3333333", "0", "0.6666666"}, []int{33, 0, 67}},
		{[]string{"0.104", "0.107", "7.89e-1"}, []int{10, 11, 79}},
	} {
		if got, err := apportion(fractionsOf(t, c.fractions...), 100); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%v: got %v, %v, want %v", c.fractions, got, err, c.want)
		}
	}
	for _, text := range []string{"", "-0.5", "0,5", "1/0", "1/010", "0x1", "1e999999", "nan", "50%"} {
		if _, err := parseFraction(text); err == nil {
			t.Errorf("%q passes as a fraction", text)
		}
	}
}

func TestQuotasSumToTheTotalAndRoundTheirShare(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		parts := append(rapid.SliceOfN(rapid.IntRange(0, 1000), 0, 8).Draw(t, "parts"), 1)
		total, whole := rapid.IntRange(1, maxEpochSize).Draw(t, "total"), 0
		for _, part := range parts {
			whole += part
		}
		var fractions []*big.Rat
		for _, part := range parts {
			fractions = append(fractions, big.NewRat(int64(part), int64(whole)))
		}
		shares, err := apportion(fractions, total)
		left := total
		for i, share := range shares {
			if left -= share; share < parts[i]*total/whole || share > (parts[i]*total+whole-1)/whole {
				t.Fatalf("share %d is %d", i, share)
			}
		}
		if err != nil || left != 0 {
			t.Fatalf("%d are left, %v", left, err)
		}
	})
}

func TestGroupsAndClasses(t *testing.T) {
	groups := []uint32{0, 1, 0, 2, 0, 3}
	items := rows{count: 6, groups: groups, weights: []float64{1, 8, 2, 0, 3, 4}, lengths: []float64{10, 5, 20, 6, 60, 7}}.items()
	if items.size != 4 || items.drawable != 3 || !slices.Equal(items.weights, []float64{0.25, 1, 0, 0.5}) ||
		!slices.Equal(items.lengths, []float64{30, 5, 6, 7}) {
		t.Errorf("grouped: %+v", items)
	}
	classes := []uint32{0, 1, 0, 1, 0, 0}
	if got := (rows{count: 6, classes: classes}).items().weights; !slices.Equal(got, []float64{0.5, 1, 0.5, 1, 0.5, 0.5}) {
		t.Errorf("balanced: %v", got)
	}
	if got := (rows{count: 6, classes: classes, groups: groups}).items().weights; !slices.Equal(got, []float64{1, 1, 1, 1}) {
		t.Errorf("balanced, with two groups in each class: %v", got)
	}
}

func BenchmarkHalfOfTenMillion(b *testing.B) {
	const size = 10_000_000
	for name, replacement := range map[string]bool{"without replacement": false, "with replacement": true} {
		b.Run(name, func(b *testing.B) {
			p := planner{options: &Options{EpochSize: size / 2, Ranks: 8}, sources: []*source{withoutLengths(ramp(0, size, size/2, replacement))}}
			for epoch := 0; b.Loop(); epoch++ {
				if err := p.write(io.Discard, epoch); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
