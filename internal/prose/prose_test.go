package prose

import "testing"

func TestListCountsWhatItLeavesOut(t *testing.T) {
	for most, want := range map[int]string{1: "a and 2 more", 2: "a, b and 1 more", 3: "a, b, c", 9: "a, b, c"} {
		if got := List([]string{"a", "b", "c"}, most); got != want {
			t.Errorf("at most %d: got %q, want %q", most, got, want)
		}
	}
}
