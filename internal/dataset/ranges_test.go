package dataset

import (
	"slices"
	"testing"
)

func TestParseRanges(t *testing.T) {
	if got := must(ParseRanges("15, 02-4,3")); !slices.Equal(got, []int{2, 3, 4, 15}) || FormatRanges(got) != "2-4,15" {
		t.Errorf("got %v", got)
	}
	for _, text := range []string{"", "1,", "-1", "3-2", "1-2-3", "a", "0-1000000", "0-999999,5"} {
		if _, err := ParseRanges(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func FuzzParseRanges(f *testing.F) {
	f.Add("0-9,15, 3")
	f.Fuzz(func(t *testing.T, text string) {
		if numbers, err := ParseRanges(text); err == nil && !slices.Equal(must(ParseRanges(FormatRanges(numbers))), numbers) {
			t.Errorf("%q does not survive formatting", text)
		}
	})
}
