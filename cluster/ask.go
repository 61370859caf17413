package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/flymem/flymem"
)

// encode makes a request wait for all the writes that the client knows of, unless it says otherwise.
func (c *Client) encode(r request) ([]byte, error) {
	if r.After == nil {
		r.After = c.horizon()
	}
	return r.encode()
}

func (c *Client) listen(subject string) (*replyReader, error) {
	subscription, err := c.conn.SubscribeSync(subject)
	return &replyReader{subscription: subscription}, fromNATS(err)
}

// askOnce sends a request to a worker of one shard, and passes the reply to read.
func (c *Client) askOnce(shard int, message []byte, read func(*replyReader) error) error {
	inbox := c.conn.NewInbox()
	reply, err := c.listen(inbox)
	if err != nil {
		return err
	}
	defer reply.close()
	if err := c.conn.PublishRequest(c.subject("ask", shard), inbox, message); err != nil {
		return fromNATS(err)
	}
	return read(reply)
}

// askFor asks one shard for something that is answered in JSON.
func askFor[T any](ctx context.Context, c *Client, shard int, r request) (value T, err error) {
	message, err := c.encode(r)
	if err != nil {
		return value, err
	}
	reply, err := c.askWith(ctx, c.patience, shard, message)
	if err != nil {
		return value, err
	}
	if err := json.Unmarshal(reply, &value); err != nil {
		return value, inShard(shard, errMalformed)
	}
	return value, nil
}

// askAllFor is askFor for every shard.
func askAllFor[T any](ctx context.Context, c *Client, r request) ([]T, error) {
	replies, err := c.askAll(ctx, r)
	values := make([]T, len(replies))
	for shard, reply := range replies {
		if err := json.Unmarshal(reply, &values[shard]); err != nil {
			return nil, inShard(shard, errMalformed)
		}
	}
	return values, err
}

func (c *Client) askWith(ctx context.Context, patience time.Duration, shard int, message []byte) (whole []byte, err error) {
	err = retry(ctx, patience, func() error {
		return c.askOnce(shard, message, func(reply *replyReader) (err error) {
			whole, err = reply.all(ctx)
			return err
		})
	})
	return whole, blameShard(shard, err)
}

// askAll returns every shard's reply. The request is published once for all of them, which spares
// the network most of its copies, and then again to each shard that fails to answer.
func (c *Client) askAll(ctx context.Context, r request) ([][]byte, error) {
	message, err := c.encode(r)
	if err != nil {
		return nil, err
	}
	inbox, readers := c.conn.NewInbox(), make([]*replyReader, c.shards)
	for shard := range readers {
		if readers[shard], err = c.listen(replySubject(inbox, shard)); err != nil {
			return nil, blameShard(shard, err)
		}
		defer readers[shard].close()
	}
	unsent := fromNATS(c.conn.PublishRequest(c.subject("ask", "all"), inbox, message))
	replies, missing := make([][]byte, c.shards), make([]error, c.shards)
	partial := c.partial != nil && r.standIn != nil
	err = c.eachShard(ctx, func(ctx context.Context, shard int) (err error) {
		if partial && c.leftOut[shard].Load() { // it is not waited for again
			readers[shard].close()
			replies[shard], err = c.askWith(ctx, 0, shard, message)
		} else {
			replies[shard], err = c.awaitReply(ctx, shard, readers[shard], unsent, message)
		}
		if partial && isTemporary(err) {
			replies[shard], missing[shard] = r.standIn, err
			return nil
		}
		return err
	})
	if err == nil && partial {
		err = c.leaveOut(missing)
	}
	if err != nil {
		return nil, err
	}
	return replies, nil
}

// awaitReply reads a shard's reply to a request for all of them, or else asks that shard again.
func (c *Client) awaitReply(ctx context.Context, shard int, reader *replyReader, unsent error, message []byte) (whole []byte, err error) {
	if err = unsent; err == nil {
		whole, err = reader.all(ctx)
	}
	if !isTemporary(err) {
		return whole, blameShard(shard, err)
	}
	reader.close()
	return c.askWith(ctx, c.patience, shard, message)
}

// leaveOut reports the shards that have an error, and fails if they all have.
func (c *Client) leaveOut(missing []error) error {
	if !slices.Contains(missing, nil) {
		return missing[0]
	}
	for shard, err := range missing {
		c.leftOut[shard].Store(err != nil)
		if bad, ok := errors.AsType[*ShardError](err); ok {
			c.partial(bad)
		}
	}
	return nil
}

// askForFrames yields the records that a shard replies with, each in memory that the next reuses.
// Once it has yielded one, it cannot ask again.
func (c *Client) askForFrames(ctx context.Context, shard int, r request) iter.Seq2[flymem.Record, error] {
	return func(yield func(flymem.Record, error) bool) {
		message, err := c.encode(r)
		if err != nil {
			yield(flymem.Record{}, err)
			return
		}
		var late error
		err = retry(ctx, c.patience, func() error {
			return c.askOnce(shard, message, func(reply *replyReader) error {
				frames := frameReader{more: func() ([]byte, error) { return reply.next(ctx) }}
				record, err := frames.next()
				if err != nil {
					return err
				}
				for late == nil && yield(record, nil) {
					record, late = frames.next()
				}
				return nil
			})
		})
		if late != nil {
			err = late
		}
		if err != nil && !errors.Is(err, errEnd) {
			yield(flymem.Record{}, blameShard(shard, err))
		}
	}
}
