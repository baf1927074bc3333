package cmd

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"fmriprep-go/convert"
	"fmriprep-go/internal/job"
	"fmriprep-go/internal/manifest"
	"fmriprep-go/internal/plan"
	"fmriprep-go/internal/shard"
	"fmriprep-go/internal/transform"
)

// clipsOptions are the flags of clips. Its check fills in the rest of Options.
type clipsOptions struct {
	convert.Options
	input inputOptions
}

func newClipsCommand() *cobra.Command {
	options := clipsOptions{Command: manifest.Clips}
	cmd := &cobra.Command{
		Use:     "clips --dataset NAME [--root DIR|URL] [--out DIR]",
		GroupID: groupPrepare,
		Short:   "Cut a dataset into clips, and write them as shuffled shards",
		Long: `Cut every run of a dataset into clips of a few frames, transform and label them,
and write each split as shuffled shards of a fixed size.

A run is one recording, a clip is a window of its frames, a split is a part such
as train or test, and a shard is a file of clips. The root's subjects_NAME.txt
files define the splits, unless --split or --split-ratio does.`,
		Example: `  fmriprep-go clips --dataset hcp --demo --out demo-clips
  fmriprep-go clips --dataset hcp --root /data/hcp-flat --ungsr --dtype float16
  fmriprep-go clips --dataset hcp --root /data/hcp-flat --mode event --target trial_type --dry-run
  fmriprep-go clips --dataset nsd --root /data/nsd-flat --mode event --where sub=1 \
    --split-by nsd_id --split test=shared1000.npy --split train=rest`,
	}
	addInputFlags(cmd, &options.input)
	addFilterFlags(cmd, &options.input)
	addClippingFlags(cmd, &options.Options)
	addTransformFlags(cmd, &options.Options)
	addStormFlags(cmd, &options.Options)
	addLabelFlags(cmd, &options.Options)
	addSplitFlags(cmd, &options.Options)
	addShardFlags(cmd, &options.Options)
	command := conversionCommand(&options.Options)
	command.check = func(cmd *cobra.Command, _ []string) error { return options.check(cmd) }
	command.defaultOut, command.outHelp = func() string { return options.Dataset + "-clips" }, "./DATASET-clips"
	command.attach(cmd)
	setFlagHeadings(cmd, map[string]string{
		"dataset": "Input", "mode": "Clipping", "ungsr": "Transform, in this order", "valid-from": "TCIR",
		"target": "Labels and splits", "format": "Output",
	})
	cmd.Args = refuseOperands
	return cmd
}

// refuseOperands names the usual cause of one: a pattern that the shell has expanded.
func refuseOperands(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) == 0:
		return nil
	case cmd.Flags().Changed("input"):
		return usagef("%q belongs to no flag: put quotes around the pattern of --input, or repeat --input", forPeople(args[0]))
	}
	return usagef("%q belongs to no flag: name the data with --root or --input", forPeople(args[0]))
}

// conversionCommand returns what clips and convert have in common.
func conversionCommand(options *convert.Options) *jobCommand {
	var opened *convert.Job
	return &jobCommand{
		open: func(ctx context.Context, env job.Env, out string) (_ job.Job, _ func(), err error) {
			if opened, err = convert.New(ctx, env, *options, out); err != nil {
				return nil, nil, err
			}
			return opened, opened.Close, nil
		},
		dryRun: func(ctx context.Context, runner job.Runner, _ job.Job) ([]byte, error) {
			estimate, err := opened.DryRun(ctx, runner)
			if err != nil {
				return nil, err
			}
			return job.Marshal(estimate)
		},
		summarize: func(w io.Writer, result jobResult) error { return summarizeConversion(w, result, opened.Written()) },
	}
}

func addClippingFlags(cmd *cobra.Command, o *convert.Options) {
	flags := cmd.Flags()
	addChoiceFlag(cmd, &o.Mode, "mode", plan.Seq, []string{plan.Seq, plan.Event, plan.Random}, "start clips at even distances, at events or at random")
	addIntFlag(cmd, &o.Frames, "frames", 16, "put `N` frames in a clip")
	addIntFlag(cmd, &o.Step, "step", 1, "take every `K`-th frame")
	addIntFlag(cmd, &o.Stride, "stride", 0, "seq: start a clip every `S` frames (default: frames times step)")
	flags.BoolVar(&o.Jitter, "jitter", false, "seq: shift each run's starts by a seeded offset below the stride")
	flags.Float64Var(&o.Oversample, "oversample", 1, "random: draw `X` times as many clips as fit end to end")
	addChoiceFlag(cmd, &o.Pick, "pick", plan.All, []string{plan.All, plan.First, plan.Random}, "keep all clips of a run, or one")
	flags.Float64Var(&o.Delay, "delay", 0, "event: add `SECONDS` to each onset (default: hcp 2.88, nsd 3, else 0)")
	addChoiceFlag(cmd, &o.PerEvent, "per-event", "", []string{plan.Fit, plan.One}, "event: as many clips as the duration holds, or one (default: hcp fit, else one)")
	flags.StringSliceVar(&o.Conditions, "conditions", nil, "event: keep the trial types `A,B|all` (default: hcp the usual 21, else all)")
	flags.StringVar(&o.TimeArray, "time-array", "", "generic: make the array `NAME` start at 0 in each clip")
}

