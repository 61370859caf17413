package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"sync"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/flymem/flymem"
)

// The names in a worker's folder.
const (
	storeName   = "shard.fly"
	scratchName = "shard.tmp" // snapshots on their way out or in
)

// WorkerOptions say how a worker runs.
type WorkerOptions struct {
	Options
	// Threads is as in flymem.Options.
	Threads int
	// Logger, if not nil, is told what the worker is doing.
	Logger *slog.Logger
}

// worker keeps a copy of one shard.
type worker struct {
	*collection
	shard   int
	dir     string
	options flymem.Options
	logger  *slog.Logger
	log     jetstream.Stream

	memory       *flymem.Memory // replaced only while no request is being answered
	progress     progress
	notices      notices
	snapshotting sync.Mutex
}

// Work keeps a copy of one shard, numbered from 0, in a folder of its own. It restores the latest
// snapshot if it has to, catches up with the log, and then answers for the shard and follows the log
// until ctx ends, when it returns nil. It waits out any outage of NATS. It fails if the log has a gap
// or a damaged entry, if its own store fails, or with ErrNotDurable.
//
// Run two or more for each shard, on different machines. They share the requests.
func Work(ctx context.Context, address string, shard int, dir string, options WorkerOptions) error {
	w := &worker{shard: shard, dir: dir, logger: cmp.Or(options.Logger, slog.New(slog.DiscardHandler)).With("shard", shard)}
	w.progress.wake, w.notices.pieces = make(chan struct{}, 1), map[uint64]pieceNotice{}
	err := w.connect(ctx, address, options)
	if err == nil {
		defer w.conn.Close()
		err = w.blame(inShard(shard, w.run(ctx)))
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func (w *worker) connect(ctx context.Context, address string, options WorkerOptions) error {
	options.Patience = math.MaxInt64
	options.NATS = append([]nats.Option{
		nats.ReconnectHandler(func(conn *nats.Conn) { w.logger.Info("reconnected", "server", conn.ConnectedServerName()) }),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			if err != nil {
				w.logger.Warn("lost its NATS server", "cause", err)
			}
		}),
	}, options.NATS...)
	waiting := sync.OnceFunc(func() { w.logger.Warn("waiting for a NATS server") })
	return retry(ctx, options.Patience, func() error {
		c, s, _, err := open(ctx, address, options.Options)
		if errors.Is(err, nats.ErrNoServers) {
			waiting()
			return temporaryError{err}
		}
		w.collection, w.options = c, flymem.Options{Metric: s.Metric, Model: s.Model, Threads: options.Threads}
		return err
	})
}

func (w *worker) run(ctx context.Context) (err error) {
	switch {
	case w.shard < 0 || w.shard >= w.shards:
		return fmt.Errorf("the collection's shards are numbered from 0 to %d", w.shards-1)
	case w.dir == "":
		return errors.New("the worker's folder has no name")
	}
	if w.memory, err = flymem.Open(filepath.Join(w.dir, storeName), w.options); err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, w.memory.Close()) }()
	if err := os.RemoveAll(filepath.Join(w.dir, scratchName)); err != nil {
		return err
	}
	_, err = w.conn.Subscribe(w.subject("grew", w.shard), func(message *nats.Msg) {
		w.progress.want(w.notices.add(message.Header))
	})
	// A worker that lacks what the log has lost to trimming starts again from a snapshot.
	for err == nil {
		err = w.followAndAnswer(ctx)
		if gap, ok := errors.AsType[*gapError](err); ok {
			err = w.restore(ctx, gap)
		}
	}
	return err
}

// followAndAnswer returns only with an error, and only once no request is being answered.
func (w *worker) followAndAnswer(ctx context.Context) error {
	f, err := newFollower(w)
	if err != nil {
		return err
	}
	defer f.abort()
	if w.log, err = w.stream(ctx, w.logName(w.shard)); err != nil {
		return err
	}
	durable, err := w.checkDurable(ctx, w.log.CachedInfo())
	if err != nil {
		return err
	} else if !durable {
		w.logger.Warn(`could not confirm that every NATS server has "sync_interval: always"`)
	}
	state, applied := w.log.CachedInfo().State, f.ledger.applied
	switch {
	case state.LastSeq < applied:
		return fmt.Errorf("the log is %w: it ends at entry %d, and %s has applied %d", flymem.ErrDamaged, state.LastSeq, w.dir, applied)
	case state.FirstSeq > applied+1:
		return &gapError{applied + 1, applied}
	}
	if err := f.follow(ctx, state.LastSeq); err != nil {
		return err
	}
	stop, err := w.startAnswering(ctx, f.ledger)
	defer stop()
	if err != nil {
		return err
	}
	w.logger.Info("serving", "entry", f.ledger.applied)
	return f.follow(ctx, math.MaxUint64)
}
