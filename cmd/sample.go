package cmd

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"fmriprep-go/internal/job"
	"fmriprep-go/internal/mix"
)

func newSampleCommand() *cobra.Command {
	var options mix.Options
	cmd := &cobra.Command{
		Use:     "sample --source NAME=PATH... --epoch-size N --out DIR",
		GroupID: groupPrepare,
		Short:   "Plan each rank's epochs over several datasets",
		Long: `Plan which items each rank reads in each epoch, over several datasets, in exact
proportions and with the odds of their weights.

It writes epoch-0000.npy and so on: int64 arrays whose row r holds rank r's
indices into the sources, laid end to end. A flag that takes a COLUMN can be
repeated as NAME=COLUMN for single sources.`,
		Example: `  fmriprep-go sample --source hcp=hcp-clips/train --source nsd=nsd-clips/train \
    --fraction hcp=0.7 --fraction nsd=0.3 --epoch-size 25600 --ranks 8 --epochs 100 --out plans
  fmriprep-go sample --source all=items.csv --weight-column weight --epoch-size 1000 --out plans`,
	}
	addSampleFlags(cmd, &options)
	command := jobCommand{
		check: func(*cobra.Command, []string) error {
			_, err := mix.NewJob(job.Env{}, options)
			return err
		},
		open: func(_ context.Context, env job.Env, _ string) (job.Job, func(), error) {
			opened, err := mix.NewJob(env, options)
			return opened, nil, err
		},
		summarize: summarizeSample,
		local:     true,
	}
	return command.attach(cmd)
}

func addSampleFlags(cmd *cobra.Command, o *mix.Options) {
	flags := cmd.Flags()
	flags.StringArrayVar(&o.Sources, "source", nil, "a split's folder or any table, as `NAME=PATH`; repeatable")
	flags.StringArrayVar(&o.Fractions, "fraction", nil, "a source's share of each epoch, as `NAME=F`; repeatable, and they sum to 1")
	addIntFlag(cmd, &o.EpochSize, "epoch-size", 0, "draw `N` items an epoch over all ranks; a multiple of R times B")
	addIntFlag(cmd, &o.Ranks, "ranks", 1, "plan for `R` processes that train together")
	addIntFlag(cmd, &o.BatchSize, "batch-size", 1, "a rank takes `B` items in a step")
	addIntFlag(cmd, &o.Epochs, "epochs", 1, "plan `E` epochs")
	addIntFlag(cmd, &o.FirstEpoch, "first-epoch", 0, "start at epoch `K`")
	addIntFlag(cmd, &o.Seed, "seed", 0, "seed `N` of the draws")
	flags.StringArrayVar(&o.WeightColumn, "weight-column", nil, "take each row's odds from `COLUMN`")
	flags.StringArrayVar(&o.Balance, "balance", nil, "make each value of `FIELD` equally likely; draws with replacement")
	flags.StringSliceVar(&o.Replacement, "replacement", []string{"auto"}, "sources drawn with replacement: `auto|always|NAME,...`")
	flags.StringArrayVar(&o.GroupBy, "group-by", nil, "rows with one value of `COLUMN` are one item")
	flags.BoolVar(&o.BatchByDataset, "batch-by-dataset", false, "at each step all ranks draw from one source")
	flags.StringArrayVar(&o.BatchByLength, "batch-by-length", nil, "with --batch-by-dataset: a step's items are alike in `COLUMN`")
	_ = cmd.MarkFlagRequired("epoch-size") // the flag exists
}

func summarizeSample(w io.Writer, result jobResult) error {
	var manifest mix.Manifest
	if err := json.Unmarshal(result.Manifest, &manifest); err != nil {
		return err
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "source\toffset\titems\tquota\treplacement")
	for _, source := range manifest.Sources {
		replacement := "no"
		if source.Replacement {
			replacement = "yes"
		}
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%s\n", source.Name, source.Offset, source.Size, source.Quota, replacement)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	if epochs := countOf(len(manifest.Files), "epoch"); result.AlreadyDone {
		fmt.Fprintf(w, "%s is already complete, with %s.\n", result.Out, epochs)
	} else {
		fmt.Fprintf(w, "Planned %s in %s in %s.\n", epochs, result.Out, formatDuration(result.Elapsed))
	}
	return nil
}
