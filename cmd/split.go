package cmd

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"fmriprep-go/convert"
	"fmriprep-go/events"
	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/job"
)

type splitOptions struct {
	clipsOptions
	out             string
	workers         workerCount
	overwrite, json bool
}

func newSplitCommand() *cobra.Command {
	options := splitOptions{SplitBy: events.Subject}
	cmd := &cobra.Command{
		Use:     "split --dataset NAME --split-ratio SHARES --out DIR",
		GroupID: groupPrepare,
		Short:   "Divide a dataset's subjects, and write only the lists",
		Long: `Divide a dataset's subjects as clips would, and write only subjects_NAME.txt for
each split. In the dataset's root, these lists become the splits of every later job.`,
		Example: `  fmriprep-go split --dataset hcp --root /data/hcp-flat --groups families.csv \
    --split-ratio train=0.8,val=0.1,test=0.1 --out lists`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return options.run(cmd) },
	}
	addInputFlags(cmd, &options.input)
	addFilterFlags(cmd, &options.input)
	addSplitFlags(cmd, &options.Options)
	cmd.Flags().StringVar(&options.out, "out", "", "write to `DIR` (required)")
	cmd.Flags().BoolVar(&options.overwrite, "overwrite", false, "replace lists of the same names that hold other subjects")
	cmd.Flags().BoolVar(&options.json, "json", false, "print the subjects of each split as JSON")
	addWorkersFlag(cmd, &options.workers)
	addConfigFlag(cmd)
	_ = cmd.MarkFlagRequired("out") // the flag exists
	return cmd
}

func (o *splitOptions) check(cmd *cobra.Command) error {
	switch err := o.takeInput(cmd); {
	case err != nil:
		return err
	case o.Dataset == dataset.TCIR:
		return usagef("TCIR has no subjects: its storms are split by year")
	case len(o.SplitRatio)+len(o.Splits) == 0:
		return usagef("say how to divide the subjects with --split-ratio or --split")
	}
	return cmp.Or(checkFlags(cmd, []flagRule{{"events tr", false, "for split"}}), checkFolder("out", o.out), o.checkSplits(cmd))
}

func (o *splitOptions) run(cmd *cobra.Command) error {
	if err := o.check(cmd); err != nil {
		return asUsage(err)
	}
	var subjects map[string][]string
	if err := withEnv(cmd, o.workers, func(env job.Env) error {
		opened, err := convert.New(cmd.Context(), env, o.Options, "")
		if err != nil {
			return err
		}
		defer opened.Close()
		subjects, err = opened.Subjects(cmd.Context())
		return err
	}); err != nil {
		return err
	}
	if err := convert.WriteSubjects(o.out, subjects, o.overwrite); err != nil {
		return err
	}
	if o.json {
		return printJSON(cmd, subjects)
	}
	return printText(cmd, func(w io.Writer) error {
		for _, name := range slices.Sorted(maps.Keys(subjects)) {
			fmt.Fprintf(w, "%s: %s\n", filepath.Join(o.out, dataset.SubjectList(name)), countOf(len(subjects[name]), "subject"))
		}
		return nil
	})
}
