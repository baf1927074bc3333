package cmd

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/job"
	"fmriprep-go/internal/manifest"
	"fmriprep-go/internal/stats"
)

type statsOptions struct {
	input     inputOptions
	output    string
	validFrom int
	quick     bool
	html      string
}

func newStatsCommand() *cobra.Command {
	var options statsOptions
	cmd := &cobra.Command{
		Use:     "stats [OUT | --dataset NAME --root DIR]",
		GroupID: groupInspect,
		Short:   "Describe a dataset or an output, and list the runs that stand out",
		Long: `Describe a dataset, or an output of clips or convert, in one pass: runs, subjects,
frames and hours by split and task; classes; lengths; the values' mean, std, range
and histogram; overlap between splits; and the runs that stand out.

With no arguments it takes the current folder, then $HCP_FLAT_ROOT or
$NSD_FLAT_ROOT. Values that are not finite are counted, and are no error.`,
		Example: `  fmriprep-go stats --dataset hcp --demo --html report.html
  fmriprep-go stats --dataset hcp --root /data/hcp-flat --quick
  fmriprep-go stats hcp-clips --json`,
		Args: cobra.MaximumNArgs(1),
	}
	addInputFlags(cmd, &options.input)
	addFilterFlags(cmd, &options.input)
	addValidFromFlag(cmd, &options.validFrom)
	flags := cmd.Flags()
	flags.BoolVar(&options.quick, "quick", false, "count only, and read no signal")
	flags.StringVar(&options.html, "html", "", "also write the report, with charts and maps, to the self-contained page `FILE`")
	command := jobCommand{check: options.check, open: options.open, report: options.report}
	return command.attach(cmd)
}

func (o *statsOptions) check(cmd *cobra.Command, args []string) error {
	if err := refuseEmpty(cmd, "html root"); err != nil {
		return err
	}
	if err := o.settleSubject(cmd, args); err != nil {
		return err
	}
	if o.output != "" {
		return checkFlags(cmd, []flagRule{{inputFlags + " valid-from", false, "with an output folder"}})
	}
	storms := o.input.source.Dataset == dataset.TCIR
	if err := cmp.Or(checkFlags(cmd, []flagRule{{"valid-from", storms, "without --dataset tcir"}}), checkValidFrom(o.validFrom)); err != nil {
		return err
	}
	if !storms {
		o.validFrom = 0
	}
	return o.input.check(cmd)
}

// settleSubject decides which output or dataset is meant.
func (o *statsOptions) settleSubject(cmd *cobra.Command, args []string) error {
	source := &o.input.source
	switch {
	case len(args) == 1 && args[0] == "":
		return usagef("the folder's name is empty")
	case len(args) == 1 && (isOutput(args[0]) || source.Dataset == "" && len(datasetsIn(args[0])) == 0):
		o.output = args[0]
		return nil
	case len(args) == 1:
		source.Root = args[0]
		if err := checkFlags(cmd, []flagRule{{"root demo", false, "with a folder as the operand"}}); err != nil {
			return err
		}
	}
	if source.Dataset != "" || source.Demo || source.Root == "" && len(source.Inputs) > 0 {
		return nil
	}
	switch {
	case source.Root == "" && isOutput("."):
		o.output = "."
		return nil
	case source.Root != "" && isOutput(source.Root):
		return usagef("%s is an output: name it without --root", source.Root)
	}
	found := datasetsIn(cmp.Or(source.Root, "."))
	if len(found) == 0 && source.Root == "" {
		found = slices.DeleteFunc(slices.Sorted(maps.Keys(dataset.RootVariables)), func(name string) bool { return os.Getenv(dataset.RootVariables[name]) == "" })
	} else {
		source.Root = cmp.Or(source.Root, ".")
	}
	switch {
	case len(found) == 1:
		source.Dataset = found[0]
	case len(found) > 1:
		return usagef("choose a dataset with --dataset %s", strings.Join(found, "|"))
	case source.Root == "":
		return usagef("the current folder holds no output and no dataset: name an output, or pass --dataset and --root\n" +
			"to try the command on synthetic data, pass --dataset hcp --demo")
	}
	return nil
}

func isOutput(folder string) bool {
	command := job.CommandOf(folder)
	return command == manifest.Clips || command == manifest.Convert
}

func datasetsIn(folder string) []string {
	return slices.DeleteFunc(slices.Clone(dataset.Names), func(name string) bool { return name == dataset.Generic || !dataset.InFolder(name, folder) })
}

func (o *statsOptions) open(ctx context.Context, env job.Env, folder string) (job.Job, func(), error) {
	if o.html != "" {
		if err := pageFile.check(o.html); err != nil {
			return nil, nil, err
		}
	}
	opened, err := stats.Open(ctx, env, stats.Options{
		Output: o.output, Source: o.input.source, Reading: o.input.reading,
		Where: o.input.where, OnError: o.input.onError, ValidFrom: o.validFrom, Quick: o.quick,
	}, folder)
	if errors.Is(err, manifest.ErrNoOutput) {
		return nil, nil, fmt.Errorf("%w\nif it is a dataset, say which with --dataset %s", err, strings.Join(dataset.Names, "|"))
	}
	if err != nil {
		return nil, nil, err
	}
	return opened, opened.Close, nil
}

func (o *statsOptions) report(cmd *cobra.Command, result jobResult) error {
	var done stats.Manifest
	if err := json.Unmarshal(result.Manifest, &done); err != nil {
		return err
	}
	if o.html != "" {
		page, err := stats.Page(&done.Report, result.Out)
		if err != nil {
			return err
		}
		if err := pageFile.write(o.html, page); err != nil {
			return err
		}
	}
	if result.JSON {
		return printJSON(cmd, done.Report)
	}
	return printText(cmd, func(w io.Writer) error {
		summarizeStats(w, &done.Report)
		if o.html != "" {
			fmt.Fprintf(w, "Wrote %s.\n", o.html)
		}
		return nil
	})
}
