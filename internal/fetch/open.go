package fetch

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"sync/atomic"
)

const bufferBytes = 128 << 10

// Open streams a location's bytes, decompressed if they are gzip or zstd.
//
// The stream gives io.EOF only if everything arrived, so read it to its end: a
// command's exit status and a checksum come last. Close ends a command and its
// children. To interrupt a Read, cancel ctx.
//
// progress, if not nil, is told of raw bytes as they arrive, possibly from another goroutine.
func Open(ctx context.Context, location string, progress func(n int64)) (io.ReadCloser, error) {
	ctx, cancel := context.WithCancel(ctx)
	raw, err := openRaw(ctx, location)
	if err != nil {
		cancel()
		return nil, failure(location, err)
	}
	s := &stream{location: location, source: &source{ctx: ctx, raw: raw, progress: progress}, cancel: cancel}
	buffered := bufio.NewReaderSize(s.source, bufferBytes)
	head, _ := buffered.Peek(headBytes) // the source repeats its error
	s.compression = detect(head)
	if s.decoded, err = s.compression.newReader(buffered); err != nil {
		cancel()
		release(raw)
		return nil, failure(location, err)
	}
	return s, nil
}

// ReadFile returns the whole of a small file, decompressed. It refuses more than limit bytes.
func ReadFile(ctx context.Context, location string, limit int64) ([]byte, error) {
	r, err := Open(ctx, location, nil)
	if err != nil {
		return nil, err
	}
	defer release(r)
	data, err := io.ReadAll(io.LimitReader(r, min(limit, math.MaxInt64-1)+1))
	if err != nil {
		return nil, err
	}
	if int64(len(data)) > limit {
		return nil, failure(location, fmt.Errorf("larger than the limit of %d bytes", limit))
	}
	return data, nil
}

// openRaw returns a reader that does not block once ctx is cancelled.
func openRaw(ctx context.Context, location string) (io.ReadCloser, error) {
	switch {
	case IsPipe(location):
		return startCommand(ctx, location[len(pipePrefix):])
	case IsStdin(location):
		stdin := os.Stdin
		return interruptible(ctx, func() (io.ReadCloser, error) { return io.NopCloser(stdin), nil }), nil
	case IsLocal(location):
		return openLocal(ctx, localPath(location))
	}
	address, err := downloadURL(location)
	if err != nil {
		return nil, err
	}
	return openDownload(ctx, address)
}

func openLocal(ctx context.Context, name string) (io.ReadCloser, error) {
	stored, err := statFile(name)
	if err != nil {
		return nil, err
	}
	if stored {
		return os.Open(name)
	}
	return interruptible(ctx, func() (io.ReadCloser, error) { return os.Open(name) }), nil
}

// interruptible opens and reads in a goroutine, since a FIFO or terminal can block either for ever.
func interruptible(ctx context.Context, open func() (io.ReadCloser, error)) io.ReadCloser {
	r, w := io.Pipe()
	context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })
	go func() {
		file, err := open()
		if err == nil {
			defer release(file)
			_, err = io.Copy(w, file)
		}
		w.CloseWithError(err)
	}()
	return r
}

// A source counts raw bytes and remembers how they ended, which tells failed
// input from damaged input. The zstd decoder reads it from its own goroutine.
type source struct {
	ctx      context.Context
	raw      io.ReadCloser
	progress func(n int64)
	end      atomic.Pointer[error]
}

func (s *source) Read(p []byte) (n int, err error) {
	if end := s.end.Load(); end != nil {
		return 0, *end
	}
	if err = s.ctx.Err(); err == nil {
		n, err = s.raw.Read(p)
	}
	if n > 0 && s.progress != nil {
		s.progress(int64(n))
	}
	if err != nil {
		err = cmp.Or(s.ctx.Err(), err)
		s.end.Store(new(err))
	}
	return n, err
}

// A stream is what Open returns.
type stream struct {
	location    string
	source      *source
	compression compression
	decoded     io.ReadCloser
	cancel      context.CancelFunc
	err         error
}

func (s *stream) Read(p []byte) (n int, err error) {
	if s.err != nil || len(p) == 0 {
		return 0, s.err
	}
	if n, err = s.decoded.Read(p); err != nil {
		s.err = s.explain(err)
	}
	return n, s.err
}

// explain puts the source's failure before whatever the decoder made of it.
func (s *stream) explain(err error) error {
	if end := s.source.end.Load(); end != nil && !errors.Is(*end, io.EOF) {
		return failure(s.location, *end)
	}
	if errors.Is(err, io.EOF) {
		return io.EOF
	}
	return failure(s.location, s.compression.corrupt(err))
}

func (s *stream) Close() error {
	if errors.Is(s.err, fs.ErrClosed) {
		return nil
	}
	s.err = failure(s.location, fs.ErrClosed)
	s.cancel()
	release(s.decoded) // waits for the decoder's goroutine
	return s.source.raw.Close()
}
