package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// answerWait is how long a server or worker may be silent before it is asked again.
	answerWait = 2 * time.Second
	// bulkWait is the same for calls that move megabytes, or that wait for an election.
	bulkWait = 10 * time.Second

	firstPause, lastPause = 2 * time.Millisecond, 250 * time.Millisecond
)

// temporaryError is a failure that trying again may mend.
type temporaryError struct{ error }

func (e temporaryError) Unwrap() error { return e.error }
func (temporaryError) Temporary() bool { return true }

func isTemporary(err error) bool {
	_, ok := errors.AsType[temporaryError](err)
	return ok
}

// errCodeNoPeers is JetStream's answer while too few servers are up to hold a new stream.
const errCodeNoPeers jetstream.ErrorCode = 10005

// fromNATS marks an error of the NATS client as temporary, unless it is a refusal.
func fromNATS(err error) error {
	refusal, refused := errors.AsType[*jetstream.APIError](err)
	switch {
	case err == nil || isTemporary(err):
		return err
	case refused && refusal.Code < 500 && refusal.Code != 429 && refusal.ErrorCode != errCodeNoPeers,
		errors.Is(err, nats.ErrConnectionClosed), errors.Is(err, nats.ErrMaxPayload):
		return err
	case errors.Is(err, context.DeadlineExceeded):
		err = errors.New("NATS does not answer")
	case errors.Is(err, nats.ErrReconnectBufExceeded):
		err = errors.New("no NATS server can be reached")
	}
	return temporaryError{err}
}

// retry calls try until its error is not temporary, ctx ends, or it has been failing for patience.
func retry(ctx context.Context, patience time.Duration, try func() error) error {
	var failingSince time.Time
	for pause := firstPause; ; pause = min(2*pause, lastPause) {
		err := try()
		switch {
		case err != nil && ctx.Err() != nil:
			return ctx.Err()
		case !isTemporary(err):
			return err
		case failingSince.IsZero():
			failingSince = time.Now()
		case errors.Is(err, ErrNoWorker) && time.Since(failingSince) > min(patience, answerWait):
			return err // which NATS knows for a fact, unless a worker is reconnecting
		case time.Since(failingSince) > patience:
			return fmt.Errorf("%w (tried for %v)", err, patience)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// call makes a call to NATS that is safe to repeat, and gives each attempt a time to wait.
func call[T any](ctx context.Context, c *collection, wait time.Duration, try func(context.Context) (T, error)) (result T, err error) {
	err = retry(ctx, c.patience, func() (err error) {
		attempt, cancel := context.WithTimeout(ctx, wait)
		defer cancel()
		result, err = try(attempt)
		return fromNATS(err)
	})
	return result, err
}