func addTransformFlags(cmd *cobra.Command, o *convert.Options) {
	flags := cmd.Flags()
	flags.BoolVar(&o.UnGSR, "ungsr", false, "undo global signal regression and z-score again")
	flags.StringVar(&o.ROI, "roi", "", "keep only the pixels that are also in `MASK.npy`")
	flags.StringVar(&o.Parcellate, "parcellate", "", "take the mean of each non-zero label of `ATLAS.npy`")
	addChoiceFlag(cmd, &o.Normalize, "normalize", "", []string{transform.PerFrame, transform.PerClip}, "z-score over the kept pixels")
	flags.Float64Var(&o.Clamp, "clamp", 0, "limit values to plus or minus `X`")
	addChoiceFlag(cmd, &o.Layout, "layout", "masked", []string{"masked", convert.Image}, "write bold.npy (T, D) or image.npy (1, T, H, W)")
	flags.StringVar(&o.Pad, "pad", "", "centre the flat map in `HxW` pixels")
	addChoiceFlag(cmd, &o.DType, "dtype", "", []string{convert.SourceDType, "float16", "float32"}, "type of the values (default: the source's, or float32 for values computed from uint8)")
	flags.BoolVar(&o.RunStats, "run-stats", false, "add the run's stored mean.npy and std.npy to each clip")
}

func addValidFromFlag(cmd *cobra.Command, year *int) {
	addIntFlag(cmd, year, "valid-from", 2015, "tcir: storms from `YEAR` on are valid, earlier ones train")
}

func addStormFlags(cmd *cobra.Command, o *convert.Options) {
	addValidFromFlag(cmd, &o.ValidFrom)
	flags := cmd.Flags()
	flags.StringSliceVar(&o.Channels, "channels", nil, "tcir: keep these `NAMES` of IR1,WV,VIS,PMW, in this order (default: all)")
	addIntFlag(cmd, &o.Crop, "crop", 0, "tcir: keep the centred square of `N` pixels a side")
}

func addLabelFlags(cmd *cobra.Command, o *convert.Options) {
	flags := cmd.Flags()
	flags.StringVar(&o.Target, "target", "", "label each clip with this `FIELD` of its run or event")
	addChoiceFlag(cmd, &o.TargetType, "target-type", "", []string{manifest.Class, manifest.Value}, "write an id or a float32 (default: value for numbers of --labels or TCIR, else class)")
	flags.StringVar(&o.ClassMap, "class-map", "", "take ids from `FILE`: JSON {label: id}, or a .npy indexed by nsd_id")
	flags.StringVar(&o.Labels, "labels", "", "add fields to runs from the table `FILE` of subjects")
	flags.StringVar(&o.LabelsKey, "labels-key", "", "the `COLUMN` of --labels that names subjects (default: subject, sub and the like)")
	flags.StringSliceVar(&o.KeepFields, "keep-fields", nil, "let the columns `A,B` of --labels into the output, beside the target")
}

func addSplitFlags(cmd *cobra.Command, o *convert.Options) {
	flags := cmd.Flags()
	flags.StringArrayVar(&o.Splits, "split", nil, "define a split by `NAME=FILE`, NAME=1,2, NAME=0-9 or NAME=rest; repeatable")
	flags.StringSliceVar(&o.SplitRatio, "split-ratio", nil, "divide whole groups by `SHARES`, such as train=0.8,val=0.1,test=0.1")
	flags.StringVar(&o.Groups, "groups", "", "keep together the families in `FILE|subject`; subject says that none are related")
	addIntFlag(cmd, &o.SplitSeed, "split-seed", 0, "seed `N` of --split-ratio")
}

func addShardFlags(cmd *cobra.Command, o *convert.Options) {
	var formats []string
	for _, format := range shard.Formats {
		formats = append(formats, format.Name())
	}
	flags := cmd.Flags()
	flags.StringVar(&o.SplitBy, "split-by", "sub", "split by the values of `FIELD`; shard is the input tar's number")
	flags.BoolVar(&o.PurgeOverlap, "purge-overlap", false, "drop the clips of train that share a frame with another split")
	addChoiceFlag(cmd, &o.Format, "format", formats[0], formats, "the kind of shard")
	addIntFlag(cmd, &o.ShardSize, "shard-size", 0, "put `N` clips in every shard but a split's last (default: about 512 MB)")
	addIntFlag(cmd, &o.NumShards, "num-shards", 0, "instead, deal each split evenly into `K` shards")
	flags.BoolVar(&o.DropRemainder, "drop-remainder", false, "drop a split's last shard if it is short")
	addIntFlag(cmd, &o.Seed, "seed", 0, "seed `N` of the shuffle and of random starts")
	flags.BoolVar(&o.NoShuffle, "no-shuffle", false, "keep the input's order")
}
