package cluster

import (
	"errors"
	"slices"

	"github.com/nats-io/nats.go"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/allowance"
	"github.com/flymem/flymem/internal/input"
)

// causes are the errors that callers can test for after they have crossed the network.
var causes = []error{flymem.ErrNotFound, flymem.ErrDamaged, flymem.ErrNewerVersion, allowance.ErrSpent}

// failure is a worker's error.
type failure struct {
	Message   string `json:"message"`
	Cause     string `json:"cause,omitempty"` // the text of one of causes
	Row       *int   `json:"row,omitempty"`
	Field     string `json:"field,omitempty"` // of a *flymem.FieldError
	Temporary bool   `json:"temporary,omitempty"`
	Refusal   bool   `json:"refusal,omitempty"` // the fault is the request's, not the shard's
}

// refusal is an error that any shard would give.
type refusal struct{ error }

func (e refusal) Unwrap() error { return e.error }

// refusedUnlessDamaged is for the error of a read, which has only those two causes.
func refusedUnlessDamaged(err error) error {
	if err == nil || errors.Is(err, flymem.ErrDamaged) {
		return err
	}
	return refusal{err}
}

func toFailure(err error) failure {
	f := failure{Message: err.Error(), Temporary: isTemporary(err)}
	_, f.Refusal = errors.AsType[refusal](err)
	if bad, ok := errors.AsType[*flymem.RowError](err); ok {
		f.Message, f.Row = bad.Err.Error(), &bad.Row
	}
	if bad, ok := errors.AsType[*flymem.FieldError](err); ok {
		f.Field = bad.Field
	}
	if i := slices.IndexFunc(causes, func(cause error) bool { return errors.Is(err, cause) }); i >= 0 {
		f.Cause = causes[i].Error()
	}
	return f
}

func (f *failure) Error() string { return f.Message }

func (f *failure) Is(target error) bool {
	return slices.Contains(causes, target) && f.Cause == target.Error()
}

func (f *failure) err() error {
	var err error = f
	if f.Field != "" {
		err = &flymem.FieldError{Field: f.Field, Err: f}
	}
	switch {
	case f.Temporary:
		return temporaryError{f}
	case f.Row != nil:
		return &flymem.RowError{Row: *f.Row, Err: err}
	}
	return err
}

// blameShard names the shard in an error, unless a single Memory would have given the same.
func blameShard(shard int, err error) error {
	if f, ok := errors.AsType[*failure](err); ok && f.Refusal && !f.Temporary {
		return err
	}
	switch {
	case errors.Is(err, nats.ErrConnectionClosed):
		return flymem.ErrClosed
	case errors.Is(err, nats.ErrMaxPayload): // vectors are sent in chunks, and only a filter has no bound
		return input.Errorf("where", "the request is larger than the NATS server's max_payload: %w", err)
	}
	return inShard(shard, err)
}
