package convert

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sort"
	"strconv"
	"strings"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/job"
	"fmriprep-go/internal/kernel"
	"fmriprep-go/internal/manifest"
	"fmriprep-go/internal/npy"
	"fmriprep-go/internal/shard"
	"fmriprep-go/internal/tcir"
)

// stormFeed is the feed of TCIR. Its prepare stage measures the training
// frames, and decodes any matrix whose rows are not plain.
type stormFeed struct {
	*Job
	channels []int
	bands    []band

	// Set by load.
	mean, std [4]float64
	shaper    *tcir.Shaper
	plain     []io.ReaderAt // by band
}

// band is some rows of one input: a unit of the prepare stage.
type band struct {
	input, first, count int
	matrix              *dataset.Matrix
}

func (b band) isDecoded() bool { return b.matrix.Offset < 0 }

func (b band) bytes() int64 { return int64(b.count) * int64(b.matrix.FrameBytes()) }

func bandName(unit int) string { return "rows-" + strconv.Itoa(unit) }

// rowOffset returns where a row lies in the input or, if the band is decoded, in its work file.
func (b band) rowOffset(row int) int64 {
	if b.isDecoded() {
		return int64(row-b.first) * int64(b.matrix.FrameBytes())
	}
	return b.matrix.Offset + int64(row)*int64(b.matrix.FrameBytes())
}

func newStormFeed(j *Job) (*stormFeed, error) {
	channels, err := tcir.ParseChannels(j.options.Channels)
	return &stormFeed{Job: j, channels: channels}, err
}

func (f *stormFeed) keep(_ context.Context, store *job.Store, s spool) ([]dataset.Fault, error) {
	if err := s.file.CloseAtomicallyReplace(); err != nil {
		return nil, err
	}
	return nil, store.Record(spoolReceipt, s.input, s.contents.Size())
}

// spoolReceipt holds the size of a stream's copy.
const spoolReceipt = "spool"

func (f *stormFeed) kept(store *job.Store, input int) bool {
	var size int64
	return store.Receipt(spoolReceipt, input, &size) && store.HasWork(workName(input), size)
}

func (f *stormFeed) shape(runs []*dataset.Run, frames int) (shape clipShape, err error) {
	if !slices.ContainsFunc(f.runs, f.isTrain) {
		return shape, fmt.Errorf("no storm is from before --valid-from %d, so there is no training set to normalise by", f.options.ValidFrom)
	}
	f.findBands()
	stored := runs[0].Arrays[0].Shape
	shaper, err := tcir.NewShaper(stored[1], stored[2], f.channels, f.options.Crop, f.mean, f.std)
	if err != nil {
		return shape, err
	}
	dtype := npy.Float32
	if f.options.DType == string(npy.Float16) {
		dtype = npy.Float16
	}
	return clipShape{arrays: []shard.Array{
		{Name: strings.TrimSuffix(dataset.StormImage, ".npy"), DType: dtype, Shape: append([]int{frames}, shaper.Shape()...)},
		{Name: strings.TrimSuffix(dataset.StormIntensity, ".npy"), DType: npy.Float64, Shape: []int{frames}},
	}}, nil
}

func (f *stormFeed) isTrain(run *dataset.Run) bool { return run.Storm.Split(f.options.ValidFrom) == 0 }

func (f *stormFeed) findBands() {
	const leastBytes = 48 << 20
	f.bands = nil
	for input, catalog := range f.catalogs {
		matrix := catalog.Matrix
		stored := max(matrix.BandRows, 1)
		rows := (leastBytes/matrix.FrameBytes()/stored + 1) * stored
		for first := 0; first < matrix.Rows; first += rows {
			f.bands = append(f.bands, band{input, first, min(rows, matrix.Rows-first), matrix})
		}
	}
}

func (f *stormFeed) bandOf(row dataset.StormRow) int {
	return sort.Search(len(f.bands), func(unit int) bool {
		b := f.bands[unit]
		return b.input > row.Input || b.input == row.Input && b.first+b.count > row.Row
	})
}

// receipt returns the moments of each training row of a band.
func (f *stormFeed) receipt(store *job.Store, unit int) (rows []tcir.Moments, done bool) {
	b := f.bands[unit]
	done = store != nil && store.Receipt(prepareStage, unit, &rows) && (!b.isDecoded() || store.HasWork(bandName(unit), b.bytes()))
	return rows, done
}

