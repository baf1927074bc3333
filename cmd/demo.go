package cmd

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/slurm"
)

type demoOptions struct{ dataset, out string }

func newDemoCommand() *cobra.Command {
	var options demoOptions
	cmd := &cobra.Command{
		Use:     "demo --dataset NAME [--out DIR]",
		GroupID: groupPrepare,
		Short:   "Write a small synthetic dataset in the real layout",
		Long: `Write the small synthetic dataset that --demo runs on, to look at its layout or
to try any command on it. No existing file is replaced.`,
		Example: `  fmriprep-go demo --dataset nsd --out nsd-demo
  fmriprep-go clips --dataset nsd --root nsd-demo --mode event`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return runDemo(cmd, options) },
	}
	addChoiceFlag(cmd, &options.dataset, "dataset", "", dataset.Names, "the dataset to imitate")
	cmd.Flags().StringVar(&options.out, "out", "", "write to `DIR` (default: DATASET-demo)")
	_ = cmd.MarkFlagRequired("dataset") // the flag exists
	return cmd
}

func runDemo(cmd *cobra.Command, options demoOptions) error {
	out := options.out
	if !cmd.Flags().Changed("out") {
		out = options.dataset + "-demo"
	}
	if err := checkFolder("out", out); err != nil {
		return err
	}
	if err := os.MkdirAll(out, 0o777); err != nil {
		return err
	}
	staged, err := os.MkdirTemp(out, ".demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staged)
	if err := dataset.WriteDemo(options.dataset, staged); err != nil {
		return err
	}
	files, err := moveNewFiles(staged, out)
	if err != nil {
		return err
	}
	return printText(cmd, func(w io.Writer) error {
		fmt.Fprintf(w, "Wrote %s to %s. Try:\n  %s\n", countOf(files, "file"), out,
			slurm.Quote(program, "clips", "--dataset", options.dataset, "--root", out))
		return nil
	})
}

// moveNewFiles moves every file of one tree into another and counts them. It
// moves none if any would replace something.
func moveNewFiles(from, to string) (int, error) {
	var files []string
	err := fs.WalkDir(os.DirFS(from), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		files = append(files, path)
		if _, err := os.Lstat(filepath.Join(to, path)); err == nil {
			return fmt.Errorf("%s exists; move it away or choose another --out", filepath.Join(to, path))
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	for _, path := range files {
		target := filepath.Join(to, path)
		if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
			return 0, err
		}
		if err := os.Rename(filepath.Join(from, path), target); err != nil {
			return 0, err
		}
	}
	return len(files), nil
}
