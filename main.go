// Command fmriprep-go turns fMRI WebDataset tars and TCIR's HDF5 files into
// shuffled training shards.
package main

import (
	"os"

	"fmriprep-go/cmd"
)

func main() { os.Exit(cmd.Execute()) }
