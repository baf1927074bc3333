package cmd

import (
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/plan"
)

// inputOptions are the flags that say which dataset a command reads, and how.
type inputOptions struct {
	source  dataset.Source
	reading dataset.Reading
	where   []string
	onError string
	shards  string
}

// The flags of addInputFlags, for flagRules.
const (
	tarFlags   = "input shards keys events arrays mask tr"
	inputFlags = "dataset root demo where on-error " + tarFlags
)

// addSourceFlags adds the flags that find a dataset.
func addSourceFlags(cmd *cobra.Command, source *dataset.Source, datasets []string) {
	addChoiceFlag(cmd, &source.Dataset, "dataset", "", datasets, "the kind of dataset")
	cmd.Flags().StringVar(&source.Root, "root", "", "the dataset's `DIR|URL` (default: $HCP_FLAT_ROOT, $NSD_FLAT_ROOT or the current folder)")
	cmd.Flags().BoolVar(&source.Demo, "demo", false, "generate a small synthetic dataset and run on it")
}

// addInputFlags adds all but --where and --on-error, which addFilterFlags does.
func addInputFlags(cmd *cobra.Command, o *inputOptions) {
	addSourceFlags(cmd, &o.source, dataset.Names)
	flags := cmd.Flags()
	flags.StringArrayVar(&o.source.Inputs, "input", nil, "tars by `PATTERN`: a glob, {0000..0099}, a URL, pipe:COMMAND or -; repeatable")
	flags.StringVar(&o.shards, "shards", "", "only the input tars with these `NUMBERS`, such as 0-9,15")
	flags.StringSliceVar(&o.source.Keys, "keys", nil, "join the parallel tar trees `A,B` under the root by sample key")
	flags.StringSliceVar(&o.reading.Arrays, "arrays", nil, "generic: the members `A.npy,B.npy` whose first axis is time (default: bold.npy)")
	flags.StringVar(&o.reading.Events, "events", "", "take events from the table `FILE`, in place of the runs' own")
	flags.StringVar(&o.reading.Mask, "mask", "", "use the mask in `FILE`, in place of the dataset's")
	flags.Float64Var(&o.reading.TR, "tr", 0, "take frames to be `SECONDS` apart; never resamples (default: from the layout)")
}

func addFilterFlags(cmd *cobra.Command, o *inputOptions) {
	cmd.Flags().StringArrayVar(&o.where, "where", nil, "keep runs or events with `FIELD=V1,V2`, or with != all others; repeatable")
	addChoiceFlag(cmd, &o.onError, "on-error", "fail", []string{"fail", "skip"}, "what to do with a run that has bad content")
}

// check finds usage errors, and completes source and reading.
func (o *inputOptions) check(cmd *cobra.Command) (err error) {
	if o.source.Dataset == "" {
		return usagef("name the dataset with --dataset %s", strings.Join(dataset.Names, "|"))
	}
	if err := checkFlags(cmd, []flagRule{
		{"root input keys", !o.source.Demo, "with --demo"},
		{tarFlags + " on-error", o.source.Dataset != dataset.TCIR, "for TCIR"},
		{"arrays", o.source.Dataset == dataset.Generic, "without --dataset generic"},
	}); err != nil {
		return err
	}
	if err := refuseEmpty(cmd, inputFlags); err != nil {
		return err
	}
	if tr := o.reading.TR; cmd.Flags().Changed("tr") && !(tr > 0 && tr < math.Inf(1)) {
		return usagef("--tr must be a positive number of seconds")
	}
	if o.shards != "" {
		if o.source.Shards, err = dataset.ParseRanges(o.shards); err != nil {
			return usagef("--shards: %w", err)
		}
	}
	for i, name := range o.reading.Arrays {
		o.reading.Arrays[i] = arrayMember(name)
	}
	for flag, names := range map[string][]string{"arrays": o.reading.Arrays, "keys": o.source.Keys} {
		if len(slices.Compact(slices.Sorted(slices.Values(names)))) < len(names) {
			return usagef("--%s has a name twice", flag)
		}
	}
	_, err = plan.ParseWhere(o.where)
	return asUsage(err)
}

func arrayMember(name string) string {
	return strings.TrimSuffix(strings.TrimSpace(name), ".npy") + ".npy"
}

// refuseEmpty catches an unset shell variable, which would otherwise read as an absent flag.
func refuseEmpty(cmd *cobra.Command, names string) error {
	for name := range strings.FieldsSeq(names) {
		if cmd.Flags().Changed(name) && slices.Contains(flagValues(cmd.Flags().Lookup(name)), "") {
			return usagef("--%s is empty", name)
		}
		items, _ := cmd.Flags().GetStringSlice(name) // other kinds of flag have none
		if slices.ContainsFunc(items, func(item string) bool { return strings.TrimSpace(item) == "" }) {
			return usagef("--%s has an empty item", name)
		}
	}
	return nil
}
