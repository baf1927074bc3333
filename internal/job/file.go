package job

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
	"github.com/zeebo/xxh3"
)

// OutputFile is a reserved file being written. It ends in Commit or Discard.
type OutputFile struct {
	store   *Store
	path    string
	pending *renameio.PendingFile
	hasher  *xxh3.Hasher
	size    int64
	flushed int64
}

// Create starts the output file at path, which Reserve must have named.
func (s *Store) Create(path string) (*OutputFile, error) {
	target := filepath.Join(s.out, path)
	pending, err := newPending(s.temp, target)
	if err != nil {
		return nil, writeError(target, err)
	}
	return &OutputFile{store: s, path: path, pending: pending, hasher: xxh3.New()}, nil
}

// writebackBytes is how much is written before the disk is asked to start on it,
// so that the final fsync has little left to wait for.
const writebackBytes = 16 << 20

func (f *OutputFile) Write(p []byte) (int, error) {
	_, _ = f.hasher.Write(p)
	n, err := f.pending.Write(p)
	f.size += int64(n)
	if f.size-f.flushed >= writebackBytes {
		startWriteback(f.pending.File, f.flushed, f.size-f.flushed)
		f.flushed = f.size
	}
	return n, writeError(filepath.Join(f.store.out, f.path), err)
}

// Commit gives the file its receipt, and then its name.
func (f *OutputFile) Commit() error {
	target := filepath.Join(f.store.out, f.path)
	err := f.store.writeReceipt(fileReceipt(f.path), File{Path: f.path, Bytes: f.size, XXH3: FormatHash(f.hasher.Sum64())})
	if err == nil {
		err = os.MkdirAll(filepath.Dir(target), 0o777)
	}
	if err == nil {
		err = f.pending.CloseAtomicallyReplace()
	}
	return writeError(target, err)
}

// Discard deletes the file, unless it was committed.
func (f *OutputFile) Discard() { _ = f.pending.Cleanup() }

// WriteFile creates and commits the output file at path, unless it is finished.
func (s *Store) WriteFile(path string, data []byte) error {
	if _, done := s.Written(path); done {
		return nil
	}
	file, err := s.Create(path)
	if err != nil {
		return err
	}
	defer file.Discard()
	if _, err := file.Write(data); err != nil {
		return err
	}
	return file.Commit()
}

const stagedPrefix = "staged-"

// WorkPath returns where the staged file of this name lies.
func (s *Store) WorkPath(name string) string { return filepath.Join(s.work, stagedPrefix+name) }

// CreateWork starts a staged file. CloseAtomicallyReplace puts it at WorkPath(name).
func (s *Store) CreateWork(name string) (*renameio.PendingFile, error) {
	return newPending(s.workTemp, s.WorkPath(name))
}

// HasWork reports whether the staged file is there. One of size 0 need not be.
func (s *Store) HasWork(name string, size int64) bool {
	if size == 0 {
		return true
	}
	info, err := os.Stat(s.WorkPath(name))
	return err == nil && info.Size() == size
}

// ScratchFolder returns a folder for files that die with this process.
func (s *Store) ScratchFolder() string { return s.workTemp }

// Scratch returns a nameless file in folder ("" is the system's), whose space
// is freed when it is closed or the process dies.
func Scratch(folder string) (*os.File, error) {
	file, err := os.CreateTemp(folder, "fmriprep-go-scratch-")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // where this fails, the file goes with its folder
	return file, nil
}

func newPending(tempFolder, path string) (*renameio.PendingFile, error) {
	return renameio.NewPendingFile(path, renameio.WithTempDir(tempFolder), renameio.WithPermissions(0o666))
}

func (s *Store) replace(path string, data []byte) error {
	return writeError(path, renameio.WriteFile(path, data, 0o666, renameio.WithTempDir(s.temp)))
}

// writeError names the file that the user knows, in place of the temporary one.
func writeError(path string, err error) error {
	if err == nil {
		return nil
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("%w; the same command continues from here", &fs.PathError{Op: "write", Path: path, Err: err})
}

// explain words a failed write of staged data, whose temporary name tells the user nothing.
func (s *Store) explain(err error) error {
	cause, ok := errors.AsType[*fs.PathError](err)
	if !ok || cause.Op == "read" || filepath.Dir(cause.Path) != s.workTemp || s.spec.OneShot {
		return err
	}
	folder := s.out
	if s.work != s.folder {
		folder = filepath.Dir(s.work)
	}
	return writeError("staged data in "+folder, cause)
}

// syncFolders makes the names of all output files durable.
func (s *Store) syncFolders() error {
	folders := map[string]bool{}
	for _, file := range s.plan.Files {
		folders[filepath.Dir(filepath.Join(s.out, file.Path))] = true
	}
	for folder := range folders {
		if err := syncFolder(folder); err != nil {
			return err
		}
	}
	return nil
}

func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := folder.Sync(); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}
