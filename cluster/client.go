package cluster

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/parallel"
)

// Client is a collection, with the methods of a [flymem.Memory]. It is safe for concurrent use.
//
// Its reads reflect its own writes, and all that were acknowledged to anyone before it connected.
// Those of others follow within moments, or for certain after [Client.Await]. A read that needs
// a shard which is out of reach fails with a [*ShardError]: an answer is never partial,
// unless Options.Partial asks for that.
type Client struct {
	*collection
	seen []atomic.Uint64 // the entry of each log that a worker must have applied to answer

	partial func(*ShardError)
	leftOut []atomic.Bool // the shard was left out of the last answer that could be partial

	mu         sync.Mutex
	likenesses []*likeness // of the settings as they have changed, which is twice at most
	writers    []batchID   // the last batch of each writer that is free

	yardstick parallel.Latest[measuredOn, any]
}

// Connect returns a client of the collection at an address.
func Connect(ctx context.Context, address string, options Options) (*Client, error) {
	opened, s, revision, err := open(ctx, address, options)
	if err != nil {
		return nil, err
	}
	c := &Client{collection: opened, seen: make([]atomic.Uint64, s.Shards), partial: options.Partial, leftOut: make([]atomic.Bool, s.Shards)}
	err = c.eachShard(ctx, func(ctx context.Context, shard int) error {
		log, err := c.stream(ctx, c.logName(shard))
		if err == nil {
			c.seen[shard].Store(log.CachedInfo().State.LastSeq)
		}
		return inShard(shard, err)
	})
	if err == nil {
		_, err = c.adopt(ctx, s, revision)
	}
	if err != nil {
		c.conn.Close()
		return nil, c.blame(err)
	}
	return c, nil
}

// Close ends the connection. Calls that are under way fail.
func (c *Client) Close() error {
	c.conn.Close()
	c.mu.Lock()
	defer c.mu.Unlock()
	var err error
	for _, l := range c.likenesses {
		err = errors.Join(err, l.blank.Close())
	}
	return err
}

// Token stands for all the writes that the client's reads are sure to reflect. It is short text,
// to pass to [Client.Await] in another process.
func (c *Client) Token() string {
	fields := []string{c.id}
	for _, sequence := range c.horizon() {
		fields = append(fields, strconv.FormatUint(sequence, 10))
	}
	return strings.Join(fields, ".")
}

// Await makes the client's later reads wait for the writes that a token stands for.
func (c *Client) Await(token string) error {
	fields := strings.Split(token, ".")
	sequences := make([]uint64, c.shards)
	valid := len(fields) == 1+c.shards && fields[0] == c.id
	for shard := 0; shard < c.shards && valid; shard++ {
		var err error
		sequences[shard], err = strconv.ParseUint(fields[1+shard], 10, 64)
		valid = err == nil
	}
	if !valid {
		return c.blame(errors.New("the token is not one of this collection"))
	}
	for shard, sequence := range sequences {
		raise(&c.seen[shard], sequence)
	}
	return nil
}

func (c *Client) horizon() []uint64 {
	sequences := make([]uint64, c.shards)
	for shard := range sequences {
		sequences[shard] = c.seen[shard].Load()
	}
	return sequences
}

// raise makes n at least to.
func raise(n *atomic.Uint64, to uint64) {
	for was := n.Load(); was < to && !n.CompareAndSwap(was, to); was = n.Load() {
	}
}

// Info describes the collection. It needs a worker of every shard, for the count.
func (c *Client) Info() (flymem.Info, error) {
	ctx := context.Background()
	l, err := c.refresh(ctx)
	if err != nil {
		return flymem.Info{}, err
	}
	all, err := c.size(ctx, []byte("{}"))
	if err != nil {
		return flymem.Info{}, err
	}
	info, err := l.blank.Info()
	info.Count = all.Count
	return info, err
}

// size adds up those of the shards.
func (c *Client) size(ctx context.Context, standIn []byte) (all size, err error) {
	sizes, err := askAllFor[size](ctx, c, request{Op: opSize, standIn: standIn})
	for _, one := range sizes {
		all.Count, all.Changes = all.Count+one.Count, all.Changes+one.Changes
	}
	return all, err
}
