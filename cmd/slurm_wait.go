package cmd

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"fmriprep-go/internal/job"
	"fmriprep-go/internal/slurm"
)

// await follows the submitted jobs until the queue is rid of them. Their exit
// codes prove nothing, so only the manifest counts as success.
func (s *submission) await(ids []string) error {
	ctx, stderr := s.cmd.Context(), s.cmd.ErrOrStderr()
	shown := ""
	err := slurm.Wait(ctx, s.chain.Name, func() {
		status, err := job.ReadStatus(s.out)
		if line := describeDone(status); err == nil && !status.Complete && line != shown { // an error that lasts is reported below
			shown = line
			fmt.Fprintf(stderr, "done: %s\n", printable(line))
		}
	})
	if ctx.Err() != nil {
		return interruptedError{"the jobs go on; to end them, run " + cancelCommand(ids)}
	}
	if err != nil {
		return fmt.Errorf("%w\nthe jobs go on; follow them with %s", err, slurm.Quote(program, "status", s.out))
	}
	warnings, failure := readLogs(s.chain.Logs(ids))
	fmt.Fprint(stderr, printable(warnings))
	_, _ = os.ReadDir(s.out) // makes NFS forget that the manifest was absent
	status, err := job.ReadStatus(s.out)
	if err != nil {
		return fmt.Errorf("%w\n%sthe logs are in %s", err, failure, s.chain.LogDir)
	}
	if !status.Complete {
		return fmt.Errorf("the jobs have ended, but %s is unfinished\n%s%sthe logs are in %s; run the same command again to do what is missing, and add --overwrite if you change its options or inputs",
			s.out, describeUnfinished(status), failure, s.chain.LogDir)
	}
	_, manifest, err := job.ReadManifest(s.out)
	if err != nil {
		return err
	}
	return s.present(job.Result{Manifest: manifest})
}

// readLogs returns, as lines, the tasks' warnings, each once, and an account of
// the first task that failed. Later ones mostly fail because of it.
func readLogs(logs []slurm.Log) (warnings, failure string) {
	var distinct strings.Builder
	seen := map[string]bool{}
	for _, log := range logs {
		data, err := os.ReadFile(log.Path)
		text := string(data)
		for line := range strings.Lines(text) {
			if strings.HasPrefix(line, warningPrefix) && !seen[line] {
				seen[line] = true
				distinct.WriteString(line)
			}
		}
		if failure == "" && !strings.Contains(text, taskDone) {
			failure = fmt.Sprintf("task %d of the %s stage %s", log.Task, log.Step, describeLog(log.Path, text, err))
		}
	}
	return distinct.String(), failure
}

func describeLog(path, text string, err error) string {
	const tail = 8
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "left no log: it was cancelled before it started, or its node cannot write " + path + "\n"
	case err != nil:
		return fmt.Sprintf("left a log that cannot be read: %v\n", err)
	case strings.TrimSpace(text) == "":
		return "was killed, and left " + path + " empty\n"
	}
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return "failed; " + path + " ends with:\n  " + strings.Join(lines[max(len(lines)-tail, 0):], "\n  ") + "\n"
}
