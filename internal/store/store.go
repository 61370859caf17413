package store

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

// Store is an open store. It is safe for concurrent use.
//
// Its locks are taken in the order commits, flushing, writing, mu. Readers take none of them.
type Store struct {
	folder
	readOnly bool
	deriver  Deriver
	leave    bool // Options.LeaveDerived
	limits   limits

	view  atomic.Pointer[View] // nil once closed
	views sync.WaitGroup       // those not yet freed

	running context.Context // ended by Close, with the cause ErrClosed
	stop    context.CancelCauseFunc
	work    sync.WaitGroup // commits and background goroutines
	closing sync.Once

	lock     io.Closer
	created  bool     // by this Open
	madeDirs []string // by this Open, innermost first

	numbers numbers
	logSize atomic.Int64

	commits *semaphore.Weighted // shared by batches while they take effect, or held whole by BeginAlone

	flushing sync.Mutex // held by whoever may replace the log

	writing         turn // the write lock: held to publish a view, and for the fields below
	log             *logFile
	savedLogSize    int64 // as the manifest has it
	manifestInDoubt bool  // see repairManifest

	mu         sync.Mutex // guards the fields below, and is held only briefly
	queue      []*request
	compaction compaction
	failure    error
}

// limits are the sizes and times at which a store changes what it does.
type limits struct {
	batchSize  int // a larger batch becomes a segment
	logVectors int // every search scans the log's vectors, so it is flushed beyond this many bytes of them,
	logRows    int // or this many rows,
	logSize    int64
	poll       time.Duration
}

var defaultLimits = limits{
	batchSize: 1 << 20, logVectors: 512 << 10, logRows: 8192, logSize: 4 << 20,
	poll: 200 * time.Millisecond,
}

// fillLog reports whether a log with so many rows, and bytes of vectors, is full.
func (l limits) fillLog(rows, vectors int) bool { return rows > l.logRows || vectors > l.logVectors }

// turn is a lock that can be awaited in a select.
type turn chan struct{}

func (t turn) lock()   { t <- struct{}{} }
func (t turn) unlock() { <-t }

// enter adds to the work that Close waits for, unless it is too late.
func (s *Store) enter() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running.Err() != nil {
		return false
	}
	s.work.Add(1)
	return true
}

// Err returns why background work is failing, if it is: compaction or, when read-only, following the writer.
func (s *Store) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.failure
}

// Close cancels background work and large commits, and waits for small commits and for every pinned View.
// If many segments have piled up, it merges them first. Later calls do nothing.
func (s *Store) Close() error { return s.close(false) }

// Discard is Close, but if this Open created the store and nothing has been committed, it removes what was created.
func (s *Store) Discard() error { return s.close(true) }

func (s *Store) close(discard bool) (err error) {
	s.closing.Do(func() {
		s.mu.Lock()
		s.stop(ErrClosed)
		s.mu.Unlock()
		s.work.Wait()
		if s.log != nil {
			err = s.closeLog()
		}
		last := s.view.Swap(nil)
		if last != nil {
			last.releaseNow()
		}
		s.views.Wait()
		if discard && s.created && (last == nil || last.Commit() == 0) {
			err = s.removeStore()
		} else if s.lock != nil {
			err = errors.Join(err, s.lock.Close())
		}
	})
	return err
}

// closeLog records the log's length, so that damage to its last frame cannot pass for a torn write.
func (s *Store) closeLog() error {
	if !s.fs.Volatile() {
		s.mergeBacklog()
	}
	err := s.log.trim()
	if s.manifestInDoubt || s.log.size != s.savedLogSize {
		err = cmp.Or(err, s.saveManifest(s.view.Load(), s.log))
	}
	return cmp.Or(err, s.log.file.Close())
}
