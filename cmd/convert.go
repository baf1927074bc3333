package cmd

import (
	"cmp"

	"github.com/spf13/cobra"

	"fmriprep-go/convert"
	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/manifest"
)

func newConvertCommand() *cobra.Command {
	options := convert.Options{Command: manifest.Convert}
	var dataDir string
	cmd := &cobra.Command{
		Use:     "convert --dataset tcir [--root DIR|URL] [--out DIR]",
		GroupID: groupPrepare,
		Short:   "Convert TCIR to a TFRecord for each storm",
		Long: `Clean TCIR's frames, split its storms by year, normalise each channel by the
training set's mean and std, and write one tf.train.Example for each storm to
TCIR-ALL.tfrecord.train, .valid and .test. The statistics go into manifest.json.`,
		Example: `  fmriprep-go convert --dataset tcir --demo --out demo-records
  fmriprep-go convert --dataset tcir --root /data/tcir --channels IR1,PMW --crop 64 --out tcir-records
  fmriprep-go convert --dataset tcir --data_dir /data/tcir`,
	}
	addSourceFlags(cmd, &options.Source, []string{dataset.TCIR})
	cmd.Flags().Lookup("root").Usage = "the dataset's `DIR|URL` (default: the current folder)"
	cmd.Flags().StringVar(&dataDir, "data_dir", "", "use `DIR` as both --root and --out")
	addStormFlags(cmd, &options)
	command := conversionCommand(&options)
	command.check = func(cmd *cobra.Command, _ []string) error {
		options.Dataset, options.Root = dataset.TCIR, cmp.Or(options.Root, dataDir)
		err := cmp.Or(refuseEmpty(cmd, "root"), checkStorms(cmd, &options), checkFlags(cmd, []flagRule{
			{"root data_dir", !options.Demo, "with --demo"},
			{"root out", dataDir == "", "with --data_dir"},
		}))
		if err == nil && cmd.Flags().Changed("data_dir") {
			err = checkFolder("data_dir", dataDir)
		}
		return err
	}
	command.defaultOut, command.outHelp = func() string { return cmp.Or(dataDir, "tcir-records") }, "./tcir-records"
	return command.attach(cmd)
}
