// Package parallel spreads a loop over the cores.
package parallel

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"sync/atomic"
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
// can pick scratch space. For stops once ctx is done, or after an error. Of several errors it
// returns that of the lowest range, as one worker would.
func For(ctx context.Context, threads, n, step int, work func(worker, lo, hi int) error) error {
	var (
		next     atomic.Int64
		mu       sync.Mutex
		failure  error
		failedAt = n
	)
	run := func(worker int) {
		for {
			lo := int(next.Add(int64(step))) - step
			if lo >= n || ctx.Err() != nil {
				return
			}
			if err := work(worker, lo, min(lo+step, n)); err != nil {
				next.Store(int64(n))
				mu.Lock()
				defer mu.Unlock()
				if lo < failedAt {
					failure, failedAt = err, lo
				}
				return
			}
		}
	}
	var group sync.WaitGroup
	for worker := 1; worker < min(Workers(threads), (n+step-1)/step); worker++ {
		group.Go(func() { run(worker) })
	}
	run(0)
	group.Wait()
	return cmp.Or(failure, ctx.Err())
}
