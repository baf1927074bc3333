package convert

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/job"
	"fmriprep-go/internal/plan"
)

// Subjects scans the inputs and returns the sorted subjects of each split.
func (j *Job) Subjects(ctx context.Context) (map[string][]string, error) {
	if err := j.scanInMemory(ctx, job.Share{}.Units(len(j.catalogs)), ""); err != nil {
		return nil, err
	}
	if err := j.gather(); err != nil {
		return nil, err
	}
	for _, fault := range j.skipped {
		j.warn("skipped " + fault.Error())
	}
	selector, kept, err := j.selector.Survey(j.runs, j.warn)
	if err != nil {
		return nil, err
	}
	splitter, subjects := selector.Splitter(), map[string][]string{}
	unlisted := 0
	for _, it := range kept {
		if split := splitter.Of(it); split == plan.NoSplit {
			unlisted++
		} else {
			subjects[splitter.Names[split]] = append(subjects[splitter.Names[split]], it.Run.Subject())
		}
	}
	if unlisted > 0 {
		j.warn(fmt.Sprintf("runs in no split's list: %d", unlisted))
	}
	for _, name := range splitter.Names {
		slices.Sort(subjects[name])
		if subjects[name] = slices.Compact(subjects[name]); len(subjects[name]) == 0 {
			j.warn(fmt.Sprintf("the split %s is empty", name))
		}
	}
	return subjects, nil
}

// WriteSubjects writes the subjects_NAME.txt of each split into a folder. It
// replaces a list with other subjects only if told to.
func WriteSubjects(out string, subjects map[string][]string, overwrite bool) error {
	if command := job.CommandOf(out); command != "" {
		return fmt.Errorf("%s is an output of %s: choose another --out", out, command)
	}
	files := map[string][]byte{}
	for name, listed := range subjects {
		files[dataset.SubjectList(name)] = lines(listed)
	}
	if err := os.MkdirAll(out, 0o777); err != nil {
		return err
	}
	present, _ := fs.Glob(os.DirFS(out), dataset.SubjectList("*")) // the pattern is valid
	for _, name := range present {
		earlier, err := os.ReadFile(filepath.Join(out, name))
		switch data, ours := files[name]; {
		case err != nil:
			return err
		case !ours:
			return fmt.Errorf("%s belongs to another division of the subjects: remove it, or choose another --out", filepath.Join(out, name))
		case !overwrite && !bytes.Equal(earlier, data):
			return fmt.Errorf("%s lists other subjects: choose another --out, or pass --overwrite to replace it", filepath.Join(out, name))
		}
	}
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(files)) {
		errs = append(errs, renameio.WriteFile(filepath.Join(out, name), files[name], 0o666, renameio.WithTempDir(out)))
	}
	return errors.Join(errs...)
}
