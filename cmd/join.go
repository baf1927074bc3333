package cmd

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/job"
	"fmriprep-go/internal/join"
)

type joinOptions struct {
	join.Options
	shards string
}

func newJoinCommand() *cobra.Command {
	var options joinOptions
	cmd := &cobra.Command{
		Use:     "join --root DIR --keys a,b --out DIR",
		GroupID: groupPrepare,
		Short:   "Merge parallel trees of tars by sample key",
		Long: `Merge ROOT/a/X.tar and ROOT/b/X.tar into OUT/X.tar. Samples are paired by key,
never by position, and keep the first tree's order. The member ID.EXT of the
tree a becomes ID.a.EXT; a / in a tree's name becomes _.

A pattern of --include or --exclude fits a joined extension, or what follows any
of its dots: npy, bold.npy, fmri.bold.npy and 'fmri.*' all fit ID.fmri.bold.npy.`,
		Example: `  fmriprep-go join --root data --keys video,text/en --out joined
  fmriprep-go join --root data --keys video,text/en --missing skip --exclude jpg --out joined
  fmriprep-go join --keys video,text --input 'https://example.org/{key}/{000..099}.tar' --out joined`,
	}
	options.addFlags(cmd)
	command := jobCommand{check: options.check, open: options.open, dryRun: dryRunJoin, summarize: options.summarize}
	return command.attach(cmd)
}

func (o *joinOptions) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&o.Root, "root", "", "the `DIR|URL` that holds the trees (default: the current folder)")
	flags.StringSliceVar(&o.Keys, "keys", nil, "the trees to join, as `A,B` (required)")
	flags.StringArrayVar(&o.Inputs, "input", nil, "only the tars of `PATTERN`: a path within each tree, or a path, URL or pipe:COMMAND with {key}; repeatable")
	flags.StringVar(&o.shards, "shards", "", "only the tars with these `NUMBERS`, such as 0-9,15")
	addChoiceFlag(cmd, &o.Missing, "missing", join.Fail, []string{join.Fail, join.Skip, join.Keep}, "where a tree lacks a sample: stop, leave it out, or write the rest of it")
	flags.StringSliceVar(&o.Include, "include", nil, "write only members with these extensions: `EXT,...`")
	flags.StringSliceVar(&o.Exclude, "exclude", nil, "leave out members with these extensions: `EXT,...`")
}

func (o *joinOptions) check(cmd *cobra.Command, _ []string) (err error) {
	if err := refuseEmpty(cmd, "root input shards include exclude"); err != nil {
		return err
	}
	if o.shards != "" {
		if o.Shards, err = dataset.ParseRanges(o.shards); err != nil {
			return fmt.Errorf("--shards: %w", err)
		}
	}
	return o.Check()
}

func (o *joinOptions) open(_ context.Context, env job.Env, out string) (job.Job, func(), error) {
	opened, err := join.NewJob(env, o.Options, out)
	return opened, nil, asUsage(err)
}

func dryRunJoin(ctx context.Context, runner job.Runner, opened job.Job) ([]byte, error) {
	manifest, err := opened.(*join.Job).DryRun(ctx)
	if err == nil {
		manifest.Spec, err = runner.Describe(ctx, opened)
	}
	if err != nil {
		return nil, err
	}
	return job.Marshal(manifest)
}

func (o *joinOptions) summarize(w io.Writer, result jobResult) error {
	var manifest join.Manifest
	if err := json.Unmarshal(result.Manifest, &manifest); err != nil {
		return err
	}
	var size int64
	for _, file := range manifest.Files {
		size += file.Bytes
	}
	content := fmt.Sprintf("%s in %s (%s)", countOf(manifest.Samples, "sample"), countOf(len(manifest.Tars), "tar"), formatBytes(size))
	switch {
	case result.DryRun:
		fmt.Fprintf(w, "Would write %s to %s.\n", content, result.Out)
	case result.AlreadyDone:
		fmt.Fprintf(w, "%s is already complete, with %s.\n", result.Out, content)
	default:
		fmt.Fprintf(w, "Wrote %s to %s in %s.\n", content, result.Out, formatDuration(result.Elapsed))
	}
	if manifest.FilteredMembers > 0 {
		fmt.Fprintf(w, "--include and --exclude left out %s.\n", countOf(manifest.FilteredMembers, "member"))
	}
	if manifest.FilteredSamples > 0 {
		fmt.Fprintf(w, "Dropped %s with no member left.\n", countOf(manifest.FilteredSamples, "sample"))
	}
	summarizeGaps(w, manifest.Tally, o.Missing)
	return nil
}

func summarizeGaps(w io.Writer, tally join.Tally, missing string) {
	if len(tally.Gaps) == 0 {
		return
	}
	fate := map[string]string{join.Skip: "Skipped", join.Keep: "Kept"}[missing]
	fmt.Fprintf(w, "%s %s:\n", fate, countOf(tally.Incomplete, "incomplete sample"))
	for _, tree := range slices.Sorted(maps.Keys(tally.MissingSamples)) {
		fmt.Fprintf(w, "  %s lacks %s", tree, countOf(tally.MissingSamples[tree], "sample"))
		if tars := tally.MissingTars[tree]; tars > 0 {
			fmt.Fprintf(w, ", and %s", countOf(tars, "whole tar"))
		}
		fmt.Fprintln(w)
	}
	shown := tally.Gaps[:min(len(tally.Gaps), 5)]
	for _, gap := range shown {
		fmt.Fprintf(w, "  %s\n", gap)
	}
	if more := len(tally.Gaps) + tally.UnlistedGaps - len(shown); more > 0 {
		fmt.Fprintf(w, "  and %s; the manifest lists up to %d\n", countOf(more, "more gap"), join.MaxGaps)
	}
}
