package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/input"
	"github.com/flymem/flymem/internal/seam"
	"github.com/flymem/flymem/internal/store"
)

// piecesInFlight is how many pieces of a batch may be waiting for NATS to acknowledge them.
const piecesInFlight = 16

var (
	errBatchEnded = errors.New("batch has been committed or aborted")
	errNoID       = input.Errorf("id", "a record of a collection needs an id")
)

// Batch is a list of puts and deletes that take effect in order. Each shard applies its share all
// together or not at all, and none does before Commit. A large batch streams to the logs, so it need
// not fit in memory. It must end with Commit or Abort, and is not safe for concurrent use.
type Batch struct {
	client *Client
	ctx    context.Context
	id     batchID
	began  time.Time // by the wall clock, which goes on while the machine sleeps, as the log's does
	shares []share
	err    error // once set, the batch can do no more

	// draft is never committed. It checks what the batch is given, and keeps its dimension and recipe.
	draft     *flymem.Batch
	drafted   bool // it has a record
	base      *likeness
	pieceSize int
	meta      []byte // scratch

	sending     *errgroup.Group
	sendingCtx  context.Context
	stopSending context.CancelFunc
}

// share is what a batch does to one shard.
type share struct {
	frames    []byte    // that have not been sent
	pieces    []*uint64 // their places in the log, once they are acknowledged
	committed bool
}

// Begin starts a Batch, which fails if ctx ends before it is committed.
func (c *Client) Begin(ctx context.Context) (*Batch, error) {
	base, err := c.likeness(ctx)
	if err != nil {
		return nil, err
	}
	draft, err := base.blank.Begin(ctx)
	if err != nil {
		return nil, err
	}
	b := &Batch{client: c, ctx: ctx, id: c.nextBatch(), began: time.Now().Round(0), shares: make([]share, c.shards), draft: draft, base: base, pieceSize: c.pieceSize()}
	ctx, b.stopSending = context.WithCancel(ctx)
	b.sending, b.sendingCtx = errgroup.WithContext(ctx)
	b.sending.SetLimit(piecesInFlight)
	return b, nil
}

// nextBatch takes a free writer, which Abort gives back.
func (c *Client) nextBatch() batchID {
	c.mu.Lock()
	defer c.mu.Unlock()
	id := batchID{Writer: rand.Uint64()}
	if n := len(c.writers); n > 0 {
		id, c.writers = c.writers[n-1], c.writers[:n-1]
	}
	id.Number++
	return id
}

// Grow hints that this many more records will be put.
func (b *Batch) Grow(records int) {
	for shard := 0; shard < len(b.shares) && b.err == nil; shard++ {
		size := min(max(records, 0), b.pieceSize) * (4*b.base.Dim + 32) / len(b.shares)
		b.shares[shard].frames = slices.Grow(b.shares[shard].frames, min(size, b.pieceSize))
	}
}

// Put adds a copy of a record, which must have an id. One that is refused leaves the batch as it was.
func (b *Batch) Put(record flymem.Record) (err error) {
	if b.err != nil {
		return b.err
	}
	if record.ID == "" {
		return errNoID
	}
	if err := cmp.Or(seam.CheckPut(b.draft, record.Vector), store.CheckID(record.ID)); err != nil {
		return err
	}
	if b.meta, err = store.EncodeMeta(b.meta, record.Meta); err != nil {
		return err
	}
	if b.base.Dim == 0 && !b.drafted { // the first record decides the dimension, and ends the time for scaling
		if err := b.draft.Put(record); err != nil {
			return err
		}
		b.drafted = true
	}
	b.add(record.ID, b.meta, record.Vector)
	return b.err
}

// Delete adds the removal of the record with this id, if there is one by then.
func (b *Batch) Delete(id string) {
	if b.err == nil && id != "" && store.CheckID(id) == nil {
		b.add(id, nil, nil)
	}
}

// SetLayout is as [flymem.Batch.SetLayout], but Commit fails if the collection has another Layout.
func (b *Batch) SetLayout(layout flymem.Layout) error { return b.draft.SetLayout(layout) }

// Standardise is as [flymem.Batch.Standardise]. It is for the first batch of a collection alone.
func (b *Batch) Standardise(sample [][]float32) error { return b.draft.Standardise(sample) }

func (b *Batch) add(id string, meta []byte, vector []float32) {
	shard := b.client.shardOf(id)
	s := &b.shares[shard]
	s.frames = appendFrame(s.frames, id, meta, vector)
	for len(s.frames) > b.pieceSize && b.err == nil {
		b.send(shard, b.pieceSize)
	}
}

