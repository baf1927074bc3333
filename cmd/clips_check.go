package cmd

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"fmriprep-go/convert"
	"fmriprep-go/events"
	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/manifest"
	"fmriprep-go/internal/plan"
	"fmriprep-go/internal/tcir"
)

const signalFlags = "ungsr roi parcellate normalize clamp layout pad"

// check finds usage errors, fills in the defaults that depend on other flags,
// and zeroes the options that have no meaning.
func (o *clipsOptions) check(cmd *cobra.Command) error {
	if err := o.takeInput(cmd); err != nil {
		return err
	}
	if o.Target == "" && strings.HasSuffix(strings.ToLower(o.ClassMap), ".npy") {
		o.Target = events.NSDImage
	}
	if o.TimeArray != "" {
		o.TimeArray = arrayMember(o.TimeArray)
	}
	err := cmp.Or(
		refuseEmpty(cmd, "conditions time-array roi parcellate pad target class-map labels labels-key keep-fields split-by"),
		checkFlags(cmd, o.rules()), o.checkNumbers(cmd), o.checkCombinations(), o.checkSplits(cmd), checkStorms(cmd, &o.Options),
	)
	if err == nil {
		o.fillDefaults(cmd)
	}
	return err
}

func (o *clipsOptions) takeInput(cmd *cobra.Command) error {
	err := o.input.check(cmd)
	o.Source, o.Reading, o.Where, o.OnError = o.input.source, o.input.reading, o.input.where, o.input.onError
	return err
}

func (o *clipsOptions) rules() []flagRule {
	storms := o.Dataset == dataset.TCIR
	return []flagRule{
		{"stride jitter", o.Mode == plan.Seq, "without --mode seq"},
		{"oversample", o.Mode == plan.Random, "without --mode random"},
		{"delay per-event conditions events", o.Mode == plan.Event, "without --mode event"},
		{"valid-from channels crop", storms, "without --dataset tcir"},
		{signalFlags + " run-stats labels", !storms, "for TCIR"},
		{"split split-ratio split-by groups purge-overlap", !storms, "for TCIR, whose storms are split by year: see --valid-from"},
		{signalFlags + " dtype mask", len(o.Arrays) == 0 || slices.ContainsFunc(o.Arrays, dataset.IsBold), "where --arrays has no bold.npy: others are copied as they are"},
		{signalFlags + " dtype", !dataset.IsBold(o.TimeArray), "where bold.npy is the --time-array"},
		{"time-array", slices.Contains(o.Arrays, o.TimeArray), "unless it is one of --arrays"},
		{"pad", o.Parcellate == "", "with --parcellate"},
		{"target-type class-map", o.Target != "", "without --target"},
		{"class-map", o.TargetType != manifest.Value, "with --target-type value"},
		{"labels-key keep-fields", o.Labels != "", "without --labels"},
		{"split-by", len(o.Splits)+len(o.SplitRatio) > 0 || o.SplitBy == events.Subject, "without --split or --split-ratio"},
		{"seed", !o.NoShuffle || o.Jitter || o.Mode == plan.Random || o.Pick == plan.Random, "with --no-shuffle, since nothing else is random"},
		{"shard-size drop-remainder", o.NumShards == 0, "with --num-shards"},
	}
}

func (o *clipsOptions) checkNumbers(cmd *cobra.Command) error {
	const mostFrames, mostOversample, mostSeconds = 1 << 24, 10_000, 1e9
	for _, n := range []struct {
		flag        string
		value, most int
	}{
		{"frames", o.Frames, mostFrames},
		{"step", o.Step, dataset.MaxFrames / max(o.Frames, 1)},
		{"stride", o.Stride, dataset.MaxFrames},
		{"shard-size", o.ShardSize, plan.MaxClips},
		{"num-shards", o.NumShards, plan.MaxShards},
	} {
		if cmd.Flags().Changed(n.flag) && (n.value < 1 || n.value > n.most) {
			return usagef("--%s must be from 1 to %d", n.flag, n.most)
		}
	}
	switch {
	case !(o.Oversample > 0 && o.Oversample <= mostOversample):
		return usagef("--oversample must be above 0 and at most %d", mostOversample)
	case !(math.Abs(o.Delay) <= mostSeconds):
		return usagef("--delay must be a number of seconds")
	case cmd.Flags().Changed("clamp") && !(float32(o.Clamp) > 0 && o.Clamp <= math.MaxFloat32):
		return usagef("--clamp must be a positive number")
	}
	_, _, err := convert.ParsePad(o.Pad)
	return err
}

