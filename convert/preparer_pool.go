package convert

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"
)

// preparerPool holds the idle preparers, of which there is one for each worker.
type preparerPool chan *preparer

func newPreparerPool(f *tarFeed) preparerPool {
	pool := make(preparerPool, f.env.Workers)
	for range f.env.Workers {
		pool <- &preparer{window: f.options.Window(), unGSR: f.options.UnGSR, timeArray: f.timeArray}
	}
	return pool
}

// do keeps one preparer for an input's runs, and borrows any that no other input has taken.
func (pool preparerPool) do(ctx context.Context, into staging, tasks []runTask) (err error) {
	own := <-pool
	helpers, running := errgroup.WithContext(ctx)
	for i := 0; i < len(tasks) && err == nil && running.Err() == nil; i++ {
		select {
		case idle := <-pool:
			helpers.Go(func() error {
				defer func() { pool <- idle }()
				return idle.do(into, &tasks[i])
			})
		default:
			err = own.do(into, &tasks[i])
		}
	}
	pool <- own
	return cmp.Or(err, helpers.Wait(), ctx.Err())
}

// rest frees the buffers and scratch files of idle preparers.
func (pool preparerPool) rest() {
	for range len(pool) {
		p := <-pool
		if p.scratch != nil {
			_ = p.scratch.Close() // it has no name, and nothing is lost with it
		}
		pool <- &preparer{runOptions: p.runOptions}
	}
}
