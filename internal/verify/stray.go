package verify

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"fmriprep-go/internal/job"
)

// shardPatterns are the globs by which users find the files of an output.
var shardPatterns = []string{"*.tar", "*.arrow", "*.tfrecord*", "epoch-*.npy"}

// shardPattern returns the glob that would pick up a file, or "".
func shardPattern(file string) string {
	for _, pattern := range shardPatterns {
		if matched, _ := path.Match(pattern, path.Base(file)); matched {
			return pattern
		}
	}
	return ""
}

// strayFinder knows which files belong in an output.
type strayFinder struct {
	out    string
	listed map[string]bool
	// patterns holds, for each folder with shards, the globs that find them.
	patterns map[string][]string
	// inputs holds the sizes of the job's inputs, by file name.
	inputs map[string][]int64
}

// findStrays adds the files that look like shards and are not the output's.
func (r *Report) findStrays(ctx context.Context, out string, m job.Manifest) error {
	f := strayFinder{out: out, listed: map[string]bool{}, patterns: map[string][]string{}, inputs: map[string][]int64{}}
	for _, file := range m.Files {
		f.listed[file.Path] = true
		if folder, pattern := path.Dir(file.Path), shardPattern(file.Path); pattern != "" && !slices.Contains(f.patterns[folder], pattern) {
			f.patterns[folder] = append(f.patterns[folder], pattern)
		}
	}
	for _, input := range m.Inputs {
		name := path.Base(input.Name)
		f.inputs[name] = append(f.inputs[name], input.Size)
	}
	if len(f.patterns) == 0 { // nobody looks for shards in an output without any
		return nil
	}
	r.walk(ctx, &f, ".")
	return ctx.Err()
}

func (r *Report) walk(ctx context.Context, f *strayFinder, folder string) {
	entries, err := os.ReadDir(filepath.Join(f.out, folder))
	if err != nil {
		r.Warnings = append(r.Warnings, "not searched for stray shards: "+err.Error())
	}
	shared := slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return f.isInput(path.Join(folder, entry.Name())) })
	for _, entry := range entries {
		file, pattern := path.Join(folder, entry.Name()), shardPattern(entry.Name())
		switch {
		case ctx.Err() != nil || strings.HasPrefix(entry.Name(), ".") || f.listed[file]:
		case entry.IsDir() || f.patterns[file] != nil:
			if f.patterns[file] != nil || job.CommandOf(filepath.Join(f.out, file)) == "" {
				r.walk(ctx, f, file)
			}
		// A folder of inputs is the user's: there, only the globs of the output's own files count.
		case pattern != "" && (!shared || slices.Contains(f.patterns[folder], pattern)):
			r.add(problemf(file, "it is a stray file: the manifest does not list it, and a glob of %s would pick it up", pattern))
		}
	}
}

func (f *strayFinder) isInput(file string) bool {
	sizes := f.inputs[path.Base(file)]
	if sizes == nil || f.listed[file] {
		return false
	}
	info, err := os.Stat(filepath.Join(f.out, file))
	return err == nil && slices.Contains(sizes, info.Size())
}
