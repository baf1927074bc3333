package job

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Status says how far an output has come.
type Status struct {
	Command string `json:"command"`
	// Complete means that the manifest and every file in it are there.
	Complete bool `json:"complete"`
	// Damaged means that the job finished, but files have since gone or changed size.
	Damaged bool `json:"damaged"`
	// Planned is false while the inputs are still being scanned.
	Planned bool          `json:"planned"`
	Stages  []StageStatus `json:"stages"`
	Files   int           `json:"files"`
	// Missing lists the files that are not finished.
	Missing []string `json:"missing"`
	// Continue is the shell command that finishes the output. For a damaged one it
	// is the manifest's, which does not name the folder.
	Continue string `json:"continue,omitzero"`
}

// StageStatus counts the receipts of a stage. Total is 0 before the plan is made.
type StageStatus struct {
	Name  string `json:"name"`
	Done  int    `json:"done"`
	Total int    `json:"total"`
}

// ReadStatus looks at an output folder without changing it.
func ReadStatus(out string) (Status, error) {
	if info, err := os.Stat(out); err == nil && !info.IsDir() {
		return Status{}, fmt.Errorf("%s is a file: name the output's folder", out)
	}
	claim, claimErr := readClaim(out)
	status := Status{Command: claim.Command, Continue: claim.Continue}
	if claimErr == nil {
		status.count(out, claim)
	}
	// The manifest is read second, because a job may finish in between.
	manifest, _, err := ReadManifest(out)
	switch {
	case err == nil:
		return finishedStatus(out, manifest), nil
	case !errors.Is(err, fs.ErrNotExist):
		return status, err
	case errors.Is(claimErr, fs.ErrNotExist):
		return status, fmt.Errorf("%s holds no output of fmriprep-go, finished or not: %s", out, whyNoOutput(out))
	}
	return status, claimErr
}

func whyNoOutput(folder string) string {
	if _, err := os.Stat(folder); err != nil {
		return "there is no such folder"
	}
	if parent := filepath.Join(folder, ".."); CommandOf(parent) != "" {
		return "it is a part of the output " + parent
	}
	return "it has no " + ManifestName
}

func finishedStatus(out string, manifest Manifest) Status {
	status := Status{Command: manifest.Command, Planned: true, Files: len(manifest.Files)}
	for _, file := range manifest.Files {
		if file.CheckSize(out) != nil {
			status.Missing = append(status.Missing, file.Path)
		}
	}
	status.Complete = len(status.Missing) == 0
	if !status.Complete {
		status.Damaged = true
		status.Continue = manifest.CommandLine + " --overwrite"
	}
	return status
}

func (s *Status) count(out string, claim claimFile) {
	jobFolder := claim.folder(out)
	plan, err := readPlan(jobFolder)
	s.Planned, s.Files = err == nil, len(plan.Files)
	for _, file := range plan.Files {
		if _, done := written(out, jobFolder, file.Path); !done {
			s.Missing = append(s.Missing, file.Path)
		}
	}
	done := map[string]int{}
	receipts, _ := os.ReadDir(filepath.Join(jobFolder, receiptsName))
	for _, receipt := range receipts {
		stage, _, _ := strings.CutLast(receipt.Name(), "-")
		done[stage]++
	}
	for _, stage := range claim.Stages {
		if total := plan.Units[stage]; total > 0 || !s.Planned && done[stage] > 0 {
			s.Stages = append(s.Stages, StageStatus{Name: stage, Done: done[stage], Total: total})
		}
	}
}

// CommandOf returns the command whose output, finished or not, a folder is, or "".
func CommandOf(folder string) string {
	if claim, err := readClaim(folder); err == nil {
		return claim.Command
	}
	manifest, _, err := ReadManifest(folder)
	if err != nil {
		return ""
	}
	return manifest.Command
}
