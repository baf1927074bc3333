// Package cmd is the command line: flags, progress, messages and exit codes.
//
// A command is a constructor, an options struct and a run function. One that
// fills a folder is built on jobCommand, as sample.go shows; any other sets
// RunE, and calls withEnv if it has work to show progress of. Results go to
// cmd.OutOrStdout(), through printText or printJSON.
package cmd

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

const program = "fmriprep-go"

// The groups of the help, for cobra.Command.GroupID.
const (
	groupPrepare = "prepare"
	groupInspect = "inspect"
	groupCluster = "cluster"
)

// version is set by release builds: -ldflags "-X fmriprep-go/cmd.version=v1.2.3".
var version string

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// NewRoot returns the whole tree of commands, with fresh options.
func NewRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   program,
		Short: "Turn fMRI and storm datasets into shuffled training shards",
		Long: `fmriprep-go turns fMRI WebDataset tars and TCIR's HDF5 files into shuffled
training shards. It is unrelated to fMRIPrep.

A job that was stopped resumes when you run the same command again.
Exit status: 0 done, 1 failed, 2 wrong usage, 130 or 143 interrupted.`,
		Example: `  fmriprep-go clips --dataset hcp --demo --out demo-clips
  fmriprep-go clips --dataset hcp --root /data/hcp-flat --ungsr --out hcp-clips
  fmriprep-go verify hcp-clips
  fmriprep-go slurm --tasks 32 --wait -- clips --dataset hcp --root /data/hcp-flat`,
		Version:           buildVersion(),
		SilenceUsage:      true,
		SilenceErrors:     true,
		DisableAutoGenTag: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return applyConfig(cmd) },
	}
	root.SetHelpFunc(showHelp)
	root.AddGroup(
		&cobra.Group{ID: groupPrepare, Title: "Prepare data:"},
		&cobra.Group{ID: groupInspect, Title: "Inspect data:"},
		&cobra.Group{ID: groupCluster, Title: "Run on a cluster:"},
	)
	root.AddCommand(
		newClipsCommand(),
		newConvertCommand(),
		newSplitCommand(),
		newSampleCommand(),
		newJoinCommand(),
		newDemoCommand(),
		newStatsCommand(),
		newPreviewCommand(),
		newVerifyCommand(),
		newStatusCommand(),
		newSlurmCommand(),
		newTaskCommand(),
	)
	for _, command := range root.Commands() {
		command.Flags().SortFlags = false // related flags stay together
		markFailures(command)
	}
	return root
}

// showHelp is cobra's help, without pflag's note on every switch.
func showHelp(cmd *cobra.Command, _ []string) {
	const note = "[=true|false]"
	usage := strings.ReplaceAll(cmd.UsageString(), note, strings.Repeat(" ", len(note)))
	fmt.Fprintf(cmd.OutOrStdout(), "%s\n\n%s", strings.TrimSpace(cmp.Or(cmd.Long, cmd.Short)), usage)
}
