package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/flymem/flymem"
)

// The limits and defaults of a Spec.
const (
	MaxShards       = 1024
	DefaultReplicas = 3
	maxReplicas     = 5 // JetStream's
)

// Spec describes a new collection. None of it can be changed later.
type Spec struct {
	// Shards is 1 unless set. Each must fit in the memory of a worker's machine.
	Shards int
	// Replicas is how many NATS servers keep each log and snapshot: DefaultReplicas unless set.
	Replicas int
	// Metric and Model are as in flymem.Options. The first record decides the dimension.
	Metric flymem.Metric
	Model  string
}

// Create makes an empty collection. It fails with ErrNotDurable if it can see that a server lacks
// "sync_interval: always".
func Create(ctx context.Context, address string, spec Spec, options Options) error {
	s, err := spec.settings()
	if err != nil {
		return err
	}
	c, err := dial(address, options)
	if err != nil {
		return err
	}
	defer c.conn.Close()
	c.id, c.shards = s.ID, s.Shards
	return c.blame(c.create(ctx, s, cmp.Or(spec.Replicas, DefaultReplicas)))
}

func (spec Spec) settings() (settings, error) {
	switch {
	case spec.Shards < 0 || spec.Shards > MaxShards:
		return settings{}, fmt.Errorf("the number of shards is %d, and must be from 1 to %d", spec.Shards, MaxShards)
	case spec.Replicas < 0 || spec.Replicas > maxReplicas:
		return settings{}, fmt.Errorf("the number of replicas is %d, and must be from 1 to %d", spec.Replicas, maxReplicas)
	}
	metric, err := flymem.ParseMetric(string(cmp.Or(spec.Metric, flymem.L2)))
	return settings{Version: formatVersion, ID: rand.Text()[:10], Shards: max(spec.Shards, 1), Metric: metric, Model: spec.Model}, err
}

// create writes the settings last, since they are what makes the collection exist.
func (c *collection) create(ctx context.Context, s settings, replicas int) (err error) {
	if replicas > 1 && c.conn.ConnectedClusterName() == "" {
		return fmt.Errorf("the NATS server is in no cluster, so it can keep 1 replica and not %d", replicas)
	}
	if c.registry, err = c.stream(ctx, c.registryName()); err == nil {
		if revision, err := c.lookUp(ctx, settingsKey, new(settings)); err != nil || revision > 0 {
			return cmp.Or(err, ErrExists)
		}
	} else if !errors.Is(err, jetstream.ErrStreamNotFound) {
		return err
	}
	if err := c.createStreams(ctx, replicas); err != nil {
		c.removeStreams(ctx)
		return err
	}
	if err := c.offer(ctx, settingsKey, 0, s); err != nil {
		return err
	}
	if _, _, err = c.settings(ctx); errors.Is(err, ErrNoCollection) { // another Create came first
		c.removeStreams(ctx)
		return ErrExists
	}
	return err
}

func (c *collection) createStreams(ctx context.Context, replicas int) (err error) {
	create := func(ctx context.Context, config jetstream.StreamConfig) (jetstream.Stream, error) {
		config.Replicas, config.Storage = replicas, jetstream.FileStorage
		return call(ctx, c, bulkWait, func(ctx context.Context) (jetstream.Stream, error) { return c.js.CreateOrUpdateStream(ctx, config) })
	}
	err = c.eachShard(ctx, func(ctx context.Context, shard int) error {
		log, err := create(ctx, jetstream.StreamConfig{
			Name: c.logName(shard), Subjects: []string{c.subject("log", shard)},
			Discard: jetstream.DiscardNew, DenyDelete: true,
			AllowDirect: true, // any replica may give a worker an entry, as entries never change
			RePublish:   &jetstream.RePublish{Source: c.subject("log", shard), Destination: c.subject("grew", shard), HeadersOnly: true},
		})
		if err == nil {
			_, err = c.checkDurable(ctx, log.CachedInfo())
		}
		return err
	})
	if err != nil {
		return err
	}
	_, err = call(ctx, c, bulkWait, func(ctx context.Context) (jetstream.ObjectStore, error) {
		return c.js.CreateOrUpdateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: c.bucketName(), Replicas: replicas})
	})
	if err != nil {
		return err
	}
	c.registry, err = create(ctx, jetstream.StreamConfig{
		Name: c.registryName(), Subjects: []string{c.registrySubject(settingsKey), c.registrySubject("snapshot.*")}, MaxMsgsPerSubject: 1,
	})
	return err
}

// removeStreams undoes what it can of a Create that has failed. What is left is empty and unused.
func (c *collection) removeStreams(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), answerWait)
	defer cancel()
	for shard := range c.shards {
		_ = c.js.DeleteStream(ctx, c.logName(shard))
	}
	_ = c.js.DeleteObjectStore(ctx, c.bucketName())
}
