package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"math/bits"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/flymem/flymem"
)

const formatVersion = 1

// DefaultPatience outlasts an election among the NATS servers.
const DefaultPatience = 30 * time.Second

// Options say how to reach a collection.
type Options struct {
	// NATS holds credentials and TLS settings, such as nats.UserCredentials and nats.RootCAs.
	NATS []nats.Option
	// Patience is how long a call goes on trying while NATS or a shard is out of reach.
	// It is DefaultPatience unless set. A worker never gives up.
	Patience time.Duration
	// Partial, if set, asks for partial answers: a client's Search, SearchBatch, CheckWhere and Info
	// leave out a shard that is out of reach, and call it with the cause, perhaps from several
	// goroutines at once. They still fail if no shard answers. Recall never does without a shard,
	// since its statuses speak of all the records.
	Partial func(*ShardError)
}

// collection is a connection to NATS, and the names of one collection's things there.
type collection struct {
	address
	conn     *nats.Conn
	js       jetstream.JetStream
	patience time.Duration

	registry jetstream.Stream // holds the settings, and says which snapshots are verified
	id       string
	shards   int
	metric   flymem.Metric
}

func dial(text string, options Options) (*collection, error) {
	a, err := parseAddress(text)
	if err != nil {
		return nil, err
	}
	defaults := []nats.Option{
		nats.Name("flymem"), nats.MaxReconnects(-1), nats.ReconnectWait(lastPause),
		// A frozen server keeps its sockets open, so only pings can tell.
		nats.PingInterval(time.Second), nats.MaxPingsOutstanding(4), nats.FlusherTimeout(2 * answerWait),
		nats.ReconnectBufSize(-1), // whatever could not be sent is sent again by its caller
		nats.SyncQueueLen(queuedParts),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}), // the default prints
	}
	c := &collection{address: a, patience: cmp.Or(options.Patience, DefaultPatience)}
	if c.conn, err = nats.Connect(a.servers, append(defaults, options.NATS...)...); err != nil {
		return nil, c.blame(err)
	}
	if c.js, err = jetstream.New(c.conn); err != nil {
		c.conn.Close()
		return nil, c.blame(err)
	}
	return c, nil
}

// open connects to a collection that exists.
func open(ctx context.Context, text string, options Options) (c *collection, s settings, revision uint64, err error) {
	if c, err = dial(text, options); err != nil {
		return nil, s, 0, err
	}
	if c.registry, err = c.stream(ctx, c.registryName()); err == nil {
		s, revision, err = c.settings(ctx)
	}
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		err = ErrNoCollection
	}
	if err != nil {
		c.conn.Close()
		return nil, s, 0, c.blame(err)
	}
	c.id, c.shards, c.metric = s.ID, s.Shards, s.Metric
	return c, s, revision, nil
}

func (c *collection) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", c.shown, err)
}

func (c *collection) registryName() string     { return "flymem_" + c.name }
func (c *collection) bucketName() string       { return c.registryName() + "_" + c.id }
func (c *collection) logName(shard int) string { return fmt.Sprintf("%s_%d", c.bucketName(), shard) }

func (c *collection) registrySubject(key string) string { return "flymem." + c.name + "." + key }

func (c *collection) subject(kind string, shard any) string {
	return fmt.Sprintf("flymem.%s.%s.%s.%v", c.name, c.id, kind, shard)
}

// stream returns a stream, whose CachedInfo is its leader's. That of a follower could be behind.
func (c *collection) stream(ctx context.Context, name string) (jetstream.Stream, error) {
	return call(ctx, c, answerWait, func(ctx context.Context) (jetstream.Stream, error) {
		stream, err := c.js.Stream(ctx, name)
		if err == nil && stream.CachedInfo().Cluster != nil && stream.CachedInfo().Cluster.Leader == "" {
			err = fmt.Errorf("the stream %s has no leader", name)
		}
		return stream, err
	})
}

// pieceSize is the most bytes to put in one message, beside a header.
func (c *collection) pieceSize() int { return min(int(c.conn.MaxPayload())*7/8, 512<<10) }

// shardOf is part of the format: FNV-1a, mixed by Fibonacci hashing, and scaled to the number of shards.
func (c *collection) shardOf(id string) int {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(id)) // never fails
	shard, _ := bits.Mul64(hash.Sum64()*0x9e3779b97f4a7c15, uint64(c.shards))
	return int(shard)
}

// eachShard calls work for all shards at once. The first to fail stops the others.
func (c *collection) eachShard(ctx context.Context, work func(ctx context.Context, shard int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for shard := range c.shards {
		group.Go(func() error { return work(ctx, shard) })
	}
	return group.Wait()
}
