package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"sync"

	"github.com/nats-io/nats.go"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/allowance"
	"github.com/flymem/flymem/internal/seam"
	"github.com/flymem/flymem/internal/store"
)

// startAnswering joins the shard's queue group. Calling stop leaves it, and ends the answers under way.
func (w *worker) startAnswering(ctx context.Context, l *ledger) (stop func(), err error) {
	ctx, cancel := context.WithCancel(ctx)
	var (
		answering     sync.RWMutex // read-locked by each answer, and locked for good by stop
		subscriptions []*nats.Subscription
	)
	stop = func() {
		for _, subscription := range subscriptions {
			_ = subscription.Unsubscribe() // fails only if the connection is closed
		}
		cancel()
		answering.Lock()
	}
	everyShard := w.subject("ask", "all")
	for _, subject := range []string{w.subject("ask", w.shard), everyShard} {
		subscription, err := w.conn.QueueSubscribe(subject, strconv.Itoa(w.shard), func(message *nats.Msg) {
			if message.Reply == "" || !answering.TryRLock() {
				return
			}
			if subject == everyShard {
				message.Reply = replySubject(message.Reply, w.shard)
			}
			go func() {
				defer answering.RUnlock()
				w.answer(ctx, l, message)
			}()
		})
		if err != nil {
			return stop, err
		}
		subscriptions = append(subscriptions, subscription)
	}
	_ = w.conn.FlushTimeout(answerWait) // so that its server knows of it on return, if there is one
	return stop, nil
}

// scratch is the memory of one answer, which the next reuses.
type scratch struct {
	values []float32
	reply  []byte
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func (w *worker) answer(ctx context.Context, l *ledger, message *nats.Msg) {
	s := scratches.Get().(*scratch)
	reply := &replyWriter{conn: w.conn, subject: message.Reply, size: w.pieceSize(), buffer: s.reply[:0]}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		reply.keepAlive(ctx)
		cancel()
	}()
	var r request
	err := r.decode(message.Data, &s.values)
	if err == nil && len(r.After) != w.shards {
		err = errMalformed
	}
	if err == nil {
		err = w.progress.await(ctx, r.After[w.shard])
	}
	if err == nil {
		err = w.perform(ctx, l, &r, reply)
	}
	reply.finish(ctx, err)
	s.reply = reply.buffer
	scratches.Put(s)
}

// size is the reply to opSize.
type size struct {
	Count   int
	Applied uint64 // the last entry
	Changes uint64 // as in the ledger
}

func (w *worker) perform(ctx context.Context, l *ledger, r *request, reply *replyWriter) error {
	if r.Allowance > 0 {
		ctx = context.WithValue(ctx, allowance.Key{}, &allowance.Allowance{Limit: r.Allowance})
	}
	switch r.Op {
	case opSize:
		applied, _ := w.progress.now(0)
		info, err := w.memory.Info()
		return reply.json(size{info.Count, applied, l.changes.Load()}, err)
	case opCounts:
		return reply.json(l.countsOf(r.Batch))
	case opSnapshot:
		return reply.json(w.snapshot(ctx))
	case opGet:
		record, err := w.memory.Get(ctx, string(r.ID))
		if err != nil {
			return refusedUnlessDamaged(err)
		}
		return reply.frame(ctx, record)
	case opRecords:
		where, params := r.filter()
		return w.list(ctx, flymem.RecordsOptions{Where: where, Params: params, NoVectors: r.NoVectors}, reply)
	case opSearch:
		return w.search(ctx, r, reply)
	}
	return refusedUnlessDamaged(w.performInView(ctx, r, reply))
}

func (w *worker) performInView(ctx context.Context, r *request, reply *replyWriter) error {
	view, err := seam.Store(w.memory).Pin()
	if err != nil {
		return err
	}
	defer view.Release()
	switch r.Op {
	case opUnknownFields:
		where, params := r.filter()
		if _, err := seam.Filters(w.memory).Apply(ctx, view, where, params); err != nil {
			return err
		}
		return reply.json(seam.Filters(w.memory).Unknown(ctx, view, where, params))
	case opSample:
		w.sample(view, reply)
		return nil
	case opGather:
		return w.gather(ctx, view, r, reply)
	}
	return fmt.Errorf("the request %q was %w", r.Op, flymem.ErrNewerVersion)
}

func (w *replyWriter) json(value any, err error) error {
	if err == nil {
		w.buffer, err = json.Marshal(value)
	}
	return err
}

func (w *replyWriter) frame(ctx context.Context, record flymem.Record) error {
	meta, err := store.EncodeMeta(nil, record.Meta)
	w.buffer = appendFrame(w.buffer, record.ID, meta, record.Vector)
	return cmp.Or(err, w.flush(ctx))
}

func (w *worker) list(ctx context.Context, options flymem.RecordsOptions, reply *replyWriter) error {
	for record, err := range w.memory.Records(ctx, options) {
		if err != nil {
			return refusedUnlessDamaged(err)
		}
		if err := reply.frame(ctx, record); err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) search(ctx context.Context, r *request, reply *replyWriter) error {
	found, err := w.memory.SearchBatch(ctx, r.vectors, r.searchOptions())
	if err != nil {
		return refusedUnlessDamaged(err)
	}
	var scratch [2][]byte
	for _, hits := range found {
		if reply.buffer, err = appendHits(reply.buffer, hits, &scratch); err != nil {
			return err
		}
		if err := reply.flush(ctx); err != nil {
			return err
		}
	}
	return nil
}
