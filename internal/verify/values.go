package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/job"
	"fmriprep-go/internal/kernel"
	"fmriprep-go/internal/npy"
	"fmriprep-go/internal/transform"
)

const (
	// chunkBytes fits the second-level cache, and is a multiple of every item's size.
	chunkBytes = 256 << 10
	// bandBytes is about how much of a TCIR matrix is one piece of work.
	bandBytes = 32 << 20
)

// allowance reports bytes as progress, until it has reported those left.
type allowance struct {
	progress job.Progress
	left     atomic.Int64
}

func (a *allowance) spend(bytes int64) {
	if before := a.left.Add(-bytes) + bytes; before > 0 {
		a.progress.Advance(min(bytes, before))
	}
}

// valueChecker reads all that the scan of one input has skipped.
type valueChecker struct {
	*inputChecker
	contents *dataset.Contents
	progress *allowance
}

func (v valueChecker) check(ctx context.Context, catalog *dataset.Catalog) []Problem {
	if catalog.Matrix != nil {
		return v.checkMatrix(ctx, catalog.Matrix)
	}
	return v.each(ctx, len(catalog.Runs), func(i int, buffer []byte) (problems []Problem) {
		run := &catalog.Runs[i]
		for _, array := range run.Arrays {
			if err := v.checkArray(ctx, array, buffer); err != nil {
				problems = append(problems, v.blameMember(run, array.Member.Ext, fmt.Errorf("%s: %w", array.Member.Ext, err)))
			}
		}
		for _, stat := range run.Stats {
			if err := v.checkStat(stat); err != nil {
				problems = append(problems, v.blameMember(run, stat.Member.Ext, err))
			}
		}
		if err := v.checkMisc(run); err != nil {
			problems = append(problems, v.blameMember(run, run.Misc.Ext, err))
		}
		return problems
	})
}

// each does count pieces of work on the workers that are free, and returns their problems in order.
func (v valueChecker) each(ctx context.Context, count int, do func(piece int, buffer []byte) []Problem) []Problem {
	problems := make([][]Problem, count)
	_ = v.env.Each(ctx, job.Share{}.Units(count), func(_ context.Context, _, piece int) error { // callers look at ctx
		buffer := slices.Grow(<-v.buffers, chunkBytes)
		problems[piece] = do(piece, buffer[:chunkBytes])
		v.buffers <- buffer
		return nil
	})
	return slices.Concat(problems...)
}

// blameMember puts a fault on the tar that holds the member with this extension.
func (v valueChecker) blameMember(run *dataset.Run, ext string, err error) Problem {
	fault := v.root.Fault(run, err.Error())
	for tree, key := range v.root.Keys {
		if part := v.contents.Input.Parts[tree]; strings.HasPrefix(ext, dataset.TreePrefix(key)) {
			fault.Input, fault.Shown = part.Name, part.Name
		}
	}
	return faultProblem(fault)
}

// read calls use with each chunk of a range of the contents.
func (v valueChecker) read(ctx context.Context, offset, size int64, buffer []byte, use func(chunk []byte, at int64) error) error {
	for at := int64(0); at < size && ctx.Err() == nil; at += chunkBytes {
		chunk := buffer[:min(chunkBytes, size-at)]
		if err := dataset.ReadFull(v.contents, chunk, offset+at); err != nil {
			return err
		}
		v.progress.spend(int64(len(chunk)))
		if err := use(chunk, at); err != nil {
			return err
		}
	}
	return nil
}

func (v valueChecker) checkArray(ctx context.Context, array dataset.Array, buffer []byte) error {
	return v.read(ctx, array.DataOffset, array.DataSize(), buffer, func(chunk []byte, at int64) error {
		if array.BigEndian {
			npy.SwapBytes(chunk, array.DType)
		}
		if transform.Finite(chunk, array.DType) {
			return nil
		}
		size := array.DType.Size()
		for ; transform.Finite(chunk[:size], array.DType); chunk = chunk[size:] {
			at += int64(size)
		}
		frame := at / int64(array.FrameBytes())
		if array.Fortran {
			frame = at / int64(size) % int64(array.Shape[0])
		}
		return fmt.Errorf("%w in frame %d", transform.ErrNonFinite, frame)
	})
}

func (v valueChecker) checkStat(stat dataset.Stat) error {
	array, err := dataset.ReadStat(v.contents, stat)
	v.progress.spend(stat.Member.Size)
	if err == nil && !transform.Finite(array.Data, array.DType) {
		err = fmt.Errorf("%s: %w", stat.Member.Ext, transform.ErrNonFinite)
	}
	return err
}

// checkMisc reads the misc.npz of a run in the v1 layout.
func (v valueChecker) checkMisc(run *dataset.Run) error {
	bold := run.BoldIndex()
	if run.Layout != dataset.V1 || bold < 0 || run.Arrays[bold].DType != npy.Uint8 || len(run.Arrays[bold].Shape) != 2 {
		return nil
	}
	if run.Misc.Ext == "" {
		return errors.New("misc.npz is missing")
	}
	found, err := new(dataset.RegressionReader).Read(v.contents, run)
	v.progress.spend(run.Misc.Size)
	if err == nil && !kernel.Finite64(slices.Concat(found.Mean, found.Std, found.Beta, found.Offset, found.Signal)) {
		err = fmt.Errorf("%s: %w", run.Misc.Ext, transform.ErrNonFinite)
	}
	return err
}

// checkMatrix reads or decodes every frame. TCIR marks missing pixels with NaN, so any value will do.
func (v valueChecker) checkMatrix(ctx context.Context, matrix *dataset.Matrix) []Problem {
	decoder, err := matrix.Open(v.contents)
	if err != nil {
		return []Problem{blame(v.contents.Input, err)}
	}
	frameBytes, band := int64(matrix.FrameBytes()), max(matrix.BandRows, 1)
	rows := max(bandBytes/max(matrix.FrameBytes(), 1)/band, 1) * band
	return v.each(ctx, (matrix.Rows+rows-1)/rows, func(piece int, buffer []byte) []Problem {
		first := piece * rows
		count := min(rows, matrix.Rows-first)
		var err error
		if matrix.Offset >= 0 {
			err = v.read(ctx, matrix.Offset+int64(first)*frameBytes, int64(count)*frameBytes, buffer, func([]byte, int64) error { return nil })
		} else {
			err = decoder.Decode(ctx, nowhere{}, first, count)
			v.progress.spend(matrix.File.Size / int64(matrix.Rows) * int64(count))
		}
		if err != nil {
			return []Problem{problemf(v.contents.Input.Name, "frames %d to %d: %v", first, first+count-1, err)}
		}
		return nil
	})
}

// nowhere discards what is written to it.
type nowhere struct{}

func (nowhere) WriteAt(p []byte, _ int64) (int, error) { return len(p), nil }
