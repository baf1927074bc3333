package convert

import (
	"context"
	"io"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"fmriprep-go/internal/job"
	"fmriprep-go/internal/shard"
)

const (
	// pieceBytes is about how much of a file a worker takes on at once.
	pieceBytes = 2 << 20
	// flushBytes are written while they are still in the core's cache.
	flushBytes = 192 << 10
	// aheadBytes bounds what a worker holds while it is another's turn to write.
	aheadBytes = 8 << 20
)

// output is a file made of pieces that different workers can produce at once.
type output struct {
	path   string
	bytes  int64 // an estimate
	pieces int
	// effort, if set, is how many bytes of a shard take as long to make.
	effort int64
	// produce gives the sink one piece.
	produce func(ctx context.Context, sink shard.Sink, worker, piece int) error
	// filter, if set, stands between the pieces, in their order, and the file.
	filter func(io.Writer) io.Writer
}

// writer fills outputs on several workers.
type writer struct {
	store    *job.Store
	progress job.Progress
	written  *atomic.Int64
	schedule *schedule
}

func writeOutputs(ctx context.Context, env job.Env, store *job.Store, outputs []output, written *atomic.Int64) error {
	w := &writer{store: store, progress: env.Progress, written: written, schedule: newSchedule(outputs, env.Workers)}
	var total int64
	for _, output := range outputs {
		total += output.bytes
	}
	env.Progress.Begin(writeStage, total)
	group, ctx := errgroup.WithContext(ctx)
	syncing := make(chan struct{}, env.Workers)
	commit := func(file *job.OutputFile) { // in the background, so that no core waits for the disk
		syncing <- struct{}{}
		group.Go(func() error {
			defer func() { file.Discard(); <-syncing }()
			return file.Commit()
		})
	}
	for worker := range env.Workers {
		group.Go(func() error { return w.work(ctx, worker, commit) })
	}
	err := group.Wait()
	for _, open := range w.schedule.all {
		if open.file != nil {
			open.file.Discard()
		}
	}
	return err
}

func (w *writer) work(ctx context.Context, worker int, commit func(*job.OutputFile)) error {
	sink := &pieceSink{ctx: ctx, writer: w}
	for ctx.Err() == nil {
		if sink.piece = w.schedule.next(sink.open); sink.open == nil {
			return nil
		}
		if err := sink.open.produce(ctx, sink, worker, sink.number); err != nil {
			return err
		}
		if err := sink.flush(); err != nil {
			return err
		}
		close(sink.done)
		if sink.number == sink.open.pieces-1 {
			commit(sink.open.file)
			sink.open.file, sink.open.to = nil, nil
		}
	}
	return ctx.Err()
}

// pieceSink is a worker's shard.Sink. It holds its piece back until the earlier ones are written.
type pieceSink struct {
	ctx    context.Context
	writer *writer
	piece
	buffer []byte
}

func (s *pieceSink) Next(n int) ([]byte, error) {
	if held := len(s.buffer); held >= flushBytes && (held+n > aheadBytes || s.hasTurn()) {
		if err := s.flush(); err != nil {
			return nil, err
		}
	}
	held := len(s.buffer)
	s.buffer = slices.Grow(s.buffer, n)[:held+n]
	return s.buffer[held:], nil
}

func (s *pieceSink) Write(p []byte) (int, error) {
	if len(p) >= flushBytes && s.hasTurn() {
		if err := s.flush(); err != nil {
			return 0, err
		}
		return len(p), s.put(p)
	}
	room, err := s.Next(len(p))
	return copy(room, p), err
}

func (s *pieceSink) hasTurn() bool {
	select {
	case <-s.turn:
		return true
	default:
		return false
	}
}

func (s *pieceSink) flush() (err error) {
	select {
	case <-s.turn:
	case <-s.ctx.Done():
		return s.ctx.Err()
	}
	if open := s.open; open.file == nil {
		if open.file, err = s.writer.store.Create(open.path); err != nil {
			return err
		}
		if open.to = open.file; open.filter != nil {
			open.to = open.filter(open.file)
		}
	}
	held := s.buffer
	s.buffer = held[:0]
	return s.put(held)
}

func (s *pieceSink) put(p []byte) error {
	if len(p) == 0 {
		return nil
	}
	n, err := s.open.to.Write(p)
	s.writer.progress.Advance(int64(n))
	s.writer.written.Add(int64(n))
	return err
}
