package cmd

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"fmriprep-go/internal/job"
	"fmriprep-go/internal/manifest"
	"fmriprep-go/internal/prose"
	"fmriprep-go/internal/slurm"
)

func newStatusCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "status OUT",
		GroupID: groupInspect,
		Short:   "Show how far an output has come, and how to finish it",
		Long: `Show what is done in an output, what is missing, and the command that continues.

It reads receipts and file sizes only, and changes nothing, so it is safe while
the job runs. It exits with 0 for an unfinished output too; verify checks content.`,
		Example: `  fmriprep-go status hcp-clips
  fmriprep-go status hcp-clips --json | jq .complete`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return runStatus(cmd, args, asJSON) },
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON document, which lists every missing file")
	return cmd
}

func runStatus(cmd *cobra.Command, args []string, asJSON bool) error {
	if len(args) == 0 || args[0] == "" {
		return usagef("name an output folder")
	}
	out := args[0]
	status, err := job.ReadStatus(out)
	if err != nil {
		return err
	}
	if status.Damaged {
		status.Continue += folderArgument(status, out)
	}
	if asJSON {
		return printJSON(cmd, status)
	}
	return printText(cmd, func(w io.Writer) error {
		if status.Complete {
			fmt.Fprintf(w, "%s is complete: %s wrote %s.\n", out, status.Command, countOf(status.Files, "file"))
			return nil
		}
		if status.Damaged {
			fmt.Fprintf(w, "%s was complete, but files have gone or changed size.\n%s", out, describeUnfinished(status))
			fmt.Fprintf(w, "Make it again, from the folder where the job ran, with:\n  %s\n", status.Continue)
			return nil
		}
		fmt.Fprintf(w, "%s is unfinished.\n%s", out, describeUnfinished(status))
		fmt.Fprintf(w, "Unless the job is still running, continue with:\n  %s\n", status.Continue)
		return nil
	})
}

// folderArgument returns what the command line in a manifest lacks to name its folder.
func folderArgument(status job.Status, out string) string {
	if absolute, err := filepath.Abs(out); err == nil { // the job may have run elsewhere
		out = absolute
	}
	switch {
	case status.Command == "stats":
		return " " + slurm.Quote("--work-dir", out)
	case status.Command == manifest.Convert && strings.Contains(status.Continue, " --data_dir "):
		return ""
	}
	return " " + slurm.Quote("--out", out)
}

// describeUnfinished gives indented lines on what is done and what is missing.
func describeUnfinished(status job.Status) string {
	text := "  done:    " + describeDone(status) + "\n"
	missing := prose.List(status.Missing, 5)
	switch {
	case !status.Planned:
		missing = "the plan, and every file"
	case missing == "":
		missing = job.ManifestName
	}
	return text + "  missing: " + missing + "\n"
}

// describeDone gives "scan 8 of 8, files 3 of 20".
func describeDone(status job.Status) string {
	var parts []string
	for _, stage := range status.Stages {
		if stage.Total > 0 {
			parts = append(parts, fmt.Sprintf("%s %d of %d", stage.Name, stage.Done, stage.Total))
		} else {
			parts = append(parts, fmt.Sprintf("%s %d", stage.Name, stage.Done))
		}
	}
	if status.Files > 0 {
		parts = append(parts, fmt.Sprintf("files %d of %d", status.Files-len(status.Missing), status.Files))
	}
	if len(parts) == 0 {
		return "nothing yet"
	}
	return strings.Join(parts, ", ")
}
