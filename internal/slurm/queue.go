package slurm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

// maxFailedPolls in a row take at least two minutes, enough for a controller to restart.
const maxFailedPolls = 24

// Variables, so that tests can shorten them.
var (
	firstPoll   = 300 * time.Millisecond
	longestPoll = 15 * time.Second
)

// Queued returns the ids of this user's jobs of the named chain that are
// pending, running or completing, oldest first. An array has one id.
func Queued(ctx context.Context, name string) (ids []string, err error) {
	cmd := exec.CommandContext(ctx, "squeue", "--noheader", "--all", "--format=%F",
		"--user="+strconv.Itoa(os.Getuid()), "--name="+jobName(name))
	// The user's default filters would hide jobs.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "SQUEUE_") })
	out, err := output(ctx, cmd)
	if errors.Is(err, exec.ErrNotFound) {
		return nil, notInstalled(err)
	}
	if err != nil {
		return nil, fmt.Errorf("asking squeue: %w", err)
	}
	var jobs []int
	for line := range strings.Lines(out) {
		if job, err := strconv.Atoi(strings.TrimSpace(line)); err == nil { // other lines name a cluster
			jobs = append(jobs, job)
		}
	}
	slices.Sort(jobs)
	for _, job := range slices.Compact(jobs) {
		ids = append(ids, strconv.Itoa(job))
	}
	return ids, nil
}

// Wait returns once no job of the named chain is [Queued]. It polls ever less
// often, calls tick, if not nil, after each poll, and outlasts passing failures of squeue.
func Wait(ctx context.Context, name string, tick func()) error {
	failed := 0
	for pause := firstPoll; ; pause = min(pause+pause/4, longestPoll) {
		ids, err := Queued(ctx, name)
		if tick != nil {
			tick()
		}
		if failed++; err == nil {
			failed = 0
		}
		if err == nil && len(ids) == 0 || failed == maxFailedPolls || errors.Is(err, exec.ErrNotFound) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

// GrantedCPUs returns GOMAXPROCS, or fewer inside a job that was granted fewer:
// not every cluster binds a job to its CPUs.
func GrantedCPUs() int {
	cpus := runtime.GOMAXPROCS(0)
	for _, name := range []string{"SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"} {
		if granted, err := strconv.Atoi(os.Getenv(name)); err == nil && granted > 0 {
			return min(cpus, granted)
		}
	}
	return cpus
}
