package cluster

import (
	"errors"
	"fmt"
)

var (
	// ErrNoCollection is returned for an address at which Create has made nothing.
	ErrNoCollection = errors.New("no such collection")
	// ErrExists is returned by Create for a name that is taken.
	ErrExists = errors.New("the collection exists already")
	// ErrNoWorker means that no worker of a shard is running, or none has caught up yet.
	ErrNoWorker = errors.New("no worker is serving it")
	// ErrNotDurable means that a NATS server acknowledges writes before they are on disk.
	ErrNotDurable = errors.New("writes could be lost")
)

// ShardError says which shard failed a call.
type ShardError struct {
	Shard int // from 0
	Err   error
}

// Error names the shard before the cause.
func (e *ShardError) Error() string { return fmt.Sprintf("shard %d: %v", e.Shard, e.Err) }

// Unwrap returns the cause.
func (e *ShardError) Unwrap() error { return e.Err }

// Temporary reports whether the same call may succeed once a server or worker is back.
func (e *ShardError) Temporary() bool { return isTemporary(e.Err) }

func inShard(shard int, err error) error {
	if err == nil {
		return nil
	}
	return &ShardError{shard, err}
}
