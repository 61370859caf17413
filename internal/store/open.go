package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/flymem/flymem/internal/vfs"
)

const lockRetryDelay = 20 * time.Millisecond

// Options say how to open a store. The zero value opens one on disk for writing.
type Options struct {
	// FS is vfs.OS if nil.
	FS vfs.FS
	// ReadOnly never writes, and follows the commits of whichever process does.
	ReadOnly bool
	// LockWait is how long to wait for another writer to close the store.
	LockWait time.Duration
	// Settings are those of a store that has to be created. One that exists keeps its own.
	Settings Settings
	// Deriver, if any, gives each segment its index.
	Deriver Deriver
	// LeaveDerived leaves the indexes of the stored segments unread. A Backup would lack them.
	LeaveDerived bool
}

// Open opens the store in dir. Unless read-only, it creates one if dir is missing or empty.
func Open(dir string, options Options) (*Store, error) { return open(dir, options, defaultLimits) }

func open(dir string, options Options, limits limits) (*Store, error) {
	if dir == "" {
		return nil, fmt.Errorf("%w: the path is empty", ErrNotStore)
	}
	s := &Store{
		folder:   folder{fs: options.FS, dir: filepath.Clean(dir)},
		readOnly: options.ReadOnly,
		deriver:  options.Deriver,
		leave:    options.LeaveDerived,
		limits:   limits,
		commits:  semaphore.NewWeighted(allCommits),
		writing:  make(turn, 1),
	}
	if s.fs == nil {
		s.fs = vfs.OS
	}
	s.running, s.stop = context.WithCancelCause(context.Background())
	var err error
	if s.readOnly {
		err = s.openReader()
	} else {
		err = s.openWriter(options)
	}
	if err != nil {
		_ = s.Discard() // the first error says more
		return nil, err
	}
	return s, nil
}

func (s *Store) openReader() error {
	if exists, err := s.holdsStore(); err != nil {
		return err
	} else if !exists {
		return s.notStore("the folder is missing or empty")
	}
	from, err := s.load()
	if err == nil {
		s.work.Go(func() { s.follow(from) })
	}
	return err
}

func (s *Store) openWriter(options Options) error {
	if dim := options.Settings.Dim; dim < 0 || dim > MaxDim {
		return fmt.Errorf("a store cannot have %d dimensions: the limit is %d", dim, MaxDim)
	}
	if err := s.takeLock(options.LockWait); err != nil {
		return err
	}
	exists, err := s.holdsStore()
	if err == nil && !exists {
		s.created = true
		err = s.create(options.Settings)
	}
	if err != nil {
		return err
	}
	from, err := s.load()
	if err != nil {
		return err
	}
	// The last writer may have died before it synced the manifest, and what an older one names is about to go.
	if err := s.fs.SyncDir(s.dir); err != nil {
		return err
	}
	_ = s.sweep(s.files(from.manifest)) // on Windows, a reader may still hold a file
	if err := s.openLog(from); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.startMerges(nil)
	return nil
}

// takeLock makes the folder if need be, and locks it. It puts nothing in a folder that is not for a store.
func (s *Store) takeLock(wait time.Duration) error {
	for start := time.Now(); ; time.Sleep(lockRetryDelay) {
		_, err := s.holdsStore()
		if err == nil {
			s.madeDirs, err = s.makeDir(s.dir)
		}
		if err == nil {
			s.lock, err = s.fs.Lock(s.path(lockName))
		}
		// A file may vanish because the other writer is discarding the store.
		if !errors.Is(err, vfs.ErrLocked) && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if time.Since(start) < wait {
			continue
		}
		if errors.Is(err, vfs.ErrLocked) {
			return fmt.Errorf("%s: %w", s.dir, ErrInUse)
		}
		return err
	}
}

func (s *Store) create(settings Settings) error {
	log, err := s.createLog(nil)
	if err != nil {
		return err
	}
	return cmp.Or(log.file.Close(), s.writeManifest(&manifest{state: state{Settings: settings}, Log: log.token}))
}

// openLog cuts off a torn frame, and syncs what the last writer may not have: good frames, or the cutting off of a failed one.
func (s *Store) openLog(from loaded) error {
	m := from.manifest
	file, err := s.fs.Append(s.file(m.Log, logSuffix))
	if err != nil {
		return err
	}
	log := &logFile{token: m.Log, file: file, size: from.logSize, dirty: true}
	if err := log.trim(); err != nil {
		return errors.Join(err, file.Close())
	}
	s.log, s.savedLogSize = log, m.LogSize
	s.logSize.Store(log.size)
	return nil
}

// removeStore undoes the creation of an empty store, and unlocks it. A crash leaves a folder that Open accepts.
func (s *Store) removeStore() error {
	var err error
	if s.log != nil { // or else there is no segment yet, and the log must outlast the manifest that names it
		err = s.sweep([]string{s.file(s.log.token, logSuffix)})
	}
	if err == nil {
		if err = s.fs.Remove(s.path(manifestName)); errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
	}
	if err == nil {
		err = cmp.Or(s.fs.SyncDir(s.dir), s.sweep(nil))
	}
	// Removed while it is held, the lock cannot pass to another writer first. Windows allows that only afterwards.
	held := s.fs.Remove(s.path(lockName))
	err = cmp.Or(err, s.lock.Close())
	if held != nil {
		err = cmp.Or(err, s.fs.Remove(s.path(lockName)))
	}
	for _, dir := range s.madeDirs {
		_ = s.fs.Remove(dir) // it stays if something else has been put in it
	}
	return err
}