// send starts publishing the first bytes of a shard's frames as a piece.
func (b *Batch) send(shard, size int) {
	s, place := &b.shares[shard], new(uint64)
	message := entry{kind: pieceEntry, batch: b.id, data: s.frames[:size]}.encode()
	s.frames, s.pieces = append(s.frames[:0], s.frames[size:]...), append(s.pieces, place)
	b.sending.Go(func() (err error) {
		*place, err = b.client.publish(b.sendingCtx, shard, bulkWait, pieceHeader(b.id), message)
		return err
	})
	b.err = context.Cause(b.sendingCtx)
}

// publish appends an entry to a log, perhaps more than once, and returns the place of one copy.
func (c *collection) publish(ctx context.Context, shard int, wait time.Duration, header nats.Header, message []byte) (uint64, error) {
	ack, err := call(ctx, c, wait, func(ctx context.Context) (*jetstream.PubAck, error) {
		return c.js.PublishMsg(ctx, &nats.Msg{Subject: c.subject("log", shard), Header: header, Data: message})
	})
	if err != nil {
		return 0, inShard(shard, err)
	}
	return ack.Sequence, nil
}

// Commit applies the batch, waits for a worker of each of its shards to say what that did, and ends
// it. After an error, some shards may have applied their shares.
func (b *Batch) Commit() (flymem.Written, error) {
	defer b.Abort()
	if err := b.commit(countedEntry); err != nil {
		return flymem.Written{}, err
	}
	done := make([]counts, len(b.shares))
	err := b.client.eachShard(b.ctx, func(ctx context.Context, shard int) (err error) {
		if b.shares[shard].committed {
			done[shard], err = askFor[counts](ctx, b.client, shard, request{Op: opCounts, Batch: b.id})
		}
		return err
	})
	if err != nil {
		return flymem.Written{}, fmt.Errorf("the change is stored and will take effect, but could not be counted: %w", err)
	}
	var written flymem.Written
	for _, n := range done {
		written.Added, written.Replaced, written.Deleted = written.Added+n.Added, written.Replaced+n.Replaced, written.Deleted+n.Deleted
	}
	return written, nil
}

// commit publishes the commits, once every shard has all of its pieces.
func (b *Batch) commit(kind entryKind) error {
	for shard := 0; shard < len(b.shares) && b.err == nil; shard++ {
		if s := b.shares[shard]; len(s.pieces) > 0 {
			b.send(shard, len(s.frames))
		}
	}
	if err := cmp.Or(b.err, b.sending.Wait()); err != nil {
		return err
	}
	commits := make([][]byte, len(b.shares))
	for shard, s := range b.shares {
		e := entry{kind: kind, batch: b.id, data: s.frames}
		for _, place := range s.pieces {
			e.pieces = append(e.pieces, *place)
		}
		if len(e.pieces)+len(e.data) > 0 {
			commits[shard] = e.encode()
		}
		if len(e.pieces) > 0 && (len(commits[shard]) > b.pieceSize || time.Since(b.began) > batchLife/2) {
			return fmt.Errorf("the batch is too large, or took more than %v; write it as several", batchLife/2)
		}
	}
	draft := seam.StoreBatch(b.draft)
	if err := b.client.agree(b.ctx, b.base, draft.Dim(), draft.Recipe()); err != nil {
		return err
	}
	// One shard's failure must not stop the others: the fewer that are left out, the better.
	return b.client.eachShard(b.ctx, func(_ context.Context, shard int) error {
		if commits[shard] == nil {
			return nil
		}
		place, err := b.client.publish(b.ctx, shard, answerWait, nil, commits[shard])
		raise(&b.client.seen[shard], place)
		b.shares[shard].committed = err == nil
		return err
	})
}

// Abort ends the batch with nothing stored. After Commit it does nothing, so it can be deferred.
func (b *Batch) Abort() {
	if errors.Is(b.err, errBatchEnded) {
		return
	}
	b.err = errBatchEnded
	b.draft.Abort()
	b.stopSending()
	_ = b.sending.Wait() // the caller has had any error that matters
	c := b.client
	// An empty commit lets the log be trimmed now. If it is lost, that only waits for batchLife.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(b.ctx), answerWait)
	defer cancel()
	for shard, s := range b.shares {
		if len(s.pieces) > 0 && !s.committed {
			_, _ = c.publish(ctx, shard, answerWait, nil, entry{kind: commitEntry, batch: b.id}.encode())
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.writers = append(c.writers, b.id)
}
