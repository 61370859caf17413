package cluster

import (
	"context"
	"errors"
	"iter"

	"github.com/flymem/flymem"
)

func (c *Client) encode(r request) ([]byte, error) {
	r.After = c.horizon()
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

func (c *Client) ask(ctx context.Context, shard int, r request) ([]byte, error) {
	message, err := c.encode(r)
	if err != nil {
		return nil, err
	}
	return c.askUntilAnswered(ctx, shard, message)
}

func (c *Client) askUntilAnswered(ctx context.Context, shard int, message []byte) (whole []byte, err error) {
	err = retry(ctx, c.patience, func() error {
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
	replies := make([][]byte, c.shards)
	err = c.eachShard(ctx, func(ctx context.Context, shard int) (err error) {
		if err = unsent; err == nil {
			replies[shard], err = readers[shard].all(ctx)
		}
		if !isTemporary(err) {
			return blameShard(shard, err)
		}
		readers[shard].close()
		replies[shard], err = c.askUntilAnswered(ctx, shard, message)
		return err
	})
	if err != nil {
		return nil, err
	}
	return replies, nil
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
