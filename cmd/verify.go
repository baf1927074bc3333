package cmd

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"fmriprep-go/internal/job"
	"fmriprep-go/internal/manifest"
	"fmriprep-go/internal/verify"
)

type verifyOptions struct {
	input   inputOptions
	workers workerCount
	json    bool
}

func newVerifyCommand() *cobra.Command {
	var options verifyOptions
	cmd := &cobra.Command{
		Use:     "verify {OUT | --dataset NAME --root DIR}",
		GroupID: groupInspect,
		Short:   "Check an output or a dataset, and name every damaged file",
		Long: `Check an output or a dataset. It goes on past damage, names every damaged file,
and exits with 1 if there is one. It changes nothing.

In OUT, the output of any command:
  - it is finished, and every file has the size and checksum in the manifest;
  - no stray *.tar, *.arrow, *.tfrecord* or epoch-*.npy lies where a glob would
    pick it up;
  - for clips and convert, the manifest's counts add up;
  - for clips, each index has its shards' clips in order, at offsets that fit,
    and the subjects of subjects_NAME.txt;
  - for clips, no value of --split-by is in two splits.

With --dataset, every input is read to its end:
  - tars are whole, and every run has sound members, metadata and events;
  - no array has a NaN or an infinity;
  - v1's misc.npz, and v3's mean.npy and std.npy, are whole and fit the signal;
  - runs agree in dtype, width and mask, and no key occurs twice;
  - TCIR's tables fit their matrices, and every frame can be decoded.
A gap in the tars' numbering is a warning. Inputs hold no checksums, so a changed
value that is still finite cannot be seen. URLs, pipes and compressed files are
copied to $TMPDIR, one for each worker at a time.`,
		Example: `  fmriprep-go verify hcp-clips
  fmriprep-go verify --dataset hcp --root /data/hcp-flat --json`,
		Args: cobra.MaximumNArgs(1),
		RunE: options.run,
	}
	addInputFlags(cmd, &options.input)
	cmd.Flags().BoolVar(&options.json, "json", false, "print the report as JSON")
	addWorkersFlag(cmd, &options.workers)
	addConfigFlag(cmd)
	return cmd
}

func (o *verifyOptions) check(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) == 0 && o.input.source.Dataset != "":
		return o.input.check(cmd)
	case len(args) == 0 || args[0] == "":
		return usagef("name an output folder, or a dataset with --dataset and --root")
	}
	return checkFlags(cmd, []flagRule{{inputFlags, false, "with an output folder"}})
}

func (o *verifyOptions) run(cmd *cobra.Command, args []string) error {
	if err := o.check(cmd, args); err != nil {
		return err
	}
	var report *verify.Report
	err := withEnv(cmd, o.workers, func(env job.Env) (err error) {
		if len(args) == 1 {
			report, err = verify.Output(cmd.Context(), env, args[0])
		} else {
			report, err = verify.Inputs(cmd.Context(), env, o.input.source, o.input.reading)
		}
		if err == nil {
			for _, warning := range report.Warnings {
				env.Progress.Warn(warning)
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	if o.json {
		err = printJSON(cmd, report)
	} else {
		err = printText(cmd, func(w io.Writer) error { summarizeReport(w, report); return nil })
	}
	if err != nil {
		return err
	}
	return report.Err()
}

func summarizeReport(w io.Writer, report *verify.Report) {
	for _, problem := range report.Problems {
		fmt.Fprintln(w, problem.Message)
	}
	if !report.OK {
		return
	}
	counts := []string{countOf(report.Files, "file"), formatBytes(report.Bytes)}
	if report.Command == manifest.Convert {
		counts = append(counts, countOf(report.Clips, "storm"))
	} else if report.Clips > 0 {
		counts = append(counts, countOf(report.Clips, "clip"))
	}
	if report.Runs > 0 {
		counts = append(counts, countOf(report.Runs, "run"), countOf(report.Frames, "frame"))
	}
	fmt.Fprintf(w, "OK: %s.\n", strings.Join(counts, ", "))
	if report.Disjoint != "" {
		fmt.Fprintf(w, "No value of %s is in two splits.\n", report.Disjoint)
	}
}