func (o *clipsOptions) checkCombinations() error {
	switch {
	case o.Parcellate != "" && o.Layout == convert.Image:
		return usagef("--layout image has no meaning with --parcellate: parcels are not pixels")
	case o.Mode == plan.Event && o.Dataset == dataset.TCIR:
		return usagef("--mode event has no meaning for TCIR, which has no events")
	case o.Mode == plan.Event || o.Dataset == dataset.Generic || o.Labels != "":
		return nil
	}
	where, err := plan.ParseWhere(o.Where)
	for _, name := range append(where.Fields(), o.Target, o.SplitBy) {
		if name == events.TrialType || name == events.NSDImage {
			return usagef("%s is a field of events, so it needs --mode event", name)
		}
	}
	return err
}

// checkSplits also serves the split command.
func (o *clipsOptions) checkSplits(cmd *cobra.Command) error {
	byRatio, bySubject := len(o.SplitRatio) > 0, o.SplitBy == events.Subject
	if err := cmp.Or(refuseEmpty(cmd, "split split-ratio groups"), checkFlags(cmd, []flagRule{
		{"split", !byRatio, "with --split-ratio"},
		{"split-seed", byRatio, "without --split-ratio"},
		{"groups", bySubject || byRatio || o.Groups != convert.EachSubject, "with --split-by " + o.SplitBy + ", which lets splits share subjects"},
	})); err != nil {
		return err
	}
	for _, spec := range o.Splits {
		if _, _, err := dataset.CutSplit(spec); err != nil {
			return err
		}
	}
	if _, err := plan.ParseRatio(o.SplitRatio); err != nil {
		return err
	}
	if byRatio && o.Dataset == dataset.HCP && o.Groups == "" {
		return usagef("HCP has twins, who must not be in two splits: pass --groups with a table of subjects and families, or --groups subject to accept the leak")
	}
	return nil
}

func checkValidFrom(year int) error {
	if year < 1900 || year > 9999 {
		return usagef("--valid-from must be a year of four digits")
	}
	return nil
}

// checkStorms also serves the convert command.
func checkStorms(cmd *cobra.Command, o *convert.Options) error {
	if cmd.Flags().Changed("crop") && o.Crop < 1 {
		return usagef("--crop must be at least 1")
	}
	_, err := tcir.ParseChannels(o.Channels)
	return cmp.Or(checkValidFrom(o.ValidFrom), refuseEmpty(cmd, "channels"), err)
}

var defaultDelays = map[string]float64{dataset.HCP: 2.88, dataset.NSD: 3}

func (o *clipsOptions) fillDefaults(cmd *cobra.Command) {
	switch o.Mode {
	case plan.Seq:
		o.Stride = cmp.Or(o.Stride, o.Frames*o.Step)
	case plan.Event:
		o.fillEventDefaults(cmd)
	}
	if o.Mode != plan.Random {
		o.Oversample = 0
	}
	if o.Dataset == dataset.TCIR {
		o.SplitBy, o.Layout, o.OnError = "", "", ""
	} else {
		o.ValidFrom = 0
	}
}

func (o *clipsOptions) fillEventDefaults(cmd *cobra.Command) {
	if !cmd.Flags().Changed("delay") {
		o.Delay = defaultDelays[o.Dataset]
	}
	for i, condition := range o.Conditions {
		o.Conditions[i] = strings.TrimSpace(condition)
	}
	perEvent, conditions := plan.One, []string(nil)
	if o.Dataset == dataset.HCP {
		perEvent, conditions = plan.Fit, events.HCPConditions
	}
	switch o.PerEvent = cmp.Or(o.PerEvent, perEvent); {
	case len(o.Conditions) == 0:
		o.Conditions = conditions
	case slices.Equal(o.Conditions, []string{plan.All}):
		o.Conditions = nil
	default:
		o.Conditions = slices.Compact(slices.Sorted(slices.Values(o.Conditions)))
	}
}
