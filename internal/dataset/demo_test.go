package dataset

import (
	"fmt"
	"io/fs"
	"os"
	"testing"

	"github.com/zeebo/xxh3"

	"fmriprep-go/internal/job"
)

// fingerprint covers the names, times and contents of a folder's files.
func fingerprint(folder string) string {
	hash, tree := xxh3.New(), os.DirFS(folder)
	must(0, fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			_, err = fmt.Fprintln(hash, path, must(entry.Info()).ModTime().UnixNano(), job.Hash(must(fs.ReadFile(tree, path))))
		}
		return err
	}))
	return job.FormatHash(hash.Sum64())
}

func TestDemosAreSoundAndAlwaysTheSame(t *testing.T) {
	for dataset, want := range map[string]string{
		HCP:     "30 runs, v1, TR 0.72, 5 events",
		NSD:     "12 runs, v1, TR 1, 25 events",
		UKBB:    "8 runs, v2, TR 1, 0 events",
		Generic: "30 runs, v1, TR 0.72, 5 events",
		TCIR:    "",
	} {
		s := scannerOf(t, Source{Dataset: dataset, Demo: true})
		s.Events = IfPresent
		runs, faults, err := gather(t, s)
		if err != nil || len(faults) > 0 || len(s.Root.Gaps) > 0 {
			t.Fatalf("%s: %v, %v, gaps %v", dataset, err, faults, s.Root.Gaps)
		}
		if got := fmt.Sprintf("%d runs, %s, TR %v, %d events", len(runs), runs[0].Layout, runs[0].TR, len(runs[0].Events)); got != want && dataset != TCIR {
			t.Errorf("%s: got %s, want %s", dataset, got, want)
		}
		again := t.TempDir()
		must(0, WriteDemo(dataset, again))
		if fingerprint(again) != fingerprint(s.Root.Location) {
			t.Errorf("%s: the demo differs from one time to the next", dataset)
		}
		s.Root.Close()
		if _, err := os.Stat(s.Root.Location); err == nil {
			t.Errorf("%s: Close left the demo behind", dataset)
		}
	}
}

func BenchmarkWriteDemo(b *testing.B) {
	for _, dataset := range Names {
		b.Run(dataset, func(b *testing.B) {
			for folder := b.TempDir(); b.Loop(); {
				must(0, WriteDemo(dataset, folder))
			}
		})
	}
}
