package job

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// condemnedName is a manifest or plan whose files are being deleted. It goes
// last, so that a run killed half-way leaves the next one the list.
const condemnedName = "condemned.json"

func condemn(out, list string) error {
	state := filepath.Join(out, StateFolder)
	if err := os.MkdirAll(state, 0o777); err != nil {
		return err
	}
	return os.Rename(list, filepath.Join(state, condemnedName))
}

// discardUnfinished deletes all that the job with this claim has written.
func discardUnfinished(out, id string) error {
	err := condemn(out, filepath.Join(out, StateFolder, id, planName))
	if errors.Is(err, fs.ErrNotExist) {
		return removeState(out) // without a plan it wrote nothing else
	}
	if err != nil {
		return err
	}
	return discardCondemned(out)
}

func discardCondemned(out string) error {
	var list Manifest
	path := filepath.Join(out, StateFolder, condemnedName)
	if err := readJSON(path, &list); err != nil {
		return ignoreMissing(err)
	}
	if err := emptyState(out, condemnedName); err != nil {
		return err
	}
	for _, file := range list.Files {
		if !filepath.IsLocal(file.Path) {
			continue
		}
		if err := ignoreMissing(os.Remove(filepath.Join(out, file.Path))); err != nil {
			return err
		}
		for folder := filepath.Dir(file.Path); folder != "."; folder = filepath.Dir(folder) {
			removeIfEmpty(filepath.Join(out, folder))
		}
	}
	return ignoreMissing(os.Remove(path))
}

// removeState deletes the claim, the receipts, and all work and temporary files.
func removeState(out string) error {
	err := emptyState(out, "")
	removeIfEmpty(filepath.Join(out, StateFolder))
	return err
}

// emptyState removes the claim first: receipts without one are never read.
func emptyState(out, keep string) error {
	state := filepath.Join(out, StateFolder)
	if err := ignoreMissing(os.Remove(filepath.Join(state, claimName))); err != nil {
		return err
	}
	entries, err := os.ReadDir(state)
	if err != nil {
		return ignoreMissing(err)
	}
	for _, entry := range entries {
		if entry.Name() == keep {
			continue
		}
		folder := filepath.Join(state, entry.Name())
		for _, path := range slices.Concat(outsideWorkFolders(folder), []string{folder}) {
			removeStaged(path)
			if err := removeTree(path); err != nil {
				return err
			}
		}
	}
	return nil
}

// removeStaged deletes work files side by side, since freeing their cached pages is slow.
func removeStaged(folder string) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	if info, err := os.Lstat(folder); err != nil || !info.IsDir() {
		return
	}
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), stagedPrefix) {
			group.Go(func() error { return os.Remove(filepath.Join(folder, entry.Name())) })
		}
	}
	_ = group.Wait() // removeTree reports what is left
}

// removeTree tries again while a twin of this run is still adding files.
func removeTree(path string) (err error) {
	for range 20 {
		if err = os.RemoveAll(path); err == nil {
			return nil
		}
		time.Sleep(10 * time.Millisecond)
	}
	return err
}

// outsideWorkFolders returns the folders that a job made under any --work-dir.
func outsideWorkFolders(jobFolder string) []string {
	notes, _ := os.ReadDir(filepath.Join(jobFolder, workNotesName))
	var folders []string
	for _, note := range notes {
		path, err := os.ReadFile(filepath.Join(jobFolder, workNotesName, note.Name()))
		if err == nil && strings.HasSuffix(string(path), workFolderName(filepath.Base(jobFolder))) {
			folders = append(folders, string(path))
		}
	}
	return folders
}

func removeIfEmpty(folder string) {
	if info, err := os.Lstat(folder); err == nil && info.IsDir() { // a link to a folder is the user's
		_ = os.Remove(folder)
	}
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
