package store

import (
	"cmp"
	"context"
	"errors"
	"math"
)

// allCommits is the weight that keeps every other batch from taking effect.
const allCommits = math.MaxInt64

// inTurn calls apply while no other batch is alone.
func (b *builder) inTurn(apply func() error) error {
	if !b.alone {
		if err := b.store.commits.Acquire(b.ctx, 1); err != nil {
			return err
		}
		defer b.store.commits.Release(1)
	}
	return apply()
}

// request is a small batch that waits for its turn at the log.
type request struct {
	ctx    context.Context
	change *change
	err    error
	done   chan struct{}
}

// commitToLog queues a change. Whichever writer next gets the write lock commits the whole queue with one fsync.
func (s *Store) commitToLog(ctx context.Context, c *change) error {
	r := &request{ctx: ctx, change: c, done: make(chan struct{})}
	s.mu.Lock()
	s.queue = append(s.queue, r)
	s.mu.Unlock()
	select {
	case <-r.done:
	case s.writing <- struct{}{}:
		defer s.writing.unlock()
		s.mu.Lock()
		group := s.queue
		s.queue = nil
		s.mu.Unlock()
		err := s.commitGroup(group)
		for _, member := range group {
			member.err = cmp.Or(member.err, err)
			close(member.done)
		}
	}
	return r.err
}

// commitGroup sets the error of each request that fails alone, and returns any that fails them all.
func (s *Store) commitGroup(group []*request) (err error) {
	defer s.useNumbers()()
	current := s.view.Load()
	defer func() {
		if p := current.logPart(); err != nil {
			p.logIDs.truncate(p.Len)
		}
	}()
	d := current.draft()
	var batches []byte
	for _, r := range group {
		if r.err = s.admit(d, r); r.err != nil {
			continue
		}
		if batches, err = appendChange(batches, r.change); err != nil {
			return err
		}
		if err := d.addToLog(r.change); err != nil {
			return err
		}
	}
	if len(batches) == 0 {
		return nil
	}
	if err := s.repairManifest(); err != nil {
		return err
	}
	if err := s.log.append(batches); err != nil {
		return err
	}
	s.publish(d.View)
	s.logSize.Store(s.log.size)
	return nil
}

func (s *Store) admit(d *draft, r *request) error {
	if err := r.ctx.Err(); err != nil {
		return err
	}
	if err := s.numbers.name(r.change, d.View); err != nil {
		return err
	}
	r.change.commit = d.state.Commit + 1
	return d.absorb(r.change, nil)
}

// commitAsSegment commits a large batch. All that takes long is done before it takes the write lock.
func (s *Store) commitAsSegment(b *builder) (err error) {
	ctx, done := s.untilClosed(b.ctx)
	defer done(&err)
	b.ctx = ctx

	defer s.useNumbers()()
	if err := s.withView(func(v *View) error { return s.numbers.name(b.change, v) }); err != nil {
		return err
	}
	p, err := b.finish()
	if err != nil {
		return err
	}
	if p != nil {
		defer p.segment.release()
	}
	return b.inTurn(func() error { return s.installBatch(b, p) })
}

// installBatch makes a large batch, whose rows are in p, take effect.
func (s *Store) installBatch(b *builder, p *Part) error {
	// The log's rows are older than the batch, so they need a segment before its own.
	// Any that stay in the log after that were committed during this call, and may count as newer.
	s.flushing.Lock()
	defer s.flushing.Unlock()
	if s.view.Load().logPart().Live > 0 {
		if err := s.flush(); err != nil {
			return err
		}
	}
	known := map[*segment][]victim{}
	err := s.withView(func(v *View) (err error) {
		for _, stored := range v.segments() {
			if known[stored.segment], err = b.victims(stored); err != nil {
				return err
			}
		}
		return b.ctx.Err()
	})
	if err != nil {
		return err
	}

	s.writing.lock()
	defer s.writing.unlock()
	d := s.view.Load().draft()
	b.commit = d.state.Commit + 1
	if err := d.absorb(b.change, known); err != nil {
		return err
	}
	d.addSegment(p)
	kept, err := s.numbers.renumber(b.change, p, d)
	if err != nil {
		return err
	}
	return s.installWithNewLog(d, kept, 0)
}

// untilClosed returns a context that Close ends too. Deferred, done turns the error that this causes into ErrClosed.
func (s *Store) untilClosed(parent context.Context) (ctx context.Context, done func(*error)) {
	ctx, cancel := context.WithCancel(parent)
	stop := context.AfterFunc(s.running, cancel)
	return ctx, func(err *error) {
		stop()
		cancel()
		if errors.Is(*err, context.Canceled) {
			*err = cmp.Or(context.Cause(s.running), *err)
		}
	}
}

func (s *Store) withView(use func(*View) error) error {
	v, err := s.Pin()
	if err != nil {
		return err
	}
	defer v.releaseNow()
	return use(v)
}
