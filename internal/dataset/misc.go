package dataset

import (
	"fmt"
	"io"

	"fmriprep-go/internal/npy"
)

// ReadStat returns one of a run's stored statistics.
func ReadStat(contents io.ReaderAt, stat Stat) (npy.Array, error) {
	data := section(contents, stat.Member)
	if !stat.InMisc {
		array, err := npy.Read(data, data.Size())
		return array, inMember(stat.Member, err)
	}
	archive, err := npy.OpenArchive(data, data.Size())
	if err != nil {
		return npy.Array{}, inMember(stat.Member, err)
	}
	array, err := archive.Read(stat.Name)
	return array, inMember(stat.Member, err)
}

// Regression is what misc.npz records of a run's global signal regression.
// Signal has a value for each frame, and the others one for each pixel.
type Regression struct{ Mean, Std, Beta, Offset, Signal []float64 }

// RegressionReader reuses its buffers.
type RegressionReader struct {
	found  Regression
	member []byte
}

// Read reads a run's misc.npz. The result is valid until the next call.
func (r *RegressionReader) Read(contents io.ReaderAt, run *Run) (Regression, error) {
	archive, err := npy.OpenArchive(section(contents, run.Misc), run.Misc.Size)
	read := func(values *[]float64, name string, want int) {
		var header npy.Header
		if err == nil {
			header, err = archive.Header(name)
		}
		if err == nil && header.Items() != want {
			err = fmt.Errorf("%s has the shape %v, where %s calls for %d values", name, header.Shape, Bold, want)
		}
		var array npy.Array
		if err == nil {
			array, err = archive.ReadIn(&r.member, name)
		}
		if err == nil {
			*values, err = array.Float64sIn(*values)
		}
	}
	width := run.Arrays[run.BoldIndex()].Shape[1]
	read(&r.found.Mean, "mean", width)
	read(&r.found.Std, "std", width)
	read(&r.found.Beta, "beta", width)
	read(&r.found.Offset, "offset", width)
	read(&r.found.Signal, "global_signal", run.Frames)
	return r.found, inMember(run.Misc, err)
}
