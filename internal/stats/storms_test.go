package stats

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/hdf5/hdf5test"
	"fmriprep-go/internal/job"
	"fmriprep-go/internal/kernel"
	"fmriprep-go/internal/npy"
	"fmriprep-go/internal/tcir"
)

func TestStormsByChannel(t *testing.T) {
	root := t.TempDir()
	for i, name := range tcir.Names {
		values, table := make([]float64, 3*2*2*4), "data_set,ID,lon,lat,time,Vmax,R35_4qAVG,MSLP\n"
		for j := range values {
			values[j] = float64(j / 4 % 4) // the pixels of a frame are 0 to 3
		}
		hours := []string{"00", "03", "06"}
		if i == 0 { // a gap; a frame without WV; a fill value in PMW
			hours[2], values[3] = "12", 9e36
			values[1], values[5], values[9], values[13] = math.NaN(), math.NaN(), math.NaN(), math.NaN()
		}
		year := []string{"2010", "2015", "2017"}[i]
		for _, hour := range hours {
			table += strings.Join([]string{"ATLN", year + "01L", "0", "0", year + "0801" + hour, "50", "0", "990\n"}, ",")
		}
		must(0, os.WriteFile(filepath.Join(root, name+".csv"), []byte(table), 0o666))
		must(0, os.WriteFile(filepath.Join(root, name+".npy"), npy.FromFloat64s(npy.Float32, []int{3, 2, 2, 4}, values).Encode(), 0o666))
	}
	report := reportOf(t, Options{Dataset: dataset.TCIR, Root: root, ValidFrom: 2015})
	wv, pmw := report.Channels[1], report.Channels[3]
	if wv.Mean != 1.5 || wv.NonFinite != 4 || *wv.BlankFrames != 1 || pmw.Max != 3 || pmw.AboveCeiling != 1 || pmw.NonFinite != 0 || *report.TimeGaps != 1 {
		t.Errorf("got %s", must(job.Marshal(report)))
	}
	want := []Outlier{{"201001L", timeGaps, "gaps in time: 1"}, {"201001L", blankChannel, "blank WV frames: 1"}}
	if !slices.Equal(report.Outliers, want) {
		t.Errorf("got %v, want %v", report.Outliers, want)
	}
}

func TestChunkedRowsAreReadInAnyOrder(t *testing.T) {
	file := hdf5test.File(t, "gzip-shuffle")
	decoder := must(tcir.OpenH5(bytes.NewReader(file), int64(len(file))))
	reader := matrixReader{Matrix: &dataset.Matrix{Rows: decoder.Rows, BandRows: decoder.BandRows}, decoder: decoder, band: must(job.Scratch(t.TempDir()))}
	defer reader.band.Close()
	shape, values := hdf5test.Matrix()
	frame := make([]byte, 4*len(values)/shape[0])
	for _, row := range []int{shape[0] - 1, 0, 1, shape[0] / 2} {
		if must(0, reader.read(t.Context(), frame, row)); !bytes.HasPrefix(kernel.Bytes(values)[row*len(frame):], frame) {
			t.Errorf("row %d differs", row)
		}
	}
}
