package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/seam"
)

const (
	// idlePoll is how often a worker looks for entries that it was not told of.
	idlePoll = 500 * time.Millisecond
	// groupEntries is the most batches that share one commit to the store.
	groupEntries = 256
)

// gapError means that the log lacks an entry that a worker needs.
type gapError struct{ missing, applied uint64 }

func (e *gapError) Error() string {
	return fmt.Sprintf("the log is %v: entry %d is missing, and no snapshot covers it", flymem.ErrDamaged, e.missing)
}

func (*gapError) Unwrap() error { return flymem.ErrDamaged }

// A follower applies a log to a worker's store. It reads entries by their numbers, from whichever
// replica is nearest, so NATS keeps no state for it that a fault could lose.
type follower struct {
	*worker
	ledger  *ledger
	batch   *flymem.Batch // what has been read but not committed, if anything
	grouped int
	blank   bool // the store has never held a record
}

func newFollower(w *worker) (*follower, error) {
	l, err := storedLedger(seam.Store(w.memory), w.logName(w.shard))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", w.dir, err)
	}
	w.progress.reach(l.applied)
	info, err := w.memory.Info()
	return &follower{worker: w, ledger: l, blank: info.Dim == 0}, err
}

// follow applies entries up to and including end.
func (f *follower) follow(ctx context.Context, end uint64) error {
	for pause := time.Duration(0); f.ledger.applied < end; {
		e, at, err := f.next(ctx)
		switch {
		case err == nil:
			pause, err = 0, f.apply(ctx, e, at)
		case isTemporary(err) && ctx.Err() == nil:
			pause, err = min(2*pause+time.Millisecond/4, lastPause), nil
		}
		expected := max(f.progress.wanted.Load(), f.log.CachedInfo().State.LastSeq) > f.ledger.applied
		if err == nil && (pause > 0 || !expected || f.grouped >= groupEntries) {
			err = f.commit()
		}
		if err != nil {
			return err
		}
		if !expected && f.ledger.applied < end {
			pause = 0
			f.rest(ctx, idlePoll)
		} else if pause > 0 { // the nearest replica is a little behind, or out of reach
			f.rest(ctx, pause)
		}
	}
	return f.commit()
}

// rest waits until there is word of an entry that has not been read, for at most a time.
func (f *follower) rest(ctx context.Context, most time.Duration) {
	for rested := time.After(most); ; {
		select {
		case <-f.progress.wake:
			if f.progress.wanted.Load() > f.ledger.applied {
				return
			}
		case <-rested:
			return
		case <-ctx.Done():
			return
		}
	}
}

// next is read for the next entry, but leaves a piece unread if its notice has said enough.
func (f *follower) next(ctx context.Context) (entry, time.Time, error) {
	if piece, ok := f.notices.take(f.ledger.applied + 1); ok {
		return entry{kind: pieceEntry, batch: piece.batch}, piece.at, nil
	}
	return f.read(ctx, f.ledger.applied+1)
}

// read makes one attempt at an entry. That it is not there yet is a temporary error.
func (f *follower) read(ctx context.Context, sequence uint64) (entry, time.Time, error) {
	attempt, cancel := context.WithTimeout(ctx, answerWait)
	defer cancel()
	// With a subject, NATS gives the first entry at or after the one asked for, and so shows a gap.
	message, err := f.log.GetMsg(attempt, sequence, jetstream.WithGetMsgSubject(f.subject("log", f.shard)))
	switch {
	case errors.Is(err, jetstream.ErrMsgNotFound):
		return entry{}, time.Time{}, temporaryError{err}
	case err != nil:
		return entry{}, time.Time{}, cmp.Or(ctx.Err(), fromNATS(err))
	case message.Sequence != sequence:
		applied, _ := f.progress.now(0)
		return entry{}, time.Time{}, &gapError{sequence, applied}
	}
	f.progress.reads.Add(1)
	e, err := decodeEntry(sequence, message.Data)
	return e, message.Time, err
}

func (f *follower) apply(ctx context.Context, e entry, at time.Time) (err error) {
	if e.kind == countedEntry { // it needs a commit of its own
		if err := f.commit(); err != nil {
			return err
		}
	}
	commits := f.ledger.note(e, at)
	if e.kind != pieceEntry && f.batch == nil {
		if f.batch, err = f.memory.Begin(ctx); err != nil {
			return err
		}
	}
	if commits {
		if err := f.replay(ctx, e); err != nil {
			return err
		}
	}
	if f.grouped++; commits && e.kind == countedEntry {
		return f.commitCounted(e.batch.Writer)
	}
	return nil
}

// replay adds a batch's puts and deletes to the store's batch.
func (f *follower) replay(ctx context.Context, commit entry) error {
	pieces := commit.pieces
	frames := frameReader{rest: commit.data, more: func() ([]byte, error) {
		if len(pieces) == 0 {
			return nil, errEnd
		}
		sequence := pieces[0]
		pieces = pieces[1:]
		return f.piece(ctx, sequence, commit.batch)
	}}
	for {
		record, err := frames.next()
		switch {
		case errors.Is(err, errEnd):
			return nil
		case err == nil && len(record.Vector) == 0:
			f.batch.Delete(record.ID)
		case err == nil:
			err = f.put(ctx, record)
		}
		if err != nil {
			return fmt.Errorf("applying entry %d of the log: %w", f.ledger.applied, err)
		}
		f.ledger.changes.Add(1)
	}
}

// put gives a new store the collection's scales first. They were fixed before any record was committed.
func (f *follower) put(ctx context.Context, record flymem.Record) error {
	if f.blank {
		var s settings
		err := retry(ctx, f.patience, func() (err error) {
			if s, _, err = f.settings(ctx); err == nil && s.Dim == 0 { // from a leader that has just been deposed
				err = temporaryError{errors.New("the settings are older than the log")}
			}
			return err
		})
		if err != nil {
			return err
		}
		if err := seam.StoreBatch(f.batch).SetRecipe(s.Recipe); err != nil {
			return err
		}
		f.blank = false
	}
	return f.batch.Put(record)
}

func (f *follower) piece(ctx context.Context, sequence uint64, of batchID) ([]byte, error) {
	var e entry
	err := retry(ctx, f.patience, func() (err error) {
		e, _, err = f.read(ctx, sequence)
		return err
	})
	if err == nil && (e.kind != pieceEntry || e.batch != of) {
		err = fmt.Errorf("the log is %w: entry %d is not a piece of this batch", flymem.ErrDamaged, sequence)
	}
	return e.data, err
}

// commit makes what has been read durable and visible.
func (f *follower) commit() error {
	_, err := f.commitBatch()
	if err == nil {
		f.progress.reach(f.ledger.applied)
	}
	return err
}

func (f *follower) commitCounted(writer uint64) error {
	written, err := f.commitBatch()
	if err == nil {
		f.ledger.count(writer, written)
		f.progress.reach(f.ledger.applied)
	}
	return err
}

// commitBatch commits the ledger together with the records, so that no entry is applied twice or never.
func (f *follower) commitBatch() (flymem.Written, error) {
	defer f.abort()
	if f.batch == nil {
		return flymem.Written{}, nil
	}
	f.progress.busy.Store(true)
	defer f.progress.busy.Store(false)
	if err := seam.StoreBatch(f.batch).SetCheckpoint(f.ledger.encode()); err != nil {
		return flymem.Written{}, err
	}
	return f.batch.Commit()
}

func (f *follower) abort() {
	if f.batch != nil {
		f.batch.Abort()
	}
	f.batch, f.grouped = nil, 0
}
