package cmd

import (
	"context"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"fmriprep-go/internal/job"
	"fmriprep-go/internal/slurm"
)

// jobCommand describes a command that runs a job.Job. Its attach adds the flags
// that all such commands share, and makes the command run here or under slurm.
type jobCommand struct {
	// check finds mistakes in the options, without I/O. Its errors are usage errors.
	// args are the operands, which cobra.Command.Args may allow. Optional.
	check func(cmd *cobra.Command, args []string) error
	// open returns the job that fills the folder out, and a function, which may
	// be nil, to call when the job is over.
	open func(ctx context.Context, env job.Env, out string) (job.Job, func(), error)
	// summarize tells people how the job ended, on standard output. Under --json
	// the manifest is printed instead.
	summarize func(w io.Writer, result jobResult) error

	// defaultOut gives --out when it is not given. It is called after check. If it
	// is nil or returns "", --out is required. outHelp shows it in the help.
	defaultOut func() string
	outHelp    string
	// dryRun, if set, adds --dry-run, under which it is called in place of
	// runner.Run. It returns the text of the manifest that a run would write.
	dryRun func(ctx context.Context, runner job.Runner, opened job.Job) ([]byte, error)
	// report, if set, makes a command whose result is a report, not a folder. It
	// has no --out: the job runs in --work-dir, else in a temporary folder. report
	// is called in place of summarize, and under --json too.
	report func(cmd *cobra.Command, result jobResult) error
	// local marks a job that stages no data and cannot be spread over tasks: it
	// has no --work-dir, and slurm refuses it.
	local bool

	flags jobFlags
}

type jobFlags struct {
	out, workDir                          string
	workers                               workerCount
	overwrite, noSpaceCheck, json, dryRun bool
}

// runFlags say where and how a job runs, not what it makes.
var runFlags = []string{"out", "work-dir", "workers", "overwrite", "no-space-check", "json", "dry-run"}

// jobResult is how a job ended: Manifest is its text, and AlreadyDone says that
// an earlier run made it.
type jobResult struct {
	job.Result
	Out          string
	Elapsed      time.Duration
	DryRun, JSON bool
}

// spreadable is the annotation of commands that slurm and task accept.
const spreadable = "spreadable"

// attach completes cmd, whose own flags have been added, and returns it.
func (c *jobCommand) attach(cmd *cobra.Command) *cobra.Command {
	c.addFlags(cmd)
	if cmd.Args == nil {
		cmd.Args = cobra.NoArgs
	}
	if !c.local {
		cmd.Annotations = map[string]string{spreadable: "true"}
	}
	cmd.RunE = c.run
	return cmd
}

func (c *jobCommand) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	if c.report != nil {
		flags.StringVar(&c.flags.workDir, "work-dir", "", "keep partial results in `DIR`, to resume or to run under slurm")
		flags.BoolVar(&c.flags.overwrite, "overwrite", false, "replace results in --work-dir made with other options or inputs")
		flags.BoolVar(&c.flags.json, "json", false, "print the report as JSON")
	} else {
		usage := "write to `DIR` (required)"
		if c.outHelp != "" {
			usage = "write to `DIR` (default: " + c.outHelp + ")"
		}
		flags.StringVar(&c.flags.out, "out", "", usage)
		if !c.local {
			flags.StringVar(&c.flags.workDir, "work-dir", "", "stage data in `DIR`, which all nodes must share (default: inside the output)")
		}
		flags.BoolVar(&c.flags.overwrite, "overwrite", false, "replace an output made with other options or inputs")
		flags.BoolVar(&c.flags.json, "json", false, "print the manifest and nothing else")
	}
	if c.dryRun != nil {
		flags.BoolVar(&c.flags.dryRun, "dry-run", false, "plan and report, but write nothing")
	}
	flags.BoolVar(&c.flags.noSpaceCheck, "no-space-check", false, "start even if free space seems short")
	addWorkersFlag(cmd, &c.flags.workers)
	addConfigFlag(cmd)
}

