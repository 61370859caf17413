package cluster

import (
	"context"
	"errors"
)

// ShardStatus says how one shard is doing.
type ShardStatus struct {
	// Leader is the NATS server that leads the log. Current of its Replicas are up to date.
	Leader            string
	Current, Replicas int
	// The log holds so many Entries, in so many Bytes, up to the entry Last.
	Entries, Last, Bytes uint64
	// Durable is true if all the log's servers were seen to have "sync_interval: always".
	Durable  bool
	Snapshot Snapshot
	// Served says whether a worker answered. Count and Applied are then its records and its last entry.
	Served  bool
	Count   int
	Applied uint64
	// Err is what is wrong with the shard, such as ErrNoWorker or ErrNotDurable.
	Err error
}

// Status describes each shard, as far as it can be reached.
func (c *Client) Status(ctx context.Context) ([]ShardStatus, error) {
	all := make([]ShardStatus, c.shards)
	err := c.eachShard(ctx, func(ctx context.Context, shard int) error {
		s := &all[shard]
		s.Err = errors.Join(inShard(shard, c.logStatus(ctx, shard, s)), c.workerStatus(ctx, shard, s))
		return ctx.Err()
	})
	return all, err
}

func (c *Client) logStatus(ctx context.Context, shard int, s *ShardStatus) error {
	log, err := c.stream(ctx, c.logName(shard))
	if err != nil {
		return err
	}
	info := log.CachedInfo()
	s.Leader, s.Current, s.Replicas = c.conn.ConnectedServerName(), 1, info.Config.Replicas
	s.Entries, s.Last, s.Bytes = info.State.Msgs, info.State.LastSeq, info.State.Bytes
	if info.Cluster != nil {
		s.Leader = info.Cluster.Leader
		for _, replica := range info.Cluster.Replicas {
			if replica.Current {
				s.Current++
			}
		}
	}
	latest, _, err := c.latestSnapshot(ctx, shard)
	if s.Snapshot = latest.Snapshot; err == nil {
		s.Durable, err = c.checkDurable(ctx, info)
	}
	return err
}

// workerStatus does not wait for the worker to catch up, so as to show how far behind it is.
func (c *Client) workerStatus(ctx context.Context, shard int, s *ShardStatus) error {
	z, err := askFor[size](ctx, c, shard, request{Op: opSize, After: make([]uint64, c.shards)})
	s.Served, s.Count, s.Applied = err == nil, z.Count, z.Applied
	return err
}
