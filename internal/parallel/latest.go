package parallel

import (
	"context"
	"sync"
	"sync/atomic"
)

// Latest keeps the last of some costly jobs, so that callers share it for as long as it serves them.
// A K says what a job was started on. The zero value is ready, and safe for concurrent use.
type Latest[K, V any] struct {
	mu  sync.Mutex
	key K
	job *Job[V]
}

// A Job outlasts the call that starts it, or else callers whose deadlines are all too short for it
// would never get an answer.
type Job[V any] struct {
	done   chan struct{}
	failed atomic.Bool
	value  V
	err    error
}

// Join returns the last job, if it has not failed and serves accepts its key. Otherwise it returns
// a new one under key, which the caller must finish.
func (l *Latest[K, V]) Join(key K, serves func(last K) bool) (job *Job[V], isNew bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.job != nil && !l.job.failed.Load() && serves(l.key) {
		return l.job, false
	}
	l.key, l.job = key, &Job[V]{done: make(chan struct{})}
	return l.job, true
}

// Finish gives the job's result to all who wait for it.
func (j *Job[V]) Finish(value V, err error) {
	j.value, j.err = value, err
	j.failed.Store(err != nil)
	close(j.done)
}

// Wait returns the job's result, unless ctx ends first.
func (j *Job[V]) Wait(ctx context.Context) (value V, err error) {
	select {
	case <-j.done:
		return j.value, j.err
	case <-ctx.Done():
		return value, ctx.Err()
	}
}
