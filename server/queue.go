package server

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
)

var (
	errBusy     = refusal(http.StatusServiceUnavailable, "the server is busy, and did nothing; try again")
	errTooLarge = refusal(http.StatusRequestEntityTooLarge, "the body is over the limit of %d MiB; send it in parts", maxBody>>20)
)

// A queue bounds the requests under way and the bytes of their bodies, and lets a few run at a time,
// in order of arrival. Reads and writes take turns apart, so that neither waits for the other.
type queue struct {
	size     int64
	underWay atomic.Int64
	bodies   *semaphore.Weighted
	turns    [writing + 1]chan struct{}
}

func newQueue(size int) *queue {
	q := &queue{size: int64(size), bodies: semaphore.NewWeighted(maxBodies)}
	q.turns[reading] = make(chan struct{}, readsPerCore*runtime.GOMAXPROCS(0))
	q.turns[writing] = make(chan struct{}, maxWrites)
	return q
}

// buffers holds those of requests and answers, up to maxPooled bytes each.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

const maxPooled = 16 << 20

func recycle(buffer *[]byte, used []byte) {
	if cap(used) > cap(*buffer) && cap(used) <= maxPooled {
		*buffer = used[:0]
	}
	buffers.Put(buffer)
}

// A ticket is one request's share of a queue.
type ticket struct {
	queue    *queue
	body     []byte
	buffer   *[]byte
	reserved int
	turn     chan struct{}
}

// enter takes a place in q, and reads the request's body.
func (t *ticket) enter(q *queue, r *http.Request) error {
	if r.ContentLength > maxBody {
		return errTooLarge
	}
	if q.underWay.Add(1) > q.size {
		q.underWay.Add(-1)
		return errBusy
	}
	t.queue, t.buffer = q, buffers.Get().(*[]byte)
	t.body = *t.buffer
	for {
		// Room is set aside as bytes arrive, so that a client cannot hold much by only announcing it.
		if len(t.body) == t.reserved {
			more := max(3*t.reserved, 64<<10)
			if r.ContentLength >= int64(t.reserved) {
				more = min(more, int(r.ContentLength)+1-t.reserved)
			}
			if more = min(more, maxBody+1-t.reserved); !q.bodies.TryAcquire(int64(more)) {
				return errBusy
			}
			t.body, t.reserved = slices.Grow(t.body, more), t.reserved+more
		}
		n, err := r.Body.Read(t.body[len(t.body):t.reserved])
		switch t.body = t.body[:len(t.body)+n]; {
		case len(t.body) > maxBody:
			return errTooLarge
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, os.ErrDeadlineExceeded):
			return refusal(http.StatusRequestTimeout, "the body took too long to arrive")
		case err != nil:
			return refusal(http.StatusBadRequest, "the body was cut short: %v", err)
		}
	}
}

func (t *ticket) awaitTurn(ctx context.Context, a access) error {
	select {
	case t.queue.turns[a] <- struct{}{}: // with no call of Done, which would set a timer
		t.turn = t.queue.turns[a]
		return nil
	default:
	}
	select {
	case t.queue.turns[a] <- struct{}{}:
		t.turn = t.queue.turns[a]
		return nil
	case <-ctx.Done():
		return errBusy
	}
}

func (t *ticket) endTurn() {
	if t.turn != nil {
		<-t.turn
		t.turn = nil
	}
}

// leave gives back whatever the ticket holds.
func (t *ticket) leave() {
	if t.endTurn(); t.queue != nil {
		recycle(t.buffer, t.body)
		t.queue.bodies.Release(int64(t.reserved))
		t.queue.underWay.Add(-1)
	}
	*t = ticket{}
}