// jobRun is a job command whose options have been checked.
type jobRun struct {
	*jobCommand
	cmd *cobra.Command
	// out is the job's folder; "" for a report without --work-dir.
	out string
	// again holds the arguments that continue the job, without secrets.
	again []string
	began time.Time
}

// driverKey marks the context value by which slurm and task take over a jobRun.
type driverKey struct{}

func (c *jobCommand) run(cmd *cobra.Command, args []string) error {
	if c.check != nil {
		if err := c.check(cmd, args); err != nil {
			return asUsage(err)
		}
	}
	out, err := c.folder(cmd)
	if err != nil {
		return err
	}
	run := &jobRun{jobCommand: c, cmd: cmd, out: out, again: commandWords(cmd, forPeople, "overwrite"), began: time.Now()}
	if drive, ok := cmd.Context().Value(driverKey{}).(func(*jobRun) error); ok {
		return drive(run)
	}
	return run.here()
}

func (c *jobCommand) folder(cmd *cobra.Command) (string, error) {
	for _, name := range []string{"out", "work-dir"} {
		if !cmd.Flags().Changed(name) {
			continue
		}
		if err := checkFolder(name, cmd.Flags().Lookup(name).Value.String()); err != nil {
			return "", err
		}
	}
	if c.report != nil {
		return c.flags.workDir, checkFlags(cmd, []flagRule{{"overwrite", c.flags.workDir != "", "without --work-dir"}})
	}
	out := c.flags.out
	if out == "" && c.defaultOut != nil {
		out = c.defaultOut()
	}
	if out == "" {
		return "", usagef("name the output folder with --out DIR")
	}
	return out, nil
}

// here runs the whole job in this process.
func (r *jobRun) here() error {
	resumable := r.out != "" && !r.flags.dryRun
	if r.out == "" {
		var err error
		if r.out, err = os.MkdirTemp("", program+"-"); err != nil {
			return err
		}
		defer os.RemoveAll(r.out)
	}
	var result job.Result
	err := r.withJob(func(ctx context.Context, runner job.Runner, opened job.Job) (err error) {
		if r.flags.dryRun {
			result.Manifest, err = r.dryRun(ctx, runner, opened)
		} else {
			result, err = runner.Run(ctx, opened)
		}
		return err
	})
	if err != nil && resumable && r.cmd.Context().Err() != nil && job.CommandOf(r.out) != "" {
		return interruptedError{"run the same command again to continue"}
	}
	if err != nil {
		return err
	}
	return r.present(result)
}

// withJob opens the job, and shows its progress while work runs.
func (r *jobRun) withJob(work func(context.Context, job.Runner, job.Job) error) error {
	ctx := r.cmd.Context()
	return withEnv(r.cmd, r.flags.workers, func(env job.Env) error {
		opened, closeJob, err := r.open(ctx, env, r.out)
		if err != nil {
			return err
		}
		if closeJob != nil {
			defer closeJob()
		}
		return work(ctx, r.runner(env), opened)
	})
}

func (r *jobRun) runner(env job.Env) job.Runner {
	runner := job.Runner{
		Env: env, Out: r.out, Overwrite: r.flags.overwrite, NoSpaceCheck: r.flags.noSpaceCheck,
		Version:     buildVersion(),
		CommandLine: program + " " + slurm.Quote(commandWords(r.cmd, forManifest, runFlags...)...),
		Continue:    shellCommand(r.again),
	}
	if r.report == nil {
		runner.WorkDir = r.flags.workDir
	}
	return runner
}

// present prints the result of a finished job.
func (r *jobRun) present(ended job.Result) error {
	result := jobResult{Result: ended, Out: r.out, Elapsed: time.Since(r.began), DryRun: r.flags.dryRun, JSON: r.flags.json}
	switch {
	case r.report != nil:
		return r.report(r.cmd, result)
	case r.flags.json:
		_, err := r.cmd.OutOrStdout().Write(result.Manifest)
		return err
	}
	return printText(r.cmd, func(w io.Writer) error { return r.summarize(w, result) })
}
