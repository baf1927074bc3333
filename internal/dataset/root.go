package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fmriprep-go/internal/fetch"
	"fmriprep-go/internal/job"
)

// Source says where a dataset is. Its JSON holds only what the list of inputs does not show.
type Source struct {
	Dataset string `json:"dataset"`
	Root    string `json:"-"`
	// Inputs are patterns that name the tars, in place of all that Root holds.
	Inputs []string `json:"-"`
	// Shards, if not nil, are the numbers of the only tars to take.
	Shards []int `json:"-"`
	// Keys are parallel trees of tars under Root, joined by sample key.
	Keys []string `json:"keys,omitempty"`
	// Demo generates a small dataset in place of Root.
	Demo bool `json:"demo,omitzero"`
}

// Root is a dataset whose files have been found. Close it after use.
type Root struct {
	Dataset string
	// Location is "" if only patterns were given.
	Location string
	Keys     []string
	Inputs   []Input
	// Gaps are the numbers missing from the tars' numbering.
	Gaps []int

	files  []string // relative paths, if listed
	listed bool
	demo   string
	read   []job.Input // the small files that have been read
}

// Input is a unit of the dataset: a tar, the like-named tars of parallel trees,
// or one of TCIR's three parts.
type Input struct {
	// Name is for messages and manifests: relative to the root, and free of secrets.
	Name string
	// Number is the last number in the file's name, or -1.
	Number int
	Parts  []Part
}

// Part is one file of an Input.
type Part struct {
	// Location is "" where a tree lacks the file.
	Location string
	Name     string
	fetch.Info
	Seekable bool
}

// IsStream reports whether the input must be copied to disk before it can be scanned.
func (in Input) IsStream() bool {
	return slices.ContainsFunc(in.Parts, func(p Part) bool { return p.Location != "" && !p.Seekable })
}

// Size returns the bytes of the input as stored, as far as they are known.
func (in Input) Size() (size int64) {
	for _, part := range in.Parts {
		size += max(part.Size, 0)
	}
	return size
}

// String names the input in errors. Unlike Name, it shows a pipe's command.
func (in Input) String() string {
	if part := in.Parts[0]; fetch.IsPipe(part.Location) {
		return fetch.Display(part.Location)
	}
	return in.Name
}

// RootVariables are the environment variables that may hold each dataset's root.
var RootVariables = map[string]string{HCP: "HCP_FLAT_ROOT", NSD: "NSD_FLAT_ROOT"}

var publicURLs = map[string]string{
	HCP:  "https://huggingface.co/datasets/bold-ai/HCP-Flat/resolve/main",
	TCIR: "http://140.112.145.151/~boyochen/TCIR",
}

// Locate finds the dataset's inputs and reads their sizes and times. Files in
// the folder out, the job's own output, are never taken for inputs.
func Locate(ctx context.Context, env job.Env, source Source, out string) (_ *Root, err error) {
	root := &Root{Dataset: source.Dataset, Keys: source.Keys}
	defer func() {
		if err != nil {
			root.Close()
		}
	}()
	if err := root.settle(source); err != nil {
		return nil, err
	}
	if err := root.list(ctx, out); err != nil {
		return nil, err
	}
	if source.Dataset == TCIR {
		err = root.findStorms(ctx)
	} else {
		err = root.findTars(ctx, source, env.Progress)
	}
	if err != nil {
		return nil, err
	}
	return root, root.statAll(ctx, env)
}

// settle decides the root's location.
func (r *Root) settle(source Source) (err error) {
	if source.Demo {
		if r.demo, err = os.MkdirTemp("", "fmriprep-go-demo-"); err != nil {
			return err
		}
		r.Location = r.demo
		return WriteDemo(source.Dataset, r.demo)
	}
	variable := RootVariables[source.Dataset]
	r.Location = cmp.Or(source.Root, os.Getenv(variable))
	if r.Location == "" && (InFolder(source.Dataset, ".") || len(source.Keys) > 0) {
		r.Location = "."
	}
	if r.Location != "" || len(source.Inputs) > 0 {
		return nil
	}
	advice := "pass --root with its folder or URL"
	if variable != "" {
		advice += ", or set $" + variable
	}
	if url := publicURLs[source.Dataset]; url != "" {
		advice += "\nthe public copy is --root " + url
	}
	return fmt.Errorf("the current folder holds no %s dataset: %s\nto try the command on synthetic data, pass --demo", source.Dataset, advice)
}

// InFolder reports whether a local folder, or its tars folder, holds files of the dataset.
func InFolder(dataset, folder string) bool {
	for _, place := range []string{folder, filepath.Join(folder, "tars")} {
		entries, _ := os.ReadDir(place)
		if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return belongsTo(dataset, entry.Name()) }) {
			return true
		}
	}
	return false
}

func (r *Root) list(ctx context.Context, out string) error {
	if r.Location == "" || fetch.IsPipe(r.Location) {
		return nil
	}
	files, err := fetch.List(ctx, r.Location)
	if errors.Is(err, fetch.ErrUnlistable) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("--root: %w", err)
	}
	r.files, r.listed = files, true
	if fetch.IsLocal(r.Location) {
		r.dropOutputs(out)
	}
	return nil
}

