package convert

import (
	"flag"
	"testing"
)

// TestMain keeps the random cases few and fixed. For more: -rapid.checks=1000 -rapid.seed=0.
func TestMain(m *testing.M) {
	must(0, flag.Set("rapid.checks", "40"))
	must(0, flag.Set("rapid.seed", "1"))
	m.Run()
}
