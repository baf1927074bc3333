// Package slurm submits a chain of commands as Slurm jobs and watches the queue.
//
// An empty queue says nothing of success: cancelled and pre-empted jobs leave
// it too. Each step must check the results of the one before.
package slurm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// TaskIndex is an element of [Step.Command] that becomes the task's index in its
// array, or 0 in a plain job. No real argument can equal it.
const TaskIndex = "\x00task index"

// A Step is one job. It starts once the step before has ended, however that went.
type Step struct {
	Name    string   // starts the names of its logs
	Tasks   int      // 1: a plain job; more: an array 0..Tasks-1
	Command []string // the program and its arguments
}

// A Chain is a sequence of jobs.
type Chain struct {
	Name   string // marks the jobs in the queue; see [Queued]
	Dir    string // the working folder; "" is the current one
	LogDir string // created if missing; a relative one lies in Dir
	// Options are the user's for sbatch, one each, such as "--partition=x" or
	// "-c 4". They apply to every step, but a dependency only to the first.
	Options []string
	Steps   []Step
}

// Check reports why the chain cannot be submitted, such as an option that would break it.
func (c Chain) Check() error {
	if c.Name == "" || c.LogDir == "" || len(c.Steps) == 0 {
		return errors.New("a chain of Slurm jobs needs a name, a log folder and a step")
	}
	words := slices.Concat(c.Options, []string{c.Dir, c.LogDir})
	for _, step := range c.Steps {
		if step.Name == "" || step.Tasks < 1 || len(step.Command) == 0 {
			return fmt.Errorf("step %q needs a name, a command and at least one task", step.Name)
		}
		words = append(words, step.Command...)
	}
	for _, word := range words {
		if word != TaskIndex && strings.ContainsRune(word, 0) {
			return fmt.Errorf("%q holds a zero byte", word)
		}
	}
	return CheckOptions(c.Options)
}

// Submit runs [Chain.Script] and returns each step's job id. If a step is
// refused or ctx is cancelled, the jobs submitted so far are cancelled.
func (c Chain) Submit(ctx context.Context) (ids []string, err error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	if _, err := exec.LookPath("sbatch"); err != nil {
		return nil, notInstalled(err)
	}
	cmd := exec.CommandContext(ctx, "/bin/sh", "-s")
	cmd.Stdin = strings.NewReader(c.Script())
	// The script has a group of its own, so that a second Ctrl-C does not end its clean-up.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = 30 * time.Second
	out, err := output(ctx, cmd)
	if err != nil {
		if strings.Contains(err.Error(), "Invalid job array specification") {
			err = fmt.Errorf("%w (use fewer tasks: see MaxArraySize in scontrol show config)", err)
		}
		return nil, fmt.Errorf("submitting to Slurm: %w", err)
	}
	if ids = strings.Fields(out); len(ids) != len(c.Steps) {
		return nil, fmt.Errorf("submitting to Slurm: %d jobs gave the ids %q", len(c.Steps), ids)
	}
	return ids, nil
}

func notInstalled(err error) error {
	return fmt.Errorf("%w; run this on a node of a Slurm cluster, with Slurm's commands on PATH", err)
}

// output runs a command. If it fails, the error is what it said.
func output(ctx context.Context, cmd *exec.Cmd) (string, error) {
	out, err := cmd.Output()
	if err != nil && ctx.Err() != nil {
		return "", ctx.Err()
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(bytes.TrimSpace(exit.Stderr)) > 0 {
		return "", errors.New(strings.ReplaceAll(string(bytes.TrimSpace(exit.Stderr)), "\n", "; "))
	}
	return string(out), err
}
