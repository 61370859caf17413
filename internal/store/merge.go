package store

import (
	"cmp"
	"context"
	"slices"
	"time"
)

const (
	// maxMerges lets small segments be merged while a long merge runs.
	maxMerges = 2
	// retryDelay is how long no merge starts after a failure.
	retryDelay = 5 * time.Second
	// maxSegmentsAtClose is how many segments Close leaves without merging.
	maxSegmentsAtClose = 8
)

// compaction is the state of the background merges. Store.mu guards it.
type compaction struct {
	running int
	held    int           // calls of Compact that wait for the running merges to end
	idle    chan struct{} // closed when running falls to 0
	retryAt time.Time
}

// dueMerge returns the segments that should become one next, if any. Each is kept about four times as large
// as all newer ones together, so that they are few, and none is left with a third of its rows dead.
func dueMerge(segments []*Part) []*Part {
	if i := slices.IndexFunc(segments, func(p *Part) bool { return p.Live == 0 }); i >= 0 {
		return segments[i : i+1] // dropping it costs nothing, and is no reason to rewrite the newer ones
	}
	newer := CountLive(segments)
	for i, p := range segments {
		newer -= p.Live
		if 4*newer > p.Live {
			if due := dueInRun(segments[i:]); due != nil {
				return due
			}
			break
		}
	}
	for i, p := range segments {
		if 3*(p.Len-p.Live) >= p.Len || p.segment.lacksDerived {
			return segments[i : i+1]
		}
	}
	return nil
}

// dueInRun returns run, unless that would rewrite a large segment for the sake of a few older rows.
// Those wait until it is due anyway.
func dueInRun(run []*Part) []*Part {
	for i := len(run) - 1; i > 0; i-- {
		if 16*CountLive(run[:i]) > run[i].Live {
			continue
		}
		switch due := dueMerge(run[i:]); {
		case due == nil:
			return dueMerge(run[:i])
		case due[0] == run[i]:
			return run[:i+len(due)]
		default:
			return due
		}
	}
	return run
}

// maintain follows a commit: it flushes a full log, unless another writer is at it, and starts merges.
// A failure here is not the commit's, and is left for Err.
func (s *Store) maintain() {
	var err error
	if s.flushing.TryLock() {
		err = s.flushIfFull()
		s.flushing.Unlock()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.startMerges(err)
}

func (s *Store) flushIfFull() error {
	p := s.view.Load().logPart()
	if s.limits.fillLog(p.Len, 4*len(p.Vectors)) || s.logSize.Load() > s.limits.logSize {
		return s.flush()
	}
	return nil
}

// startMerges notes how the last flush or merge ended, and starts the merges that are due. It needs s.mu.
func (s *Store) startMerges(last error) {
	if s.running.Err() != nil {
		return
	}
	if last != nil {
		s.failure, s.compaction.retryAt = last, time.Now().Add(retryDelay)
	}
	if s.failure != nil && time.Now().Before(s.compaction.retryAt) {
		return
	}
	s.failure = nil
	for s.compaction.held == 0 && s.compaction.running < maxMerges && s.startMerge() {
	}
}

// mergeable returns the segments that are newer than any that is being merged, or is known to have a damaged record.
func mergeable(segments []*Part) []*Part {
	for i, p := range slices.Backward(segments) {
		if p.segment.merging || p.stopsMerges() {
			return segments[i+1:]
		}
	}
	return segments
}

// startMerge starts a merge, if one is due.
func (s *Store) startMerge() bool {
	v, err := s.Pin()
	if err != nil {
		return false
	}
	sources := dueMerge(mergeable(v.segments()))
	if sources == nil {
		v.Release()
		return false
	}
	end := s.beginMerge(sources)
	s.work.Go(func() {
		err := s.merge(s.running, sources)
		v.releaseNow()
		end(err)
	})
	return true
}

// beginMerge claims segments. It needs s.mu, which end takes itself.
func (s *Store) beginMerge(sources []*Part) (end func(error)) {
	setMerging(sources, true)
	s.compaction.running++
	if s.compaction.idle == nil {
		s.compaction.idle = make(chan struct{})
	}
	return func(err error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		setMerging(sources, false)
		s.compaction.running--
		s.startMerges(err)
		if s.compaction.running == 0 {
			close(s.compaction.idle)
			s.compaction.idle = nil
		}
	}
}

func setMerging(parts []*Part, merging bool) {
	for _, p := range parts {
		p.segment.merging = merging
	}
}

// Settle waits until no compaction is due, or one has failed. It tries again whatever failed earlier.
func (s *Store) Settle(ctx context.Context) error {
	if !s.enter() {
		return ErrClosed
	}
	defer s.work.Done()
	if s.readOnly {
		return s.Err()
	}
	// A merge under way may yet fail on a damaged row that has since been deleted.
	if err := await(ctx, s.idle()); err != nil {
		return err
	}
	s.flushing.Lock()
	err := s.flushIfFull()
	s.flushing.Unlock()

	s.mu.Lock()
	s.failure = nil
	s.startMerges(err)
	s.mu.Unlock()
	return cmp.Or(await(ctx, s.idle()), context.Cause(s.running), s.Err())
}

// idle returns a channel that is closed once no merge runs, or nil if none does.
func (s *Store) idle() chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.compaction.idle
}

func await(ctx context.Context, idle chan struct{}) error {
	if idle == nil {
		return nil
	}
	select {
	case <-idle:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// mergeBacklog keeps segments from piling up when every process closes the store before its merges end.
// It runs once all other work has stopped. A failure loses nothing, so it is left for the next writer to meet.
func (s *Store) mergeBacklog() {
	for {
		segments := s.view.Load().segments()
		sources := dueMerge(mergeable(segments))
		if len(segments) <= maxSegmentsAtClose || sources == nil || s.merge(context.Background(), sources) != nil {
			return
		}
	}
}
