package stats

import (
	"context"
	"fmt"
	"os"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/job"
	"fmriprep-go/internal/series"
	"fmriprep-go/internal/tcir"
)

// stormSeconds is the time between the frames of a storm.
const stormSeconds = 3 * 60 * 60

// keptRows returns the rows of a storm that --where keeps.
func (in *inputs) keptRows(storm *dataset.Run) (rows []int) {
	for i, row := range storm.Storm.Rows {
		if in.where.Keeps(wholeRun(storm).At(i)) {
			rows = append(rows, row.Row)
		}
	}
	return rows
}

func (in *inputs) measureStorms(ctx context.Context, w *worker, contents *dataset.Contents, matrix *dataset.Matrix, storms []dataset.Run) (err error) {
	reader := matrixReader{Matrix: matrix, contents: contents}
	if matrix.Offset < 0 {
		if reader.decoder, err = matrix.Open(contents); err != nil {
			return err
		}
		if reader.band, err = job.Scratch(w.scratch); err != nil {
			return err
		}
		defer reader.band.Close()
	}
	w.hasFill = true
	for i := range storms {
		storm := &storms[i]
		rows, layout := in.keptRows(storm), series.OfRun(storm)
		if len(rows) == 0 {
			continue
		}
		w.begin(&layout, w.pileOf(&layout), len(rows), func() string { return storm.Key })
		err := w.measureRows(func(first, count int) ([]byte, error) {
			frames := sized(&w.block, count*layout.FrameBytes)
			for t, row := range rows[first:][:count] {
				if err := reader.read(ctx, frames[t*layout.FrameBytes:][:layout.FrameBytes], row); err != nil {
					return nil, err
				}
			}
			w.advance(matrix.File.Size / int64(matrix.Rows) * int64(count))
			return frames, ctx.Err()
		})
		if err != nil {
			return fmt.Errorf("%s: %w", storm.Key, err)
		}
		w.receipt.Runs.add(storm.Key, w.end())
	}
	return nil
}

// matrixReader reads rows in place or, where they must be decoded, through a file that holds a band of them.
type matrixReader struct {
	*dataset.Matrix
	contents     *dataset.Contents
	decoder      *tcir.Matrix
	band         *os.File
	first, count int
}

func (r *matrixReader) read(ctx context.Context, frame []byte, row int) error {
	const leastRows = 8
	if r.decoder == nil {
		return dataset.ReadFull(r.contents, frame, r.Offset+int64(row)*int64(len(frame)))
	}
	if row < r.first || row >= r.first+r.count {
		rows := max(r.BandRows, 1) * max(leastRows/max(r.BandRows, 1), 1)
		r.first = row - row%rows
		r.count = min(rows, r.Rows-r.first)
		if err := r.decoder.Decode(ctx, r.band, r.first, r.count); err != nil {
			return err
		}
	}
	return dataset.ReadFull(r.band, frame, int64(row-r.first)*int64(len(frame)))
}
