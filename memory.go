package flymem

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/flymem/flymem/internal/filter"
	"github.com/flymem/flymem/internal/index"
	"github.com/flymem/flymem/internal/store"
	"github.com/flymem/flymem/internal/vfs"
)

// Options say how to open a Memory. A store keeps the Metric, Dim and Model that it was created
// with; giving other ones later is an error, and leaving them out is not.
type Options struct {
	// Metric is L2 for a new store, unless set.
	Metric Metric
	// Dim is the length of every vector. Unless set, the first record decides it.
	Dim int
	// Model is a label for where the vectors come from, so that those of two models never mix.
	Model string
	// ReadOnly never writes, and sees the commits of a writer in another process within a second.
	ReadOnly bool
	// LockWait is how long Open waits for another writer to close the store.
	LockWait time.Duration
	// Threads bounds the cores that one batch call or index build uses. Zero means all.
	Threads int
}

// Memory is a set of records that can be searched and recalled. It is safe for concurrent use.
type Memory struct {
	store   *store.Store
	metric  Metric
	model   string
	threads int

	filters   filter.Cache
	searchers sync.Pool // of *index.Searcher
	yardstick yardstickCache
}

// New returns an empty Memory that is kept in RAM alone.
func New(options Options) (*Memory, error) {
	if options.ReadOnly {
		return nil, errors.New("a new memory cannot be read-only")
	}
	return open("memory", options, store.Options{FS: vfs.NewMemory()})
}

// Open returns the Memory that is kept in a folder. Unless read-only, it creates the folder's store
// if the folder is missing or empty. One process at a time may write; others may read meanwhile.
func Open(dir string, options Options) (*Memory, error) { return open(dir, options, store.Options{}) }

func openUnindexed(dir string, options Options) (*Memory, error) {
	return open(dir, options, store.Options{LeaveDerived: true})
}

func open(dir string, options Options, base store.Options) (*Memory, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	base.ReadOnly, base.LockWait, base.Deriver = options.ReadOnly, options.LockWait, index.Deriver{Threads: options.Threads}
	base.Settings = store.Settings{Dim: options.Dim, Metric: string(cmp.Or(options.Metric, L2)), Model: options.Model}
	s, err := store.Open(dir, base)
	if err != nil {
		return nil, err
	}
	m := &Memory{store: s, threads: options.Threads}
	m.searchers.New = func() any { return new(index.Searcher) }
	info, err := m.Info()
	if err == nil {
		err = options.match(info)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", dir, err), s.Close())
	}
	m.metric, m.model = info.Metric, info.Model
	return m, nil
}

func (o *Options) check() (err error) {
	switch {
	case o.Dim < 0 || o.Dim > MaxDim:
		return fmt.Errorf("the dimension is %d, and must be from 1 to %d", o.Dim, MaxDim)
	case o.Threads < 0:
		return fmt.Errorf("the number of threads is %d, and cannot be negative", o.Threads)
	case o.Metric != "":
		o.Metric, err = ParseMetric(string(o.Metric))
	}
	return err
}

// match refuses options that contradict a store.
func (o *Options) match(info Info) error {
	switch {
	case o.Metric != "" && o.Metric != info.Metric:
		return fmt.Errorf("the store's metric is %s, not %s", info.Metric, o.Metric)
	case o.Dim != 0 && info.Dim != 0 && o.Dim != info.Dim:
		return fmt.Errorf("the store's dimension is %d, not %d", info.Dim, o.Dim)
	case o.Model != "" && o.Model != info.Model:
		return fmt.Errorf("the store's model is %q, not %q", info.Model, o.Model)
	}
	_, err := ParseMetric(string(info.Metric))
	return err
}

// Close stops background work, waits for calls under way, and releases the store.
// Everything that was put is on disk already. Later calls of Close do nothing.
func (m *Memory) Close() error { return m.store.Close() }

// Discard is Close, but if Open created the store and nothing has been put, it removes the store again.
func (m *Memory) Discard() error { return m.store.Discard() }

// Settle waits for the merging and indexing that writes leave to the background. Searches are right
// without it, and at their fastest after it. When read-only, it returns at once, with the reason
// why the Memory cannot follow the writer and is answering from an older state, if there is one.
func (m *Memory) Settle(ctx context.Context) error { return m.store.Settle(ctx) }

// pin returns the current view, which the caller must release, unless ctx has ended.
func (m *Memory) pin(ctx context.Context) (*store.View, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	view, err := m.store.Pin()
	if err != nil {
		return nil, err
	}
	// A read-only Memory follows its folder, even when another store is put there.
	if now := view.Settings(); Metric(now.Metric) != m.metric || now.Model != m.model {
		view.Release()
		return nil, fmt.Errorf("the store has been replaced by one with the metric %s and the model %q; open it again", now.Metric, now.Model)
	}
	return view, nil
}
