package store

import (
	"cmp"
	"fmt"
	"math"
	"sync/atomic"
)

// View is the store as of one commit. It never changes, and is safe for concurrent use until Release.
type View struct {
	// Parts are the segments, oldest first, and last the log's rows, of which there may be none.
	// Of two live rows, the one in the earlier part or the lower row was committed first.
	Parts []*Part

	state state
	store *Store
	pins  atomic.Int64 // the store holds one while the view is current; negative once freed
}

// Pin returns the current view, which the caller must Release. It neither waits nor allocates.
func (s *Store) Pin() (*View, error) {
	for {
		v := s.view.Load()
		if v == nil {
			return nil, ErrClosed
		}
		if v.pins.Add(1) > 0 {
			return v, nil
		}
	}
}

// Retain adds a pin to a view that the caller has pinned.
func (v *View) Retain() { v.pins.Add(1) }

// Release ends one Pin or Retain.
func (v *View) Release() {
	if v.unpin() {
		go v.free() // unmapping and removing files is too slow for a search
	}
}

// releaseNow is Release for callers that can wait.
func (v *View) releaseNow() {
	if v.unpin() {
		v.free()
	}
}

// unpin reports whether the caller must free the view. If a late Pin gets in first, that duty passes to it.
func (v *View) unpin() bool {
	return v.pins.Add(-1) == 0 && v.pins.CompareAndSwap(0, math.MinInt64/2)
}

func (v *View) free() {
	for _, p := range v.segments() {
		p.segment.release()
	}
	v.store.views.Done()
}

// publish makes v the current view.
func (s *Store) publish(v *View) {
	v.store = s
	v.pins.Store(1)
	s.views.Add(1)
	for _, p := range v.segments() {
		p.segment.users.Add(1)
	}
	if old := s.view.Swap(v); old != nil {
		old.releaseNow()
	}
}

func (v *View) segments() []*Part { return v.Parts[:len(v.Parts)-1] }
func (v *View) logPart() *Part    { return v.Parts[len(v.Parts)-1] }

// Find returns the live row that has this id, or ErrNotFound.
func (v *View) Find(id string) (part *Part, row int, err error) {
	part, row, err = v.find([]byte(id))
	if err == nil && part == nil {
		err = fmt.Errorf("%w: %q", ErrNotFound, id)
	}
	return part, row, err
}

func (v *View) find(id []byte) (_ *Part, _ int, doubt error) {
	for _, p := range v.Parts {
		row, err := p.find(id)
		if row >= 0 {
			return p, row, nil
		}
		doubt = cmp.Or(doubt, err)
	}
	return nil, 0, doubt
}

// Count returns the number of records.
func (v *View) Count() int { return CountLive(v.Parts) }

// CountLive returns the number of live rows in some parts.
func CountLive(parts []*Part) (n int) {
	for _, p := range parts {
		n += p.Live
	}
	return n
}

// Settings returns the store's settings. The caller must not change their slices.
func (v *View) Settings() Settings { return v.state.Settings }

// Commit returns the number of batches that have been committed.
func (v *View) Commit() uint64 { return v.state.Commit }

// Checkpoint returns the last one committed, or nil. The caller must not change it.
func (v *View) Checkpoint() []byte { return v.state.Checkpoint }
