package server

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flymem/flymem/internal/allowance"
)

// A callContext is a request's context with a deadline, and with the allowance for its answer.
// A search only asks whether it has ended, so no timer is set until something asks more.
type callContext struct {
	parent   context.Context
	deadline time.Time
	room     allowance.Allowance

	once    sync.Once
	started atomic.Bool
	timed   context.Context
	cancel  context.CancelFunc
}

func (c *callContext) start() context.Context {
	c.once.Do(func() {
		c.timed, c.cancel = context.WithDeadline(c.parent, c.deadline)
		c.started.Store(true)
	})
	return c.timed
}

// release stops the timer, if there is one.
func (c *callContext) release() {
	if c.started.Load() {
		c.cancel()
	}
}

func (c *callContext) Deadline() (time.Time, bool) { return c.start().Deadline() }

func (c *callContext) Done() <-chan struct{} { return c.start().Done() }

func (c *callContext) Err() error {
	if !c.started.Load() && c.parent.Err() == nil && time.Until(c.deadline) > 0 {
		return nil
	}
	return c.start().Err()
}

func (c *callContext) Value(key any) any {
	if key == (allowance.Key{}) {
		return &c.room
	}
	return c.start().Value(key)
}
