package cluster

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// progress is what passes between a worker's follower and the requests that wait for it.
type progress struct {
	wanted atomic.Uint64 // the last entry that the log is said to have
	wake   chan struct{} // wanted has grown
	reads  atomic.Uint64 // grows with each entry that is read
	busy   atomic.Bool   // the store is committing, which takes long if it builds an index

	mu      sync.Mutex
	applied uint64
	changed chan struct{} // closed when applied grows; nil if no one waits
}

func (p *progress) want(sequence uint64) {
	raise(&p.wanted, sequence)
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

func (p *progress) reach(sequence uint64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.applied = sequence; p.changed != nil {
		close(p.changed)
		p.changed = nil
	}
}

// now returns the last entry applied and, if that is before sequence, a channel to wait on.
func (p *progress) now(sequence uint64) (uint64, <-chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.applied < sequence && p.changed == nil {
		p.changed = make(chan struct{})
	}
	return p.applied, p.changed
}

// await waits until an entry is applied, for as long as the worker is getting on.
func (p *progress) await(ctx context.Context, sequence uint64) error {
	for {
		applied, changed := p.now(sequence)
		if applied >= sequence {
			return nil
		}
		reads, busy := p.reads.Load(), p.busy.Load()
		p.want(sequence)
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(answerWait):
			if !busy && !p.busy.Load() && reads == p.reads.Load() {
				p.wanted.CompareAndSwap(sequence, applied) // there may be no such entry
				return temporaryError{fmt.Errorf("its worker has applied %d entries of the log, and cannot get entry %d", applied, sequence)}
			}
		}
	}
}
