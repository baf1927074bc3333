package job

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// Names inside a job's folder.
const (
	planName      = "plan.json"
	receiptsName  = "receipts"
	workNotesName = "work-dirs"
	downloadsName = "downloads"
	tempPrefix    = "tmp-"
)

// Store is a claimed output folder, as one process sees it.
type Store struct {
	// Share is the part of the current stage that this process does.
	Share Share

	spec       Spec
	out        string
	id         string
	folder     string // the job's own, in StateFolder
	work       string // staged files
	temp       string // this process's unfinished output files and receipts
	workTemp   string // this process's unfinished staged files
	task       bool   // other processes run the other stages
	checkSpace bool
	plan       *planFile
}

func workFolderName(id string) string { return "fmriprep-go-" + id }

func (r Runner) openStore(spec Spec, id string) (*Store, error) {
	s := &Store{spec: spec, out: r.Out, id: id, folder: filepath.Join(r.Out, StateFolder, id), checkSpace: !r.NoSpaceCheck}
	// The job's folder is never made again here: its removal must stop this process.
	for _, name := range []string{receiptsName, workNotesName} {
		if err := os.Mkdir(filepath.Join(s.folder, name), 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	var err error
	if s.temp, err = makeTempFolder(s.folder); err != nil {
		return nil, err
	}
	s.work, s.workTemp = s.folder, s.temp
	if r.WorkDir == "" {
		return s, nil
	}
	if s.work, err = filepath.Abs(filepath.Join(r.WorkDir, workFolderName(id))); err != nil {
		return nil, err
	}
	if err := s.replace(filepath.Join(s.folder, workNotesName, Hash([]byte(s.work))), []byte(s.work)); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(s.work, 0o777); err != nil {
		return nil, fmt.Errorf("--work-dir: %w", err)
	}
	s.workTemp, err = makeTempFolder(s.work)
	return s, err
}

func hostPrefix() string {
	host, _ := os.Hostname()
	return tempPrefix + Hash([]byte(host)) + "-"
}

func makeTempFolder(parent string) (string, error) {
	folder, err := os.MkdirTemp(parent, hostPrefix()+strconv.Itoa(os.Getpid())+"-")
	if err != nil {
		return "", err
	}
	info, err := os.Stat(parent)
	if err != nil {
		return "", err
	}
	return folder, os.Chmod(folder, info.Mode()) // so that a colleague can finish the job
}

// sweepDeadProcesses frees the space that killed runs on this host left in use.
func (s *Store) sweepDeadProcesses() {
	for _, parent := range []string{s.folder, s.work} {
		entries, _ := os.ReadDir(parent)
		for _, entry := range entries {
			rest, here := strings.CutPrefix(entry.Name(), hostPrefix())
			number, _, _ := strings.Cut(rest, "-")
			if pid, err := strconv.Atoi(number); here && err == nil && errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
				_ = os.RemoveAll(filepath.Join(parent, entry.Name())) // the end of the job tries again
			}
		}
	}
}

func (s *Store) close() {
	_ = os.RemoveAll(s.temp) // the end of the job tries again
	_ = os.RemoveAll(s.workTemp)
	if _, err := os.Stat(s.folder); errors.Is(err, fs.ErrNotExist) {
		_ = os.RemoveAll(s.work) // a twin has finished, and may have missed it
	}
}

// withdraw leaves the output as if the job had never started.
func (s *Store) withdraw() error {
	if claim, err := readClaim(s.out); err != nil || claim.ID != s.id {
		return ignoreMissing(err)
	}
	err := discardUnfinished(s.out, s.id)
	removeIfEmpty(filepath.Join(s.out, StateFolder))
	return err
}

// IsTask reports whether other processes run the job's other stages, and so
// depend on this one's receipts.
func (s *Store) IsTask() bool { return s.task }

// Out returns the output folder.
func (s *Store) Out() string { return s.out }

// NoteDownload keeps the job's work even if it fails hopelessly, because
// fetching it again would be slow.
func (s *Store) NoteDownload() error {
	return os.WriteFile(filepath.Join(s.folder, downloadsName), nil, 0o666)
}

func (s *Store) holdsDownloads() bool {
	_, err := os.Stat(filepath.Join(s.folder, downloadsName))
	return err == nil
}
