package cmd

import (
	"fmt"
	"io"
	"math"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"fmriprep-go/internal/job"
	"fmriprep-go/internal/preview"
)

type previewOptions struct {
	preview.Options
	out     string
	workers workerCount
}

func newPreviewCommand() *cobra.Command {
	var options previewOptions
	cmd := &cobra.Command{
		Use:     "preview OUT --out FILE.png|FILE.gif",
		GroupID: groupInspect,
		Short:   "Draw clips of an output as a picture or an animation",
		Long: `Draw clips of an output of clips or convert: as flat maps, storms by channel, or
parcels as a carpet plot. A PNG shows a few frames of each clip, and a GIF plays them.

It takes the first clips that the flags allow, from each class in turn.`,
		Example: `  fmriprep-go preview hcp-clips --out clips.png
  fmriprep-go preview hcp-trials --split test --class lh,rh --count 2 --out hands.gif`,
		Args: cobra.ExactArgs(1),
		RunE: options.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&options.out, "out", "", "write to `FILE`, which ends in .png or .gif (required)")
	flags.StringSliceVar(&options.Splits, "split", nil, "only clips of these splits: `A,B`")
	flags.StringSliceVar(&options.Classes, "class", nil, "only clips of these classes: `A,B`")
	flags.StringSliceVar(&options.Keys, "key", nil, "only clips of the runs with these keys: `A,B`")
	addIntFlag(cmd, &options.Count, "count", 4, "draw up to `N` clips")
	flags.Float64Var(&options.Limit, "limit", 0, "the colour scale goes from -X to `X` (default: it covers 99% of the values)")
	addWorkersFlag(cmd, &options.workers)
	addConfigFlag(cmd)
	return cmd
}

func (o *previewOptions) check(cmd *cobra.Command, folder string) error {
	extension := strings.ToLower(filepath.Ext(o.out))
	o.Movie = extension == ".gif"
	switch {
	case folder == "":
		return usagef("the folder's name is empty")
	case extension != ".png" && !o.Movie:
		return usagef("name the picture with --out FILE.png or --out FILE.gif")
	case o.Count < 1 || o.Count > preview.MaxCount:
		return usagef("--count must be from 1 to %d", preview.MaxCount)
	case cmd.Flags().Changed("limit") && !(o.Limit > 0 && o.Limit <= math.MaxFloat32):
		return usagef("--limit must be a positive number")
	}
	for flag, values := range map[string][]string{"split": o.Splits, "class": o.Classes, "key": o.Keys} {
		if cmd.Flags().Changed(flag) && len(values) == 0 {
			return usagef("--%s is empty", flag)
		}
	}
	return pictureFile.check(o.out)
}

func (o *previewOptions) run(cmd *cobra.Command, args []string) error {
	if err := o.check(cmd, args[0]); err != nil {
		return err
	}
	var file []byte
	var count int
	err := withEnv(cmd, o.workers, func(env job.Env) (err error) {
		file, count, err = preview.Draw(cmd.Context(), env, args[0], o.Options)
		return err
	})
	if err != nil {
		return err
	}
	if err := pictureFile.write(o.out, file); err != nil {
		return err
	}
	return printText(cmd, func(w io.Writer) error {
		fmt.Fprintf(w, "Drew %s in %s.\n", countOf(count, "clip"), o.out)
		return nil
	})
}
