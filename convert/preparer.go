package convert

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"slices"

	"fmriprep-go/clips"
	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/job"
	"fmriprep-go/internal/transform"
)

// runOptions are what the options ask of every run.
type runOptions struct {
	window    clips.Window
	unGSR     bool
	timeArray int
}

// preparer stages one run at a time, on one goroutine.
type preparer struct {
	runOptions
	staging
	// size is where the run's next bytes go in the work file.
	size    int64
	scratch *os.File

	frameReader
	straightener dataset.Straightener
	regressions  dataset.RegressionReader
	fit          transform.Fit
	sink         scratchSink
	buffered     *bufio.Writer
}

// do returns an I/O error. Any other describes bad content, and goes into the task.
func (p *preparer) do(into staging, task *runTask) error {
	p.staging, p.size = into, task.offset
	if task.fault = p.prepareRun(task.run, task.pipelines, task.starts, &task.prepared); dataset.IsIOError(task.fault) {
		return task.fault
	}
	if p.size > task.end { // it has written over the next run
		return fmt.Errorf("internal error: %s took %d bytes more of the work file than planned", task.run.Key, p.size-task.end)
	}
	return nil
}

func (p *preparer) prepareRun(run *dataset.Run, pipelines []*transform.Pipeline, starts []int, prepared *preparedRun) (err error) {
	for position, array := range run.Arrays {
		t := &track{Staged: p.inStage, Offset: array.DataOffset, from: p.contents, frameBytes: array.FrameBytes(), pipeline: pipelines[position]}
		t.rebases = position == p.timeArray
		if err := p.prepareArray(run, position, t, starts); err != nil {
			return err
		}
		if t.gsr != nil {
			if prepared.UnGSR, err = p.append(t.gsr.Bytes()); err != nil {
				return err
			}
		}
		if err := p.check(t, starts); err != nil {
			return fmt.Errorf("%s: %w", array.Member.Ext, err)
		}
		prepared.Arrays = append(prepared.Arrays, t.placement)
	}
	for _, stat := range run.Stats {
		staged, err := p.prepareStat(stat)
		if err != nil {
			return err
		}
		prepared.Stats = append(prepared.Stats, staged)
	}
	return nil
}

// prepareArray moves the track to where clips will read it.
func (p *preparer) prepareArray(run *dataset.Run, position int, t *track, starts []int) (err error) {
	array, fits := run.Arrays[position], p.unGSR && position == run.BoldIndex()
	staged := isStaged(array, t.pipeline, p.vanishes)
	var cover clips.Cover
	if staged {
		cover = p.window.Cover(starts)
	}
	if !array.IsPlain() {
		needed := cover
		if fits {
			needed = clips.Whole(run.Frames)
		}
		if err := p.straighten(t, array, needed); err != nil {
			return err
		}
	}
	if fits {
		if t.gsr, err = p.fitUnGSR(run, t); err != nil {
			return err
		}
	}
	if staged && (t.pipeline.Shrinks() || array.IsPlain()) {
		return p.stageShrunk(t, cover)
	}
	return nil
}

// straighten copies frames into the work file or, if they are to be shrunk first, the scratch file.
func (p *preparer) straighten(t *track, array dataset.Array, cover clips.Cover) (err error) {
	into := p.stage
	t.placement = placement{Staged: true, Cover: cover}
	if !t.pipeline.Shrinks() {
		t.Offset, p.size = p.size, p.size+int64(cover.Frames())*int64(t.frameBytes)
	} else {
		if p.scratch == nil {
			if p.scratch, err = job.Scratch(p.scratchFolder); err != nil {
				return err
			}
		}
		into = p.scratch
	}
	t.from = into
	return p.straightener.Copy(into, t.Offset, p.contents, array, cover)
}

func (p *preparer) fitUnGSR(run *dataset.Run, t *track) (*transform.UnGSR, error) {
	regression, err := p.regressions.Read(p.contents, run)
	if err != nil {
		return nil, err
	}
	if err := p.fit.Start(regression); err != nil {
		return nil, err
	}
	perRead := 4 * max(2*readBytes/t.frameBytes, 1) // the sums are read and written once for each batch
	for first := 0; first < run.Frames; first += perRead {
		frames, _ := p.sink.Next(min(perRead, run.Frames-first) * t.frameBytes)
		if err := t.read(frames, first); err != nil {
			return nil, err
		}
		p.fit.Add(frames)
	}
	gsr, err := p.fit.Solve(t.pipeline)
	return &gsr, err
}

func (p *preparer) stageShrunk(t *track, cover clips.Cover) error {
	if p.buffered == nil {
		p.buffered = bufio.NewWriterSize(nil, flushBytes)
	}
	p.buffered.Reset(io.NewOffsetWriter(p.stage, p.size))
	for _, span := range cover {
		if err := p.each(t, clips.Starts{First: span.First, Stride: 1, Count: span.Count}, func(_ int, shrunk []byte) error {
			_, err := p.buffered.Write(shrunk)
			return err
		}); err != nil {
			return err
		}
	}
	t.placement, t.from, t.frameBytes = placement{Staged: true, Offset: p.size, Cover: cover, Shrunk: true}, p.stage, t.pipeline.ShrunkBytes()
	if t.pipeline.Pools() {
		t.gsr = nil
	}
	p.size += int64(cover.Frames()) * int64(t.frameBytes)
	return p.buffered.Flush()
}

func (p *preparer) append(data []byte) (extent, error) {
	staged := extent{p.size, len(data)}
	p.size += int64(len(data))
	_, err := p.stage.WriteAt(data, staged.Offset)
	return staged, err
}

func (p *preparer) prepareStat(stat dataset.Stat) (extent, error) {
	array, err := dataset.ReadStat(p.contents, stat)
	if err != nil {
		return extent{}, err
	}
	if !transform.Finite(array.Data, array.DType) {
		return extent{}, fmt.Errorf("%s: %s: %w", stat.Member.Ext, stat.Name, transform.ErrNonFinite)
	}
	return p.append(array.Data)
}

// check takes every frame that a clip holds through the pipeline, once if it can.
func (p *preparer) check(t *track, starts []int) error {
	if !p.checks || !t.pipeline.CanBeNonFinite() && !t.rebases {
		return nil
	}
	checked := map[int]int{} // for each first frame modulo the step, the next frame that is still unchecked
	for _, start := range slices.Sorted(slices.Values(starts)) {
		frames := clips.Starts{First: start, Stride: p.window.Step, Count: p.window.Frames}
		if next := checked[start%frames.Stride]; next > start && !t.pipeline.NeedsWholeClip() && !t.rebases {
			frames.First, frames.Count = next, frames.Count-(next-start)/frames.Stride
		}
		if err := p.emit(&p.sink, t, frames); err != nil {
			return err
		}
		checked[start%frames.Stride] = frames.At(frames.Count)
	}
	return nil
}