// dropOutputs forgets the files in out, and in other outputs of clips below the root.
func (r *Root) dropOutputs(out string) {
	outInfo, _ := os.Stat(out)
	isOutput := map[string]bool{}
	r.files = slices.DeleteFunc(r.files, func(file string) bool {
		for folder := filepath.Dir(file); folder != "."; folder = filepath.Dir(folder) {
			if _, known := isOutput[folder]; !known {
				path := fetch.Join(r.Location, folder)
				info, _ := os.Stat(path)
				isOutput[folder] = os.SameFile(info, outInfo) || job.CommandOf(path) == "clips"
			}
			if isOutput[folder] {
				return true
			}
		}
		return false
	})
}

// networkWorkers is how many requests for small things are under way at once.
const networkWorkers = 8

func (r *Root) statAll(ctx context.Context, env job.Env) error {
	var parts []*Part
	seen := map[string]int{}
	for i := range r.Inputs {
		for j := range r.Inputs[i].Parts {
			part := &r.Inputs[i].Parts[j]
			if part.Location == "" {
				continue
			}
			part.Name = fetch.Rel(r.Location, part.Location)
			if seen[part.Name]++; seen[part.Name] > 1 { // URLs that differ only in their queries
				part.Name += fmt.Sprintf(" (%d)", seen[part.Name])
			}
			r.Inputs[i].Name = cmp.Or(r.Inputs[i].Name, part.Name)
			parts = append(parts, part)
		}
	}
	env.Workers = networkWorkers
	err := env.Each(ctx, parts, func(ctx context.Context, _ int, part *Part) (err error) {
		part.Info, err = fetch.Stat(ctx, part.Location)
		if len(r.Keys) > 0 && errors.Is(err, fs.ErrNotExist) && !r.listed {
			*part = Part{}
			return nil
		}
		if err == nil {
			part.Seekable, err = fetch.Seekable(part.Location)
		}
		return err
	})
	for _, input := range r.Inputs {
		if err == nil && !slices.ContainsFunc(input.Parts, func(p Part) bool { return p.Location != "" }) {
			err = fmt.Errorf("%s has no %s, and no such file in the other trees", fetch.Display(r.Location), input.Name)
		}
	}
	return err
}

// Identify adds the small files read so far and the inputs to a job's spec,
// with the hash of each input that has a catalog.
func (r *Root) Identify(spec *job.Spec, hash func(input int) string) {
	spec.Inputs = append(spec.Inputs, r.read...)
	for i, input := range r.Inputs {
		for _, part := range input.Parts {
			if part.Location == "" {
				continue
			}
			spec.Inputs = append(spec.Inputs, job.Input{Name: part.Name, Size: part.Size, Stamp: part.Stamp, Hash: hash(i)})
			spec.Unverifiable = spec.Unverifiable || part.Stamp == ""
			spec.OneShot = spec.OneShot || part.isOneShot()
		}
	}
}

// isOneShot reports whether the part is standard input, a FIFO or the like.
func (p Part) isOneShot() bool {
	if !fetch.IsLocal(p.Location) {
		return fetch.IsStdin(p.Location)
	}
	return p.Size < 0
}

// CheckUnchanged returns an error if a file that is read in place has changed since Locate.
func (r *Root) CheckUnchanged(ctx context.Context) error {
	for _, input := range r.Inputs {
		for _, part := range input.Parts {
			if !part.Seekable {
				continue
			}
			if now, err := fetch.Stat(ctx, part.Location); err != nil {
				return err
			} else if now != part.Info {
				return fmt.Errorf("%s changed while the job was reading it", part.Name)
			}
		}
	}
	return nil
}

// Find returns the location of the root's own file of this name, or "" if it has none.
func (r *Root) Find(ctx context.Context, name string) (string, error) {
	if r.Location == "" || fetch.IsPipe(r.Location) {
		return "", nil
	}
	location := fetch.Join(r.Location, name)
	if r.listed {
		if _, found := slices.BinarySearch(r.files, name); !found {
			return "", nil
		}
		return location, nil
	}
	_, err := fetch.Stat(ctx, location)
	if errors.Is(err, fs.ErrNotExist) || fetch.IsDenied(err) {
		return "", nil
	}
	return location, err
}

// SubjectLists returns the names of the splits for which the root has a
// subjects_NAME.txt, each with the file's location.
func (r *Root) SubjectLists(ctx context.Context) (names, locations []string, err error) {
	files := r.files
	if !r.listed {
		for _, name := range []string{"test", "train", "val", "valid", "validation"} {
			files = append(files, SubjectList(name))
		}
	}
	for _, file := range files {
		name := strings.TrimSuffix(strings.TrimPrefix(file, "subjects_"), ".txt")
		if file != SubjectList(name) || strings.Contains(name, "/") {
			continue
		}
		if location, err := r.Find(ctx, file); err != nil {
			return nil, nil, err
		} else if location != "" {
			names, locations = append(names, name), append(locations, location)
		}
	}
	return names, locations, nil
}

// SubjectList returns the name of the file that lists a split's subjects.
func SubjectList(split string) string { return "subjects_" + split + ".txt" }

// Close deletes the demo's files, if any.
func (r *Root) Close() {
	if r != nil && r.demo != "" {
		_ = os.RemoveAll(r.demo)
	}
}
