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
		if source.Root == "" && root.Location != "." {
			return nil, fmt.Errorf("$%s: %w", RootVariables[source.Dataset], err)
		}
		return nil, fmt.Errorf("--root: %w", err)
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
	if err != nil && belongsTo(Generic, fetch.Base(r.Location)) {
		return fmt.Errorf("%w: a root is a folder, so name a tar with --input", err)
	}
	if err != nil {
		return err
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
