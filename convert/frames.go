package convert

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"fmriprep-go/clips"
	"fmriprep-go/internal/shard"
	"fmriprep-go/internal/transform"
)

// readBytes is how much is read at once: it stays in the core's cache beside the output.
const readBytes = 128 << 10

// errNotPrepared keeps a clip from taking the frames of its neighbour in a work file.
var errNotPrepared = errors.New("internal error: the plan has a clip that was not prepared")

// placement says where the frames of one array of a run lie, end to end.
type placement struct {
	// Staged says that Offset is into the input's work file, not the input.
	Staged bool
	Offset int64
	// Cover is the frames that are there; nil means all.
	Cover clips.Cover
	// Shrunk says that they have been through the first half of the pipeline.
	Shrunk bool
}

// track is an array of a run, ready to be read.
type track struct {
	placement
	from       io.ReaderAt
	frameBytes int
	pipeline   *transform.Pipeline
	gsr        *transform.UnGSR
	// rebases says that each clip's values count from its first.
	rebases bool
}

func (t *track) read(dst []byte, frame int) error {
	if t.Cover != nil {
		var staged bool
		if frame, staged = t.Cover.Slot(frame, len(dst)/t.frameBytes); !staged {
			return errNotPrepared
		}
	}
	return readAt(t.from, dst, t.Offset+int64(frame)*int64(t.frameBytes))
}

// frameReader takes frames through their pipeline, on one goroutine.
type frameReader struct {
	buffer  []byte
	workers map[*transform.Pipeline]*transform.Worker
}

func (r *frameReader) worker(pipeline *transform.Pipeline) *transform.Worker {
	if r.workers == nil {
		r.workers = map[*transform.Pipeline]*transform.Worker{}
	}
	if r.workers[pipeline] == nil {
		r.workers[pipeline] = pipeline.NewWorker()
	}
	return r.workers[pipeline]
}

// each calls use with each shrunk frame, which is valid only during the call.
func (r *frameReader) each(t *track, frames clips.Starts, use func(frame int, shrunk []byte) error) error {
	const cheaperThanACall = 8 << 10
	worker, pitch, perRead := r.worker(t.pipeline), frames.Stride*t.frameBytes, 1
	if pitch-t.frameBytes <= cheaperThanACall {
		perRead = max(readBytes/pitch, 1)
	}
	for done := 0; done < frames.Count; done += perRead {
		count := min(perRead, frames.Count-done)
		size := (count-1)*pitch + t.frameBytes
		r.buffer = slices.Grow(r.buffer[:0], size)[:size]
		if err := t.read(r.buffer, frames.At(done)); err != nil {
			return err
		}
		for i := range count {
			frame, data := frames.At(done+i), r.buffer[i*pitch:][:t.frameBytes]
			if !t.Shrunk {
				data = worker.Shrink(data, t.gsr, frame)
			}
			if err := use(frame, data); err != nil {
				return err
			}
		}
	}
	return nil
}

// emit gives the sink these frames as the output holds them. They count as one clip.
func (r *frameReader) emit(sink shard.Sink, t *track, frames clips.Starts) error {
	if t.rebases {
		return r.emitTimes(sink, t, frames)
	}
	if t.pipeline.Copies() && frames.Stride == 1 && (t.Shrunk || !t.pipeline.Shrinks()) {
		return copyFrames(sink, t, frames)
	}
	worker, size := r.worker(t.pipeline), t.pipeline.FrameBytes()
	if t.pipeline.NeedsWholeClip() {
		worker.StartClip()
		if err := r.each(t, frames, func(frame int, shrunk []byte) error {
			worker.Observe(shrunk, t.gsr, frame)
			return inFrame(frame, worker.CheckFinite(shrunk))
		}); err != nil {
			return err
		}
	}
	return r.each(t, frames, func(frame int, shrunk []byte) error {
		dst, err := sink.Next(size)
		if err != nil {
			return err
		}
		return inFrame(frame, worker.Finish(dst, shrunk, t.gsr, frame))
	})
}

func (r *frameReader) emitTimes(sink shard.Sink, t *track, frames clips.Starts) error {
	times, err := sink.Next(frames.Count * t.frameBytes)
	if err != nil {
		return err
	}
	rest := times
	if err := r.each(t, frames, func(frame int, item []byte) error {
		rest = rest[copy(rest, item):]
		return inFrame(frame, t.pipeline.CheckFinite(item))
	}); err != nil {
		return err
	}
	return inFrame(frames.First, transform.Rebase(times, t.pipeline.DType))
}

// copyFrames reads straight into the sink.
func copyFrames(sink shard.Sink, t *track, frames clips.Starts) error {
	perRead := max(flushBytes/t.frameBytes, 1)
	for done := 0; done < frames.Count; done += perRead {
		dst, err := sink.Next(min(perRead, frames.Count-done) * t.frameBytes)
		if err == nil {
			err = t.read(dst, frames.At(done))
		}
		if err != nil {
			return err
		}
		if t.pipeline.CheckFinite(dst) == nil {
			continue
		}
		for i := 0; err == nil; i++ {
			err = inFrame(frames.At(done+i), t.pipeline.CheckFinite(dst[i*t.frameBytes:][:t.frameBytes]))
		}
		return err
	}
	return nil
}

func inFrame(frame int, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("frame %d: %w", frame, err)
}

// scratchSink keeps only the last bytes that it was given.
type scratchSink struct{ buffer []byte }

func (s *scratchSink) Write(p []byte) (int, error) { return len(p), nil }

func (s *scratchSink) Next(n int) ([]byte, error) {
	s.buffer = slices.Grow(s.buffer[:0], n)[:n]
	return s.buffer, nil
}
