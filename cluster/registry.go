package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/store"
)

// The registry is a stream that keeps the last message of each subject. Unlike a key-value bucket
// it is read through its leader alone, so it does not lag.

const settingsKey = "settings"

// settings are what all of a collection's shards share. The first write fixes Dim and the scales.
type settings struct {
	Version int           `json:"version"`
	ID      string        `json:"id"`
	Shards  int           `json:"shards"`
	Metric  flymem.Metric `json:"metric"`
	Model   string        `json:"model,omitempty"`
	Dim     int           `json:"dim,omitempty"`
	Recipe  store.Recipe  `json:"recipe,omitzero"`
}

func (c *collection) settings(ctx context.Context) (s settings, revision uint64, err error) {
	switch revision, err = c.lookUp(ctx, settingsKey, &s); {
	case err != nil:
	case revision == 0 || c.id != "" && s.ID != c.id:
		err = ErrNoCollection
	case s.Version > formatVersion:
		err = fmt.Errorf("the collection was %w", flymem.ErrNewerVersion)
	case s.Shards < 1 || s.Shards > MaxShards:
		err = fmt.Errorf("the collection's settings are %w", flymem.ErrDamaged)
	}
	return s, revision, err
}

// lookUp reads a key into value, and returns its revision, or 0 if it has never been set.
func (c *collection) lookUp(ctx context.Context, key string, value any) (uint64, error) {
	message, err := call(ctx, c, answerWait, func(ctx context.Context) (*jetstream.RawStreamMsg, error) {
		return c.registry.GetLastMsgForSubject(ctx, c.registrySubject(key))
	})
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	if err := json.Unmarshal(message.Data, value); err != nil {
		return 0, fmt.Errorf("%s is %w: %w", c.registrySubject(key), flymem.ErrDamaged, err)
	}
	return message.Sequence, nil
}

// offer sets a key unless it has changed since a revision. Only looking it up again shows which:
// a repeated attempt is refused for the sake of the first.
func (c *collection) offer(ctx context.Context, key string, revision uint64, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	_, err = call(ctx, c, answerWait, func(ctx context.Context) (*jetstream.PubAck, error) {
		return c.js.Publish(ctx, c.registrySubject(key), data, jetstream.WithExpectLastSequencePerSubject(revision))
	})
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok &&
		(refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence || refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequenceConstant) {
		return nil
	}
	return err
}
