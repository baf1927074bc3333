package kernel

import (
	"os"
	"regexp"
	"testing"
)

// When avo runs short of registers it takes those of AVX-512, which would pass the other tests on a CPU that has it.
func TestAssemblyNeedsNoAVX512(t *testing.T) {
	source, err := os.ReadFile("avx2_amd64.s")
	if err != nil {
		t.Fatal(err)
	}
	if found := regexp.MustCompile(`\b([XY](1[6-9]|[23]\d)|Z\d+|AVX512\w*|FMA3)\b`).Find(source); found != nil {
		t.Errorf("the assembly uses %s", found)
	}
}
