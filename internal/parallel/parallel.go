// Package parallel spreads a loop over the cores.
package parallel

import (
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Workers returns how many goroutines a limit of threads allows. Zero means one for each core.
func Workers(threads int) int {
	if cores := runtime.GOMAXPROCS(0); threads <= 0 || threads > cores {
		return cores
	}
	return threads
}

// For calls work on consecutive ranges [lo, hi) that cover [0, n), each of step items but the
// last. Calls with the same worker, which is below Workers(threads), never overlap, so worker
// can pick scratch space. For stops at the first error, or once ctx is done.
func For(ctx context.Context, threads, n, step int, work func(worker, lo, hi int) error) error {
	var next atomic.Int64
	run := func(ctx context.Context, worker int) error {
		for ctx.Err() == nil {
			lo := int(next.Add(int64(step))) - step
			if lo >= n {
				return nil
			}
			if err := work(worker, lo, min(lo+step, n)); err != nil {
				return err
			}
		}
		return ctx.Err()
	}
	workers := min(Workers(threads), (n+step-1)/step)
	if workers <= 1 {
		return run(ctx, 0)
	}
	group, groupCtx := errgroup.WithContext(ctx)
	for worker := range workers {
		group.Go(func() error { return run(groupCtx, worker) })
	}
	return group.Wait()
}
