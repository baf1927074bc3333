package job

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"fmriprep-go/internal/prose"
)

// Plan is what a job commits to before it writes to the output.
type Plan struct {
	// Inputs are those of the Spec, now with every hash; nil keeps the Spec's.
	Inputs []Input
	// Files are all that the job may write, but the manifest. Their Bytes are estimates.
	Files []File
	// Units gives, for status, the receipts that each stage will have.
	Units map[string]int
	// WorkBytes estimates the staged data still to be written.
	WorkBytes int64
}

type planFile struct {
	Manifest
	Units map[string]int `json:"units"`
}

func readPlan(jobFolder string) (planFile, error) {
	var plan planFile
	err := readJSON(filepath.Join(jobFolder, planName), &plan)
	return plan, err
}

// Reserve records the plan, or checks it against the recorded one. It refuses
// a path that holds somebody else's file, and a disk with too little room.
// A later call may name fewer files, never others.
func (s *Store) Reserve(plan Plan) error {
	if plan.Inputs != nil {
		s.spec.Inputs = plan.Inputs
	}
	recorded, err := readPlan(s.folder)
	fresh := errors.Is(err, fs.ErrNotExist)
	if fresh {
		recorded, err = s.recordPlan(plan)
	}
	if err != nil {
		return err
	}
	if differences := s.spec.differences(recorded.Spec, nil); len(differences) > 0 {
		return conflict(s.out, differences)
	}
	reserved := make(map[string]bool, len(recorded.Files))
	for _, file := range recorded.Files {
		reserved[file.Path] = true
	}
	for _, file := range plan.Files {
		if !reserved[file.Path] {
			return conflict(s.out, []string{"its plan has no " + file.Path})
		}
	}
	first := s.plan == nil
	s.plan = &planFile{Spec: s.spec, Files: plan.Files}
	if first && !fresh && !s.task { // tasks would count each other's unfinished files twice
		return s.CheckSpace(s.missingBytes(plan.Files), plan.WorkBytes)
	}
	return nil
}

func (s *Store) recordPlan(plan Plan) (planFile, error) {
	var total int64
	for _, file := range plan.Files {
		total += file.Bytes
		if _, err := os.Lstat(filepath.Join(s.out, file.Path)); err == nil {
			if recorded, err := readPlan(s.folder); err == nil {
				return recorded, nil // a twin was quicker, and wrote it
			}
			return planFile{}, Hopeless(fmt.Errorf("%s exists and fmriprep-go did not write it; move it away or choose another --out",
				filepath.Join(s.out, file.Path)))
		}
	}
	if err := s.CheckSpace(total, plan.WorkBytes); err != nil {
		return planFile{}, Hopeless(err)
	}
	file := planFile{Spec: s.spec, Files: plan.Files, Units: plan.Units}
	err := linkJSON(s.temp, filepath.Join(s.folder, planName), file)
	if errors.Is(err, errRaced) {
		return readPlan(s.folder)
	}
	return file, err
}

func (s *Store) missingBytes(files []File) (total int64) {
	for _, file := range files {
		if _, done := s.Written(file.Path); !done {
			total += file.Bytes
		}
	}
	return total
}

// Manifest returns the job's spec with every reserved file, or an error that
// names those still missing.
func (s *Store) Manifest() (Manifest, error) {
	if s.plan == nil { // another process made it
		recorded, err := readPlan(s.folder)
		if errors.Is(err, fs.ErrNotExist) {
			err = errors.New("the earlier stages have not run; run them, or the whole job, first")
		}
		if err != nil {
			return Manifest{}, err
		}
		s.plan, s.spec.Inputs = &recorded, recorded.Inputs
	}
	paths := make([]string, len(s.plan.Files))
	for i, file := range s.plan.Files {
		paths[i] = file.Path
	}
	files, err := s.Require(paths)
	return Manifest{Spec: s.spec, Files: files}, err
}

// Spec returns the job's identity, with the hashes of its plan once it has one.
func (s *Store) Spec() Spec { return s.spec }

// Require returns the finished files at these paths, or an error that names those missing.
func (s *Store) Require(paths []string) ([]File, error) {
	files := make([]File, len(paths))
	var missing []string
	for i, path := range paths {
		var done bool
		if files[i], done = s.Written(path); !done {
			missing = append(missing, path)
		}
	}
	if len(missing) > 0 {
		return nil, Unfinished("write", missing)
	}
	return files, nil
}

// Unfinished is the error of a stage that finds units of an earlier one undone.
func Unfinished(stage string, missing []string) error {
	return fmt.Errorf("the %s stage has not finished %s; run that stage, or the whole job, first", stage, prose.List(missing, 3))
}
