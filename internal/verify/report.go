// Package verify reads a finished output, or the inputs of a dataset, and names
// every damaged file. It changes nothing.
package verify

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Report is what a check found. Its functions return an error only when they
// could not check at all.
type Report struct {
	// OK says that there are no Problems.
	OK bool `json:"ok"`
	// Command is set for an output, and Dataset for inputs.
	Command    string `json:"command,omitzero"`
	Dataset    string `json:"dataset,omitzero"`
	Unfinished bool   `json:"unfinished,omitzero"`
	Files      int    `json:"files"`
	Bytes      int64  `json:"bytes"`
	// Clips counts those of an output, and Runs and Frames those of inputs.
	Clips  int `json:"clips,omitzero"`
	Runs   int `json:"runs,omitzero"`
	Frames int `json:"frames,omitzero"`
	// Disjoint is the field of which the indexes show no value in two splits.
	Disjoint string `json:"disjoint,omitzero"`
	// Damaged names each file that has a problem, in sorted order.
	Damaged  []string  `json:"damaged"`
	Problems []Problem `json:"problems"`
	Warnings []string  `json:"warnings"`
}

// Err returns nil for a report that is OK, and else an error that names the damaged files.
func (r *Report) Err() error {
	switch {
	case r.OK:
		return nil
	case r.Unfinished:
		return errors.New("the output is unfinished")
	case len(r.Damaged) == 1:
		return fmt.Errorf("%s failed the check", r.Damaged[0])
	}
	return fmt.Errorf("%d files failed the check:\n  %s", len(r.Damaged), strings.Join(r.Damaged, "\n  "))
}

// Problem is one thing that is wrong. Its Message names the File too.
type Problem struct {
	// File is relative to the output or to the root.
	File    string `json:"file"`
	Message string `json:"message"`
}

func problemf(file, format string, args ...any) Problem {
	return Problem{File: file, Message: file + ": " + fmt.Sprintf(format, args...)}
}

// problemOf words an error that may name the file already.
func problemOf(file string, err error) Problem {
	if strings.Contains(err.Error(), file) {
		return Problem{File: file, Message: err.Error()}
	}
	return problemf(file, "%v", err)
}

// MaxProblems is the most problems that are listed for one file.
const MaxProblems = 20

func (r *Report) add(problems ...Problem) { r.Problems = append(r.Problems, problems...) }

// settle groups the problems by file, and gives the verdict.
func (r *Report) settle() {
	rest := r.Problems
	slices.SortStableFunc(rest, func(a, b Problem) int { return strings.Compare(a.File, b.File) })
	r.OK, r.Problems = len(rest) == 0, nil
	for len(rest) > 0 {
		file := rest[0].File
		count := slices.IndexFunc(rest, func(p Problem) bool { return p.File != file })
		if count < 0 {
			count = len(rest)
		}
		r.Damaged = append(r.Damaged, file)
		r.add(rest[:min(count, MaxProblems)]...)
		if count > MaxProblems {
			r.add(problemf(file, "and %d more", count-MaxProblems))
		}
		rest = rest[count:]
	}
}
