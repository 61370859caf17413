package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
)

// A reply is any number of bytes, in messages of the form: parts before this u32 | kind u8 | data.
//
// While a worker is busy it sends probes. They tell the client that it is alive, and tell it when
// the client has gone. The client answers each as it comes to it, and the worker waits for that
// between parts, so a reply goes no faster than it is read.
const (
	morePart = iota
	lastPart
	failedPart // JSON: see type failure
	probePart

	partHeaderSize = 5
	probeInterval  = answerWait / 4
	queuedParts    = 256 // probes, but for one or two
)

func partMessage(before uint32, kind byte, data []byte) []byte {
	return append(append(le.AppendUint32(make([]byte, 0, partHeaderSize+len(data)), before), kind), data...)
}

// replyWriter is a worker's end of a reply.
type replyWriter struct {
	conn    *nats.Conn
	subject string
	size    int    // of a part
	buffer  []byte // what has not been sent: append to it, and call flush now and then
	sent    atomic.Uint32
}

// probe returns nil once the client has read all that was sent.
func (w *replyWriter) probe(ctx context.Context) error {
	for {
		attempt, cancel := context.WithTimeout(ctx, probeInterval)
		_, err := w.conn.RequestWithContext(attempt, w.subject, partMessage(w.sent.Load(), probePart, nil))
		if cancel(); ctx.Err() != nil || !errors.Is(err, context.DeadlineExceeded) {
			return err
		}
	}
}

// keepAlive probes until ctx ends or the client has gone.
func (w *replyWriter) keepAlive(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(probeInterval):
		}
		if w.probe(ctx) != nil {
			return
		}
	}
}

func (w *replyWriter) send(kind byte, data []byte) error {
	defer w.sent.Add(1) // only afterwards, so that no probe claims a part that is still to come
	return w.conn.Publish(w.subject, partMessage(w.sent.Load(), kind, data))
}

// flush sends all the parts that are full.
func (w *replyWriter) flush(ctx context.Context) error {
	rest := w.buffer
	for ; len(rest) > w.size; rest = rest[w.size:] {
		if err := cmp.Or(w.send(morePart, rest[:w.size]), w.probe(ctx)); err != nil {
			return temporaryError{err}
		}
	}
	if len(rest) < len(w.buffer) {
		w.buffer = append(w.buffer[:0], rest...)
	}
	return nil
}

// finish ends the reply. If that cannot be sent, the client meets silence and asks again.
func (w *replyWriter) finish(ctx context.Context, err error) {
	if err == nil {
		err = w.flush(ctx)
	}
	if err == nil {
		_ = w.send(lastPart, w.buffer)
		return
	}
	if ctx.Err() != nil {
		err = temporaryError{errors.New("its worker is stopping")}
	}
	data, _ := json.Marshal(toFailure(err)) // never fails
	_ = w.send(failedPart, data)
}

// replyReader is a client's end of a reply.
type replyReader struct {
	subscription *nats.Subscription
	received     uint32
	ended        bool
}

// next returns the next part, or errEnd after the last.
func (r *replyReader) next(ctx context.Context) ([]byte, error) {
	for !r.ended {
		attempt, cancel := context.WithTimeout(ctx, answerWait)
		message, err := r.subscription.NextMsgWithContext(attempt)
		switch cancel(); {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case errors.Is(err, nats.ErrSlowConsumer): // probes have piled up, and some were dropped
			continue
		case errors.Is(err, nats.ErrNoResponders):
			return nil, temporaryError{ErrNoWorker}
		case errors.Is(err, context.DeadlineExceeded):
			return nil, temporaryError{errors.New("its worker does not answer")}
		case err != nil:
			return nil, fromNATS(err)
		case len(message.Data) < partHeaderSize:
			return nil, errMalformed
		case le.Uint32(message.Data) > r.received:
			return nil, temporaryError{errors.New("part of its worker's answer was lost")}
		}
		switch kind, data := message.Data[4], message.Data[partHeaderSize:]; kind {
		case probePart:
			_ = message.Respond(nil) // or else another probe follows
		case failedPart:
			var f failure
			if json.Unmarshal(data, &f) != nil {
				return nil, errMalformed
			}
			return nil, f.err()
		default:
			r.received, r.ended = r.received+1, kind == lastPart
			return data, nil
		}
	}
	return nil, errEnd
}

func (r *replyReader) all(ctx context.Context) ([]byte, error) {
	whole, err := r.next(ctx)
	for err == nil && !r.ended {
		var part []byte
		part, err = r.next(ctx)
		whole = append(whole, part...)
	}
	return whole, err
}

func (r *replyReader) close() { _ = r.subscription.Unsubscribe() } // fails only if it is gone already
