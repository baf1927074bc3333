package join

import (
	"context"
	"io"

	"golang.org/x/sync/errgroup"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/wds"
)

const (
	// batchBytes is small enough to stay in the cache from its read to its write.
	batchBytes = 256 << 10
	batchCount = 4
)

// writer assembles tars in batches, which a second goroutine writes, so that
// even one tar keeps two cores busy. It reuses its buffers from tar to tar.
type writer struct {
	reader
	buffers [batchCount][]byte

	batch      []byte
	free, full chan []byte
}

// write writes the tar of samples whose members lie in the reader's source.
func (w *writer) write(ctx context.Context, out io.Writer, samples []dataset.Sample) error {
	w.free, w.full = make(chan []byte, batchCount), make(chan []byte, batchCount)
	for i := range w.buffers {
		if w.buffers[i] == nil {
			w.buffers[i] = make([]byte, 0, batchBytes+16*wds.BlockSize) // room for a last header
		}
		w.free <- w.buffers[i]
	}
	w.batch = <-w.free
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(w.full)
		return w.assemble(ctx, samples)
	})
	group.Go(func() error {
		for batch := range w.full {
			if _, err := out.Write(batch); err != nil {
				return err
			}
			w.free <- batch[:0]
		}
		return nil
	})
	return group.Wait()
}

func (w *writer) assemble(ctx context.Context, samples []dataset.Sample) error {
	for _, sample := range samples {
		for _, member := range sample.Members {
			w.batch = appendHeader(w.batch, sample.Key, member)
			if err := w.appendPayload(ctx, member); err != nil {
				return err
			}
		}
	}
	w.full <- append(w.batch, make([]byte, wds.EndSize)...)
	return nil
}

func appendHeader(dst []byte, key string, member wds.Member) []byte {
	return wds.AppendHeader(dst, key+"."+member.Ext, member.Size)
}

func (w *writer) appendPayload(ctx context.Context, member wds.Member) error {
	for done := int64(0); ; {
		if len(w.batch) >= batchBytes {
			if err := w.flush(ctx); err != nil {
				return err
			}
		}
		if done == member.Size {
			break
		}
		start := len(w.batch)
		count := min(member.Size-done, int64(batchBytes-start))
		w.batch = w.batch[:start+int(count)]
		if err := w.read(w.batch[start:], member.Offset+done); err != nil {
			return err
		}
		done += count
	}
	w.batch = append(w.batch, make([]byte, wds.Padding(member.Size))...)
	return nil
}

func (w *writer) flush(ctx context.Context) error {
	w.full <- w.batch
	select {
	case w.batch = <-w.free:
	case <-ctx.Done():
	}
	return ctx.Err()
}

// tarBytes returns the size of the tar that write makes of samples.
func tarBytes(samples []dataset.Sample) int64 {
	size := int64(wds.EndSize)
	var header []byte
	for _, sample := range samples {
		for _, member := range sample.Members {
			header = appendHeader(header[:0], sample.Key, member)
			size += int64(len(header)+wds.Padding(member.Size)) + member.Size
		}
	}
	return size
}
