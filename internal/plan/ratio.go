package plan

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"fmriprep-go/clips"
	"fmriprep-go/internal/dataset"
)

// ParseRatio reads shares such as train=0.8, which must sum to 1.
func ParseRatio(specs []string) (map[string]float64, error) {
	shares, total := map[string]float64{}, 0.0
	for _, spec := range specs {
		name, text, _ := strings.Cut(spec, "=")
		name = strings.TrimSpace(name)
		share, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if err != nil || !(share > 0 && share <= 1) {
			return nil, fmt.Errorf("--split-ratio %s: write NAME=SHARE, with a share above 0 and up to 1, such as train=0.8", spec)
		}
		if err := dataset.CheckSplitName(name); err != nil {
			return nil, fmt.Errorf("--split-ratio: %w", err)
		}
		if shares[name] > 0 {
			return nil, fmt.Errorf("--split-ratio names %s twice", name)
		}
		shares[name], total = share, total+share
	}
	if len(specs) > 0 && math.Abs(total-1) > 1e-6 {
		return nil, fmt.Errorf("--split-ratio: the shares sum to %.6g, not 1", total)
	}
	return shares, nil
}

// divide shuffles the groups and gives each in turn to the split that is
// furthest below its share of members. No split stays empty.
func divide(groups [][]string, shares []float64, seed int64) (map[string]int, error) {
	if len(groups) < len(shares) {
		return nil, fmt.Errorf("--split-ratio names %d splits, and there are only %d subjects or groups to fill them", len(shares), len(groups))
	}
	clips.NewRand(seed, "split", "").Shuffle(groups)
	total := len(slices.Concat(groups...))
	sizes, empty, splitOf := make([]int, len(shares)), len(shares), make(map[string]int, total)
	for done, group := range groups {
		best, bestNeed := 0, math.Inf(-1)
		for split, share := range shares {
			need := float64(share*float64(total)) - float64(sizes[split])
			if need > bestNeed && (sizes[split] == 0 || len(groups)-done > empty) {
				best, bestNeed = split, need
			}
		}
		if sizes[best] == 0 {
			empty--
		}
		sizes[best] += len(group)
		for _, member := range group {
			splitOf[member] = best
		}
	}
	return splitOf, nil
}
