package dataset

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// maxRange is the most numbers that a list of ranges may hold.
const maxRange = 1_000_000

var errTooManyNumbers = fmt.Errorf("past the limit of %d numbers", maxRange)

// ParseRanges reads a list such as 0-9,15 into sorted, distinct numbers.
func ParseRanges(text string) ([]int, error) {
	var numbers []int
	for item := range strings.SplitSeq(text, ",") {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, err1 := strconv.ParseUint(strings.TrimSpace(from), 10, 62)
		last, err2 := strconv.ParseUint(strings.TrimSpace(to), 10, 62)
		if err1 != nil || err2 != nil || last < first {
			return nil, fmt.Errorf("%q is neither a number nor a range such as 0-9", item)
		}
		if last-first >= uint64(maxRange-len(numbers)) {
			return nil, fmt.Errorf("%q takes the list %w", item, errTooManyNumbers)
		}
		for number := first; number <= last; number++ {
			numbers = append(numbers, int(number))
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers), nil
}

// FormatRanges is the inverse of ParseRanges.
func FormatRanges(numbers []int) string {
	var items []string
	for first := 0; first < len(numbers); {
		last := first
		for last+1 < len(numbers) && numbers[last+1] == numbers[last]+1 {
			last++
		}
		item := strconv.Itoa(numbers[first])
		if last > first {
			item += "-" + strconv.Itoa(numbers[last])
		}
		items, first = append(items, item), last+1
	}
	return strings.Join(items, ",")
}
