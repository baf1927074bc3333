package join_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"fmriprep-go/internal/join"
)

func BenchmarkJoin(b *testing.B) {
	for _, size := range []struct {
		name                 string
		tars, samples, bytes int
	}{{"large", 8, 4, 2 << 20}, {"tiny", 10, 5000, 300}, {"tiny-in-one-tar", 1, 50_000, 300}} {
		b.Run(size.name, func(b *testing.B) {
			root, out := b.TempDir(), filepath.Join(b.TempDir(), "out")
			var members []string
			for i := range size.samples {
				members = append(members, fmt.Sprintf("%09d.bin=%s", i, strings.Repeat("x", size.bytes)))
			}
			data := pack(b, members...)
			for i := range size.tars {
				put(b, fmt.Sprintf("%s/a/%d.tar", root, i), data)
				put(b, fmt.Sprintf("%s/b/%d.tar", root, i), data)
			}
			b.SetBytes(int64(2 * size.tars * len(data)))
			for b.Loop() {
				_, err := run(b, runnerOf(out), optionsOf(root, "a,b", join.Fail))
				must(b, err)
				b.StopTimer()
				must(b, os.RemoveAll(out))
				b.StartTimer()
			}
		})
	}
}
