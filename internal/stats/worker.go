package stats

import (
	"context"
	"io"
	"maps"

	"fmriprep-go/events"
	"fmriprep-go/internal/dataset"
	"fmriprep-go/internal/job"
	"fmriprep-go/internal/npy"
	"fmriprep-go/internal/series"
)

// receipt is what some units found.
type receipt struct {
	Pieces int
	// Catalogs keep only the few events that --where is checked against. Trials stands in for the rest.
	Catalogs []*dataset.Catalog
	Trials   map[string]trials
	Runs     summaries
	// Piles are by kind of frames.
	Piles map[string]*pile

	shared events.Reader
}

// trials counts the events of a run.
type trials struct {
	// All counts them all, and Kept those that --where keeps. The classes are of those.
	All, Kept int
	Field     string
	Labels    []string
	Counts    []int
}

func newReceipt() *receipt {
	return &receipt{Trials: map[string]trials{}, Runs: summaries{}, Piles: map[string]*pile{}}
}

func (r *receipt) add(o *receipt) {
	for _, catalog := range o.Catalogs {
		catalog.Share(&r.shared)
	}
	r.Catalogs = append(r.Catalogs, o.Catalogs...)
	maps.Copy(r.Trials, o.Trials)
	for key, channels := range o.Runs {
		r.Runs.add(key, channels)
	}
	for kind, found := range o.Piles {
		if r.Piles[kind] == nil {
			r.Piles[kind] = found
		} else {
			r.Piles[kind].add(found)
		}
	}
}

// worker measures one unit at a time.
type worker struct {
	meter
	receipt      *receipt
	straightener dataset.Straightener
	scratch      string
	progress     job.Progress
	// unreported is the part of the current piece's bytes that progress has not been told of.
	unreported int64
}

func (w *worker) advance(bytes int64) {
	bytes = min(bytes, w.unreported)
	w.unreported -= bytes
	w.progress.Advance(bytes)
}

func (w *worker) pileOf(l *series.Layout) *pile {
	kind := kindOf(l)
	if w.receipt.Piles[kind] == nil {
		w.receipt.Piles[kind] = newPile(l)
	}
	return w.receipt.Piles[kind]
}

// lines returns a reader of the frames or columns, of size bytes each, that start at an offset.
func (w *worker) lines(ctx context.Context, file io.ReaderAt, offset int64, size int, header npy.Header) func(first, count int) ([]byte, error) {
	return func(first, count int) ([]byte, error) {
		data := sized(&w.block, count*size)
		if err := dataset.ReadFull(file, data, offset+int64(first)*int64(size)); err != nil {
			return nil, err
		}
		if header.BigEndian {
			npy.SwapBytes(data, header.DType)
		}
		w.advance(int64(len(data)))
		return data, ctx.Err()
	}
}
