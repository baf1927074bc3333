package fetch

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// ErrUnlistable is matched by the error for a root whose files cannot be listed, as on a plain web server.
var ErrUnlistable = errors.New("its files cannot be listed")

// List returns every file under root as sorted, relative slash paths. It skips
// hidden files and folders, follows symbolic links without looping, and keeps
// a dangling link, so that opening it fails by name.
func List(ctx context.Context, root string) ([]string, error) {
	return listWhere(ctx, root, func(string) bool { return true })
}

// listWhere is List, but need not look into a folder that enter rejects.
func listWhere(ctx context.Context, root string, enter func(folder string) bool) (files []string, err error) {
	if h, ok := parseHub(root); ok {
		files, err = h.list(ctx)
	} else if IsLocal(root) {
		w := walker{root: filepath.Clean(localPath(root)), enter: enter}
		err = w.walk(ctx, "", nil)
		files = w.files
	} else if err = ErrUnlistable; scheme(root) != "" {
		if _, invalid := downloadURL(root); invalid != nil {
			err = invalid
		}
	}
	if err != nil {
		return nil, failure(root, err)
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}

// isHidden includes the folder that only root may read at the top of a file system.
func isHidden(name string) bool { return strings.HasPrefix(name, ".") || name == "lost+found" }

type walker struct {
	root  string
	enter func(folder string) bool
	files []string
}

func (w *walker) walk(ctx context.Context, folder string, ancestors []fs.FileInfo) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	name := filepath.Join(w.root, folder)
	self, err := follow(name)
	if err != nil || slices.ContainsFunc(ancestors, func(a fs.FileInfo) bool { return os.SameFile(a, self) }) {
		return err
	}
	entries, err := os.ReadDir(name)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		child := path.Join(folder, entry.Name())
		switch {
		case isHidden(entry.Name()):
		case !leadsToFolder(name, entry):
			w.files = append(w.files, child)
		case w.enter(child):
			if err := w.walk(ctx, child, append(ancestors, self)); err != nil {
				return err
			}
		}
	}
	return nil
}

func leadsToFolder(parent string, entry fs.DirEntry) bool {
	if entry.Type()&fs.ModeSymlink == 0 {
		return entry.IsDir()
	}
	target, err := os.Stat(filepath.Join(parent, entry.Name()))
	return err == nil && target.IsDir()
}
