package manifest

import (
	"cmp"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"fmriprep-go/internal/job"
)

// ErrNoOutput is in Read's error for a path that no job has written to.
var ErrNoOutput = errors.New("not an output of fmriprep-go")

// Read returns the manifest of the output in the folder out.
func Read(out string) (*Manifest, error) {
	common, text, err := job.ReadManifest(out)
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		return nil, whyAbsent(out)
	case err != nil:
		return nil, err
	case common.Command != Clips && common.Command != Convert:
		return nil, fmt.Errorf("%s is an output of %s, not of clips or convert", out, common.Command)
	}
	m, err := Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", filepath.Join(out, job.ManifestName), err)
	}
	return m, nil
}

// whyAbsent explains a path that has no manifest.
func whyAbsent(out string) error {
	info, err := os.Stat(out)
	switch parent := filepath.Join(out, ".."); {
	case err != nil:
		return fmt.Errorf("there is no folder %s", out)
	case job.CommandOf(out) != "":
		return fmt.Errorf("%s is unfinished; fmriprep-go status shows the command that continues it", out)
	case job.CommandOf(parent) == Clips:
		return fmt.Errorf("%s is only a part of an output: name %s instead", out, parent)
	case !info.IsDir():
		return fmt.Errorf("%s is a file: name a folder", out)
	}
	return fmt.Errorf("%s has no %s, so it is %w", out, job.ManifestName, ErrNoOutput)
}

// Parse decodes a manifest, and refuses one that its readers could not trust.
func Parse(text []byte) (*Manifest, error) {
	m := new(Manifest)
	if err := json.Unmarshal(text, m); err != nil {
		return nil, err
	}
	if err := cmp.Or(m.checkArrays(), m.Target.check(), m.checkTally(), checkInside(m.Mask)); err != nil {
		return nil, err
	}
	return m, nil
}

func (m *Manifest) checkArrays() error {
	if len(m.Arrays) == 0 {
		return errors.New("it lists no arrays")
	}
	for position, name := range m.ArrayNames() {
		array := m.Arrays[name]
		if array.DType.Size() == 0 || !array.fits(m.Command == Convert) {
			return fmt.Errorf("the array %s has the dtype %q and the shape %v", name, array.DType, array.Shape)
		}
		if array.Position != position {
			return errors.New("the arrays' positions do not count up from 0")
		}
	}
	return nil
}

func (t *Target) check() error {
	switch {
	case t == nil:
		return nil
	case t.Type != Class && t.Type != Value:
		return fmt.Errorf("the target's type is %q, not %s or %s", t.Type, Class, Value)
	}
	return checkInside(t.ClassMap)
}

func (t *Tally) checkTally() error {
	for _, name := range t.SplitNames() {
		if err := cmp.Or(checkInside(name), t.Splits[name].check()); err != nil {
			return fmt.Errorf("the split %s: %w", name, err)
		}
	}
	counts := []int{t.RunsInNoSplit}
	for _, overlap := range t.Shared {
		counts = append(counts, overlap.Subjects, overlap.Frames)
	}
	return checkCounts(counts, append(slices.Collect(maps.Values(t.DroppedByClass)), t.Dropped, t.Filtered)...)
}

func (s *Split) check() error {
	if s == nil {
		return errors.New("it is null")
	}
	for _, shard := range s.Shards {
		if shard.Path == "" {
			return errors.New("a shard has no path")
		}
		if err := cmp.Or(checkInside(shard.Path), checkCounts([]int{shard.Clips, int(shard.Bytes)})); err != nil {
			return err
		}
	}
	return checkCounts([]int{s.Clips, s.Runs, s.Subjects}, s.Classes, s.ClipsByTR)
}

func checkCounts(counts []int, named ...map[string]int) error {
	for _, more := range named {
		counts = slices.AppendSeq(counts, maps.Values(more))
	}
	if least := slices.Min(counts); least < 0 {
		return fmt.Errorf("a count is %d", least)
	}
	return nil
}

// checkInside allows "", which names no file.
func checkInside(path string) error {
	if path != "" && !filepath.IsLocal(path) {
		return fmt.Errorf("%q lies outside the output", path)
	}
	return nil
}

// MaxClipBytes is the size limit of one array of a clip.
const MaxClipBytes = 1<<31 - 1<<20

func (a Array) fits(ragged bool) bool {
	size := a.DType.Size()
	for axis, length := range a.Shape {
		if ragged && axis == 0 {
			continue
		}
		if length < 1 || length > MaxClipBytes/size {
			return false
		}
		size *= length
	}
	return true
}
