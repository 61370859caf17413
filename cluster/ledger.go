package cluster

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/store"
	"github.com/flymem/flymem/internal/wire"
)

const (
	// rememberedWriters is how many of the latest writers a shard knows the last batch of.
	rememberedWriters = 4096
	// batchLife is how long the log is kept for a batch that has pieces and no commit.
	batchLife = 24 * time.Hour
)

// A ledger is how far a worker has come in its log. It is the checkpoint of the worker's store, and
// so is committed together with the records. It depends on the log alone, so all workers agree on it.
type ledger struct {
	log     string        // the stream's name
	applied uint64        // the last entry that was read
	changes atomic.Uint64 // puts and deletes, ever
	open    map[uint64]openBatch

	mu   sync.Mutex // held to change last, and by requests to read it
	last map[uint64]lastBatch
}

// lastBatch is a writer's latest commit.
type lastBatch struct {
	number, sequence uint64
	counts           *counts // if they were asked for, and this worker has applied it since it started
}

type counts struct{ Added, Replaced, Deleted int }

// openBatch is a writer's pieces that no commit has followed.
type openBatch struct {
	number, first uint64
	began         int64 // in Unix seconds, by the log's clock
}

func newLedger(log string) *ledger {
	return &ledger{log: log, last: map[uint64]lastBatch{}, open: map[uint64]openBatch{}}
}

// note takes in the next entry, and reports whether it commits a batch. A repeated commit does not,
// nor does one that a later batch of its writer has overtaken.
func (l *ledger) note(e entry, at time.Time) (commits bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.applied++
	maps.DeleteFunc(l.open, func(_ uint64, b openBatch) bool { return at.Sub(time.Unix(b.began, 0)) > batchLife })
	writer, number := e.batch.Writer, e.batch.Number
	if number <= l.last[writer].number {
		return false
	}
	open, isOpen := l.open[writer]
	if e.kind == pieceEntry {
		if !isOpen {
			open = openBatch{first: l.applied}
		}
		if number > open.number {
			open.number, open.began = number, at.Unix()
		}
		l.open[writer] = open
		return false
	}
	if number >= open.number {
		delete(l.open, writer)
	}
	l.last[writer] = lastBatch{number: number, sequence: l.applied}
	if len(l.last) > rememberedWriters {
		oldest := writer
		for other, batch := range l.last {
			if batch.sequence < l.last[oldest].sequence {
				oldest = other
			}
		}
		delete(l.last, oldest)
	}
	// Pieces that have outlived batchLife may be gone. Their writer gave up long before.
	return len(e.pieces) == 0 || isOpen && open.first <= slices.Min(e.pieces)
}

// count records what a writer's last batch did.
func (l *ledger) count(writer uint64, written flymem.Written) {
	l.mu.Lock()
	defer l.mu.Unlock()
	last := l.last[writer]
	last.counts = &counts{written.Added, written.Replaced, written.Deleted}
	l.last[writer] = last
}

func (l *ledger) countsOf(batch batchID) (*counts, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if last := l.last[batch.Writer]; last.number == batch.Number && last.counts != nil {
		return last.counts, nil
	}
	return nil, temporaryError{errors.New("its worker has restarted")}
}

// needed returns the first entry to keep in the log for a worker that starts from this ledger.
// The last that it has read is kept too, so that a worker that is further behind meets a gap.
func (l *ledger) needed() uint64 {
	first := l.applied
	for _, batch := range l.open {
		first = min(first, batch.first)
	}
	return first
}

func (l *ledger) encode() []byte {
	b := wire.AppendText(wire.AppendCount(nil, formatVersion), l.log)
	put := func(numbers ...uint64) {
		for _, n := range numbers {
			b = binary.AppendUvarint(b, n)
		}
	}
	put(l.applied, l.changes.Load(), uint64(len(l.last)))
	for writer, last := range l.last {
		put(writer, last.number, last.sequence)
	}
	put(uint64(len(l.open)))
	for writer, open := range l.open {
		put(writer, open.number, open.first, uint64(open.began))
	}
	return b
}

// storedLedger returns the ledger of a store that is new, or is a copy of the given log.
func storedLedger(s *store.Store, log string) (*ledger, error) {
	view, err := s.Pin()
	if err != nil {
		return nil, err
	}
	defer view.Release()
	if view.Commit() == 0 {
		return newLedger(log), nil
	}
	return decodeLedger(view.Checkpoint(), log)
}

// decodeLedger reads a checkpoint, which must be one of the given log.
func decodeLedger(checkpoint []byte, log string) (*ledger, error) {
	d, l := wire.Decoder{Rest: checkpoint}, newLedger(log)
	if d.Unsigned() > formatVersion {
		return nil, fmt.Errorf("the worker's store was %w", flymem.ErrNewerVersion)
	}
	if string(d.Text()) != log {
		return nil, fmt.Errorf("the store is not a copy of the stream %s, but belongs to something else", log)
	}
	l.applied = d.Unsigned()
	l.changes.Store(d.Unsigned())
	for range d.Count() {
		writer := d.Unsigned()
		l.last[writer] = lastBatch{number: d.Unsigned(), sequence: d.Unsigned()}
	}
	for range d.Count() {
		writer := d.Unsigned()
		l.open[writer] = openBatch{d.Unsigned(), d.Unsigned(), int64(d.Unsigned())}
	}
	if d.Bad {
		return nil, fmt.Errorf("the store's checkpoint is %w", flymem.ErrDamaged)
	}
	return l, nil
}
