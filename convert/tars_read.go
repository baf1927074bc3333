package convert

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"

	"fmriprep-go/clips"
	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/field"
	"fmriprep-go/internal/job"
	"fmriprep-go/internal/npy"
	"fmriprep-go/internal/plan"
	"fmriprep-go/internal/shard"
	"fmriprep-go/internal/transform"
)

// timeField holds the time that --time-array had at a clip's start.
const timeField = "timestep_start"

// runSource is where the clips of one run come from.
type runSource struct {
	preparedRun
	input, stage io.ReaderAt
	cached       atomic.Pointer[transform.UnGSR]
}

// coefficientCache keeps the un-GSR coefficients of the first runs that are read.
// Shuffled clips visit all runs alike, so no other choice would be hit more often.
type coefficientCache struct{ used atomic.Int64 }

const cacheBytes = 64 << 20

func (c *coefficientCache) admits(size int) bool {
	return c.used.Load() < cacheBytes && c.used.Add(int64(size)) <= cacheBytes
}

func (f *tarFeed) load(store *job.Store) (faults []dataset.Fault, err error) {
	f.sources = make(map[*dataset.Run]*runSource, len(f.runs))
	sound := make(map[string]bool, len(f.runs))
	for _, run := range f.runs {
		sound[run.Key] = true
	}
	var missing []string
	for input, catalog := range f.catalogs {
		receipt, done := preparedInput{}, true
		if f.hasUnit(input) {
			receipt, done = f.receipt(store, input)
		} else {
			for position := range catalog.Runs {
				receipt.Runs = append(receipt.Runs, preparedRun{Position: position})
			}
		}
		if !done {
			missing = append(missing, f.root.Inputs[input].Name)
		}
		contents, stage := f.files.input(f.root.Inputs[input]), f.files.path(store.WorkPath(workName(input)))
		for _, prepared := range receipt.Runs {
			f.sources[&catalog.Runs[prepared.Position]] = &runSource{preparedRun: prepared, input: contents, stage: stage}
		}
		faults = append(faults, slices.DeleteFunc(receipt.Faults, func(fault dataset.Fault) bool { return !sound[fault.Key] })...)
	}
	if len(missing) > 0 {
		return nil, job.Unfinished(prepareStage, missing)
	}
	return faults, nil
}

// tarReader is the clipReader of a tarFeed.
type tarReader struct {
	*tarFeed
	frameReader
	shape     clipShape
	pipelines []*transform.Pipeline
	small     scratchSink
	gsr       transform.UnGSR
}

func (f *tarFeed) newReader(shape clipShape) clipReader { return &tarReader{tarFeed: f, shape: shape} }

func (r *tarReader) track(run *dataset.Run, position int) (t track, err error) {
	if r.pipelines == nil { // all runs' pipelines give the same values
		if r.pipelines, err = r.runPipelines(run); err != nil {
			return t, err
		}
	}
	source, array := r.sources[run], &run.Arrays[position]
	if source == nil {
		return t, errNotPrepared
	}
	t = track{Offset: array.DataOffset, from: source.input, frameBytes: array.FrameBytes(), pipeline: r.pipelines[position], rebases: position == r.timeArray}
	if source.Arrays != nil {
		t.placement = source.Arrays[position]
	}
	if t.Staged {
		t.from = source.stage
	}
	if t.Shrunk {
		t.frameBytes = t.pipeline.ShrunkBytes()
	}
	if source.UnGSR.Size > 0 && position == run.BoldIndex() {
		t.gsr, err = r.coefficients(source, t.pipeline, run.Frames)
	}
	return t, err
}

func (r *tarReader) coefficients(source *runSource, pipeline *transform.Pipeline, frames int) (*transform.UnGSR, error) {
	if gsr := source.cached.Load(); gsr != nil {
		return gsr, nil
	}
	room, lasting := &r.small, r.cache.admits(source.UnGSR.Size)
	if lasting {
		room = new(scratchSink)
	}
	data, _ := room.Next(source.UnGSR.Size)
	if err := readAt(source.stage, data, source.UnGSR.Offset); err != nil {
		return nil, err
	}
	if r.gsr = pipeline.LoadUnGSR(data, frames); lasting {
		source.cached.Store(new(r.gsr))
	}
	return &r.gsr, nil
}

func (r *tarReader) annotate(fields field.Fields, clip plan.Clip) (field.Fields, error) {
	if r.timeArray < 0 {
		return fields, nil
	}
	t, err := r.track(clip.Run, r.timeArray)
	if err != nil {
		return nil, err
	}
	first, _ := r.small.Next(t.frameBytes)
	err = t.read(first, clip.Start)
	return append(fields, field.Field{Name: timeField, Value: transform.TimeValue(first, t.pipeline.DType)}), err
}

func (r *tarReader) fill(sink shard.Sink, clip plan.Clip, array int) error {
	if stat := array - len(clip.Run.Arrays); stat >= 0 {
		return r.fillStat(sink, clip.Run, stat, r.shape.arrays[array].DType)
	}
	t, err := r.track(clip.Run, array)
	if err != nil {
		return err
	}
	frames := clips.Starts{First: clip.Start, Stride: r.options.Step, Count: r.options.Frames}
	err = r.emit(sink, &t, frames)
	if errors.Is(err, transform.ErrNonFinite) || errors.Is(err, transform.ErrOverflow) {
		return r.refuse(r.root.Fault(clip.Run, fmt.Sprintf("%s: %v", clip.Run.Arrays[array].Member.Ext, err)))
	}
	return err
}

func (r *tarReader) fillStat(sink shard.Sink, run *dataset.Run, position int, dtype npy.DType) error {
	source, stat := r.sources[run], run.Stats[position]
	room := sink
	if stat.DType != dtype {
		room = &r.small
	}
	data, err := room.Next(source.Stats[position].Size)
	if err == nil {
		err = readAt(source.stage, data, source.Stats[position].Offset)
	}
	if err != nil || stat.DType == dtype {
		return err
	}
	values, err := npy.Array{DType: stat.DType, Shape: stat.Shape, Data: data}.Float64s()
	if err == nil {
		_, err = sink.Write(npy.FromFloat64s(dtype, stat.Shape, values).Data)
	}
	return err
}
