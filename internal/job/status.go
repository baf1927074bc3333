package job

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fmriprep-go/internal/slurm"
)

// Status says how far an output has come.
type Status struct {
	Command string `json:"command"`
	// Complete means that the manifest and every file in it are there.
	Complete bool `json:"complete"`
	// Planned is false while the inputs are still being scanned.
	Planned bool          `json:"planned"`
	Stages  []StageStatus `json:"stages"`
	Files   int           `json:"files"`
	// Missing lists the files that are not finished.
	Missing []string `json:"missing"`
	// Continue is the shell command that finishes the output.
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
	claim, claimErr := readClaim(out)
	status := Status{Command: claim.Command, Continue: claim.Continue}
	if claimErr == nil {
		status.count(out, claim.folder(out))
	}
	// The manifest is read second, because a job may finish in between.
	manifest, _, err := ReadManifest(out)
	switch {
	case err == nil:
		return finishedStatus(out, manifest), nil
	case !errors.Is(err, fs.ErrNotExist):
		return status, err
	case errors.Is(claimErr, fs.ErrNotExist):
		return status, fmt.Errorf("%s holds no output of fmriprep-go, finished or not", out)
	}
	return status, claimErr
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
		status.Continue = manifest.CommandLine + " " + slurm.Quote("--overwrite", "--out", out)
	}
	return status
}

func (s *Status) count(out, jobFolder string) {
	plan, err := readPlan(jobFolder)
	s.Planned, s.Files = err == nil, len(plan.Files)
	for _, file := range plan.Files {
		if _, done := written(out, jobFolder, file.Path); !done {
			s.Missing = append(s.Missing, file.Path)
		}
	}
	done := map[string]int{}
	for stage := range plan.Units {
		done[stage] = 0
	}
	receipts, _ := os.ReadDir(filepath.Join(jobFolder, receiptsName))
	for _, receipt := range receipts {
		if stage, _, _ := strings.CutLast(receipt.Name(), "-"); stage != "file" {
			done[stage]++
		}
	}
	for _, stage := range slices.Sorted(maps.Keys(done)) {
		if total := plan.Units[stage]; total > 0 || !s.Planned {
			s.Stages = append(s.Stages, StageStatus{Name: stage, Done: done[stage], Total: total})
		}
	}
	// The plan does not order its stages, but the earlier ones have come further.
	slices.SortStableFunc(s.Stages, func(a, b StageStatus) int { return cmp.Compare(b.Done*a.Total, a.Done*b.Total) })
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