func (f *stormFeed) work(store *job.Store) (units int, bytes int64) {
	for unit, b := range f.bands {
		if !b.isDecoded() {
			continue
		}
		if _, done := f.receipt(store, unit); !done {
			bytes += b.bytes()
		}
	}
	for input, catalog := range f.catalogs {
		if store == nil && f.root.Inputs[input].IsStream() {
			bytes += catalog.Matrix.File.Size
		}
	}
	return len(f.bands), bytes
}

func (f *stormFeed) openInputs(store *job.Store) []io.ReaderAt {
	var inputs []io.ReaderAt
	for input, in := range f.root.Inputs {
		if in.IsStream() {
			inputs = append(inputs, f.files.path(store.WorkPath(workName(input))))
		} else {
			inputs = append(inputs, f.files.input(in))
		}
	}
	return inputs
}

func (f *stormFeed) prepare(ctx context.Context, store *job.Store) error {
	train := make([][]int, len(f.bands))
	for _, run := range f.runs {
		for _, row := range run.Storm.Rows {
			if f.isTrain(run) {
				train[f.bandOf(row)] = append(train[f.bandOf(row)], row.Row)
			}
		}
	}
	var total int64
	missing := slices.DeleteFunc(store.Share.Units(len(f.bands)), func(unit int) bool {
		_, done := f.receipt(store, unit)
		if !done {
			total += f.bands[unit].bytes()
		}
		return done
	})
	f.env.Progress.Begin(prepareStage, total)
	inputs, buffers := f.openInputs(store), make([]scratchSink, f.env.Workers)
	return f.env.Each(ctx, missing, func(ctx context.Context, worker, unit int) error {
		slices.Sort(train[unit])
		if err := f.prepareBand(ctx, store, unit, inputs[f.bands[unit].input], train[unit], &buffers[worker]); err != nil {
			return giveUpUnlessPassing(ctx, fmt.Errorf("%s: %w", f.root.Inputs[f.bands[unit].input], err))
		}
		f.env.Progress.Advance(f.bands[unit].bytes())
		return nil
	})
}

func (f *stormFeed) prepareBand(ctx context.Context, store *job.Store, unit int, from io.ReaderAt, train []int, buffer *scratchSink) error {
	b := f.bands[unit]
	if b.isDecoded() {
		if err := decodeBand(ctx, store, unit, b, from); err != nil {
			return err
		}
		from = f.files.path(store.WorkPath(bandName(unit)))
	}
	moments := make([]tcir.Moments, len(train))
	frame, _ := buffer.Next(b.matrix.FrameBytes())
	for i, row := range train {
		if err := readAt(from, frame, b.rowOffset(row)); err != nil {
			return err
		}
		moments[i] = tcir.Measure(kernel.View[float32](frame))
	}
	return store.Record(prepareStage, unit, moments)
}

func decodeBand(ctx context.Context, store *job.Store, unit int, b band, from io.ReaderAt) error {
	matrix, err := b.matrix.Open(from)
	if err != nil {
		return err
	}
	file, err := store.CreateWork(bandName(unit))
	if err != nil {
		return err
	}
	defer file.Cleanup()
	if err := errors.Join(file.Truncate(b.bytes()), matrix.Decode(ctx, file, b.first, b.count)); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

// load adds the rows' moments in file order, so the result does not depend on how a file is chunked.
func (f *stormFeed) load(store *job.Store) (_ []dataset.Fault, err error) {
	var total tcir.Moments
	var missing []string
	inputs := f.openInputs(store)
	f.plain = make([]io.ReaderAt, len(f.bands))
	for unit, b := range f.bands {
		rows, done := f.receipt(store, unit)
		if !done {
			missing = append(missing, fmt.Sprintf("%s from row %d", f.root.Inputs[b.input].Name, b.first))
		}
		for _, row := range rows {
			total.Add(row)
		}
		if f.plain[unit] = inputs[b.input]; b.isDecoded() {
			f.plain[unit] = f.files.path(store.WorkPath(bandName(unit)))
		}
	}
	if len(missing) > 0 {
		return nil, job.Unfinished(prepareStage, missing)
	}
	f.mean, f.std = total.MeanStd()
	f.shaper, err = tcir.NewShaper(f.bands[0].matrix.Height, f.bands[0].matrix.Width, f.channels, f.options.Crop, f.mean, f.std)
	return nil, err
}

func (f *stormFeed) describe(m *manifest.Manifest) {
	for _, channel := range f.channels {
		m.Channels = append(m.Channels, tcir.Channels[channel])
		if f.shaper != nil {
			m.Mean, m.Std = append(m.Mean, f.mean[channel]), append(m.Std, f.std[channel])
		}
	}
}
