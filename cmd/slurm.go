package cmd

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"fmriprep-go/internal/job"
	"fmriprep-go/internal/slurm"
)

type slurmOptions struct {
	tasks       int
	sbatch      []string
	logDir      string
	wait, print bool
}

func newSlurmCommand() *cobra.Command {
	var options slurmOptions
	cmd := &cobra.Command{
		Use:     "slurm --tasks N [--sbatch=OPTION]... [--wait | --print] -- COMMAND [FLAG]...",
		GroupID: groupCluster,
		Short:   "Spread a job over a Slurm cluster",
		Long: `Submit a clips, convert, join or stats job as one Slurm array for each stage,
and a last job that writes the manifest. The output has the bytes of a local run.

If tasks fail or are pre-empted, run the same command again: it does only what is
missing. It is refused while tasks of the same output are queued or running.
All nodes must see this program, the inputs and the output at the same paths.`,
		Example: `  fmriprep-go slurm --tasks 32 --sbatch=--cpus-per-task=8 --sbatch=--time=1:00:00 --wait -- \
    clips --dataset hcp --root /data/hcp-flat --ungsr --out hcp-clips
  fmriprep-go slurm --tasks 32 --print -- clips --config job.yaml > submit.sh`,
		RunE: func(cmd *cobra.Command, args []string) error { return runSlurm(cmd, args, options) },
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	cmd.DisableFlagsInUseLine = true
	addIntFlag(cmd, &options.tasks, "tasks", 0, "share out each stage among `N` tasks; never changes the result")
	flags.StringArrayVar(&options.sbatch, "sbatch", nil, "give sbatch this `OPTION`, as in --sbatch=--partition=cpu; repeatable")
	flags.StringVar(&options.logDir, "log-dir", "", "write the tasks' logs to `DIR` (default: OUT-logs)")
	flags.BoolVar(&options.wait, "wait", false, "show progress, and succeed only if the output is complete")
	flags.BoolVar(&options.print, "print", false, "print the shell script that submits the jobs, and do nothing else")
	_ = cmd.MarkFlagRequired("tasks") // the flag exists
	return cmd
}

func runSlurm(cmd *cobra.Command, args []string, options slurmOptions) error {
	if err := cmp.Or(
		checkTaskCount(options.tasks),
		asUsage(slurm.CheckOptions(options.sbatch)),
		checkFlags(cmd, []flagRule{{"wait", !options.print, "with --print"}}),
	); err != nil {
		return err
	}
	if cmd.Flags().Changed("log-dir") {
		if err := checkFolder("log-dir", options.logDir); err != nil {
			return err
		}
	}
	return driveJob(cmd, args, func(run *jobRun) error {
		if run.flags.json && !options.wait {
			return usagef("--json has no meaning under slurm without --wait")
		}
		run.again = slices.Concat(flagWords(cmd, forPeople), []string{"--"}, run.again)
		submission, err := newSubmission(run, options)
		if err != nil {
			return err
		}
		if options.print {
			return submission.printScript()
		}
		return submission.submit()
	})
}

// submission is a job on its way to Slurm.
type submission struct {
	*jobRun
	options    slurmOptions
	executable string
	chain      slurm.Chain
}

func newSubmission(run *jobRun, options slurmOptions) (*submission, error) {
	executable, err := os.Executable()
	if err != nil {
		return nil, err
	}
	out, err := filepath.Abs(run.out)
	if err != nil {
		return nil, err
	}
	return &submission{run, options, executable, slurm.Chain{
		Name:    program + "-" + job.Hash([]byte(resolveLinks(out))),
		LogDir:  cmp.Or(options.logDir, out+"-logs"),
		Options: options.sbatch,
	}}, nil
}

// resolveLinks gives an absolute path one spelling, whether or not it exists yet.
func resolveLinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return filepath.Join(resolveLinks(filepath.Dir(path)), filepath.Base(path))
}

// addSteps makes a Slurm job of each stage.
func (s *submission) addSteps(stages []string) {
	for _, stage := range stages {
		step := slurm.Step{Name: stage, Tasks: 1, Command: []string{s.executable, "task", "--stage", stage}}
		if isShared(stage) {
			step.Tasks = s.options.tasks
			step.Command = append(step.Command, "--index", slurm.TaskIndex, "--tasks", strconv.Itoa(step.Tasks))
		}
		omitted := []string{"json", "overwrite"}
		if stage == job.ClaimStage {
			omitted = nil
		}
		step.Command = slices.Concat(step.Command, []string{"--"}, commandWords(s.cmd, verbatim, omitted...))
		s.chain.Steps = append(s.chain.Steps, step)
	}
}

func (s *submission) printScript() error {
	stages, err := s.stageNames()
	if err != nil {
		return err
	}
	s.addSteps(stages)
	if err := s.chain.Check(); err != nil {
		return asUsage(err)
	}
	_, err = io.WriteString(s.cmd.OutOrStdout(), s.chain.Script())
	return err
}

func (s *submission) submit() error {
	ctx := s.cmd.Context()
	queued, err := slurm.Queued(ctx, s.chain.Name)
	if err != nil {
		return err
	}
	if len(queued) > 0 {
		return fmt.Errorf("tasks for %s are still queued or running: wait for them, or end them with %s", s.out, cancelCommand(queued))
	}
	var claimed job.Result
	err = s.withJob(func(ctx context.Context, runner job.Runner, opened job.Job) (err error) {
		s.addSteps(job.StageNames(opened)[1:]) // the claim is made here, where a refusal is seen at once
		claimed, err = claimForTasks(ctx, runner, opened)
		return err
	})
	if err != nil {
		return err
	}
	if claimed.AlreadyDone {
		fmt.Fprintf(s.cmd.ErrOrStderr(), "%s is already complete, so nothing was submitted.\n", printable(s.out))
		return s.present(claimed)
	}
	ids, err := s.chain.Submit(ctx)
	if err != nil {
		return err
	}
	if s.options.wait {
		fmt.Fprint(s.cmd.ErrOrStderr(), printable(s.describe(ids)))
		return s.await(ids)
	}
	return printText(s.cmd, func(w io.Writer) error {
		fmt.Fprintf(w, "%sFollow them with: %s\n", s.describe(ids), slurm.Quote(program, "status", s.out))
		return nil
	})
}

func (s *submission) describe(ids []string) string {
	var jobs []string
	for i, step := range s.chain.Steps {
		jobs = append(jobs, fmt.Sprintf("%s (%s)", ids[i], step.Name))
	}
	return fmt.Sprintf("Submitted jobs %s. Their logs go to %s.\n", strings.Join(jobs, ", "), s.chain.LogDir)
}

// cancelCommand names the last job first, since each would start when the one before it ends.
func cancelCommand(ids []string) string {
	ids = slices.Clone(ids)
	slices.Reverse(ids)
	return "scancel " + strings.Join(ids, " ")
}
