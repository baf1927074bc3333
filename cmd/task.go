package cmd

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"fmriprep-go/internal/job"
)

const (
	maxTasks = 100_000
	// taskDone starts the line by which a task's log shows success.
	taskDone = "task done: "
)

type taskOptions struct {
	stage string
	share job.Share
	list  bool
}

func newTaskCommand() *cobra.Command {
	var options taskOptions
	cmd := &cobra.Command{
		Use:     "task --stage NAME [--index I --tasks N] -- COMMAND [FLAG]...",
		GroupID: groupCluster,
		Short:   "Run one share of one stage of a job, under any scheduler",
		Long: `Run one share of one stage of a clips, convert, join or stats job.

Give every task the same COMMAND, and start a stage when the one before has ended.
The first stage is claim and the last is finish; each is a single task. The others
are shared out among N tasks. --overwrite acts only in the claim. A task skips
work that is done, and fails if an earlier stage is unfinished.`,
		Example: `  fmriprep-go task --list-stages -- clips --config job.yaml
  fmriprep-go task --stage claim -- clips --config job.yaml
  fmriprep-go task --stage scan --index "$SLURM_ARRAY_TASK_ID" --tasks 32 -- clips --config job.yaml`,
		RunE: func(cmd *cobra.Command, args []string) error { return runTask(cmd, args, options) },
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	cmd.DisableFlagsInUseLine = true
	flags.StringVar(&options.stage, "stage", "", "run the stage of this `NAME`")
	addIntFlag(cmd, &options.share.Index, "index", 0, "run share `I`, from 0 to N-1")
	addIntFlag(cmd, &options.share.Count, "tasks", 1, "the stage is shared out among `N` tasks")
	flags.BoolVar(&options.list, "list-stages", false, "instead: print the job's stages in order, one a line")
	cmd.MarkFlagsOneRequired("stage", "list-stages")
	cmd.MarkFlagsRequiredTogether("index", "tasks")
	return cmd
}

func checkTaskCount(tasks int) error {
	if tasks < 1 || tasks > maxTasks {
		return usagef("--tasks is %d, but must be from 1 to %d", tasks, maxTasks)
	}
	return nil
}

func isShared(stage string) bool { return stage != job.ClaimStage && stage != job.FinishStage }

func runTask(cmd *cobra.Command, args []string, options taskOptions) error {
	share := options.share
	if err := cmp.Or(checkTaskCount(share.Count), checkFlags(cmd, []flagRule{
		{"stage index tasks", !options.list, "with --list-stages"},
		{"tasks", isShared(options.stage) || share.Count == 1, "in the " + options.stage + " stage, which is a single task"},
	})); err != nil {
		return err
	}
	if share.Index < 0 || share.Index >= share.Count {
		return usagef("--index is %d, but must be from 0 to %d", share.Index, share.Count-1)
	}
	return driveJob(cmd, args, func(run *jobRun) error {
		if options.list {
			return run.listStages()
		}
		return run.task(options.stage, share)
	})
}

func (r *jobRun) stageNames() (stages []string, err error) {
	err = r.withJob(func(_ context.Context, _ job.Runner, opened job.Job) error {
		stages = job.StageNames(opened)
		return nil
	})
	return stages, err
}

func (r *jobRun) listStages() error {
	stages, err := r.stageNames()
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(r.cmd.OutOrStdout(), strings.Join(stages, "\n"))
	return err
}

func (r *jobRun) task(stage string, share job.Share) error {
	var result job.Result
	err := r.withJob(func(ctx context.Context, runner job.Runner, opened job.Job) (err error) {
		if err := job.CheckStage(opened, stage); err != nil {
			return asUsage(err)
		}
		if stage == job.ClaimStage {
			result, err = claimForTasks(ctx, runner, opened)
		} else {
			result, err = runner.RunStage(ctx, opened, stage, share)
		}
		return err
	})
	if err != nil {
		return err
	}
	// A summary would give this task's time as the whole job's.
	if stage == job.FinishStage && (r.report != nil || r.flags.json) {
		if err := r.present(result); err != nil {
			return err
		}
	}
	outcome := ""
	if result.Manifest != nil {
		outcome = "; " + printable(r.out) + " is complete"
	}
	fmt.Fprintf(r.cmd.ErrOrStderr(), "%s%s, index %d of %d, in %s%s\n",
		taskDone, stage, share.Index, share.Count, formatDuration(time.Since(r.began)), outcome)
	return nil
}

// claimForTasks claims the output, unless an input could reach only one task.
func claimForTasks(ctx context.Context, runner job.Runner, opened job.Job) (job.Result, error) {
	spec, err := opened.Spec(ctx)
	if err != nil {
		return job.Result{}, err
	}
	if spec.OneShot {
		return job.Result{}, usagef("an input can be read only once, so tasks cannot share it: %s", useFileOrPipe)
	}
	return runner.RunStage(ctx, opened, job.ClaimStage, job.Share{})
}

// driveJob parses and checks the command in args, and gives it to drive in place of running it.
func driveJob(cmd *cobra.Command, args []string, drive func(*jobRun) error) error {
	root := NewRoot()
	var names []string
	for _, command := range root.Commands() {
		if command.Annotations[spreadable] != "" {
			names = append(names, command.Name())
		}
	}
	switch choices := strings.Join(names, ", "); {
	case len(args) == 0:
		return usagef("name a command after --, one of %s", choices)
	case !slices.Contains(names, args[0]):
		return usagef("%s runs one of %s, not %q", cmd.Name(), choices, args[0])
	}
	root.SetArgs(args)
	root.SetOut(cmd.OutOrStdout())
	root.SetErr(cmd.ErrOrStderr())
	err := root.ExecuteContext(context.WithValue(cmd.Context(), driverKey{}, func(run *jobRun) error {
		if err := run.checkSpread(); err != nil {
			return err
		}
		return drive(run)
	}))
	if isUsage(err) {
		return asUsage(err)
	}
	return err
}

const useFileOrPipe = "name a file, a URL or pipe:COMMAND"

// ownStream matches what only this process can read, such as the shell's <(…).
var ownStream = regexp.MustCompile(`^-$|(^|=)/(dev/stdin|dev/fd/\d+|proc/self/fd/\d+)$`)

// checkSpread returns a usage error for options that tasks cannot serve.
func (r *jobRun) checkSpread() error {
	words := commandWords(r.cmd, verbatim)
	switch stream := slices.IndexFunc(words, ownStream.MatchString); {
	case stream >= 0:
		return usagef("tasks cannot read %q, a stream of this process: %s", words[stream], useFileOrPipe)
	case r.flags.dryRun:
		return usagef("--dry-run cannot be spread over tasks: run %s --dry-run by itself", r.cmd.Name())
	case r.out == "":
		return usagef("%s needs a --work-dir that all tasks share", r.cmd.Name())
	}
	return nil
}
