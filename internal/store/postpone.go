package store

import (
	"context"
	"slices"
	"time"
)

// A new segment that is about to be merged would be indexed twice, and a stream of batches many times.
// So its derived data are postponed until that merge, which waits a moment for more such segments.
// Searches scan them meanwhile. Four rules keep the scans short and soon over:
//
//   - Such segments take up to limits.postponed bytes in all. Beyond that, writers do the indexing.
//   - They never wait for a long merge to take them in.
//   - Whoever is about to make many searches indexes them, in memory alone.
//   - Close indexes any that are left.

// longMerge is how many times limits.postponed a merge must be to count as long.
const longMerge = 4

func isPostponed(p *Part) bool { return p.segment.postponed }

// scanSize is the size of a segment without its metadata, which neither scans nor indexes read.
func scanSize(p *Part) int { return p.shape().heap() }

// mayPostpone reports whether p, which is to be the newest segment, can do without derived data.
func (s *Store) mayPostpone(p *Part) bool {
	if !hasDerived(s.deriver, p) {
		return false
	}
	segments := s.view.Load().segments()
	size := scanSize(p)
	for _, q := range segments {
		if isPostponed(q) {
			size += scanSize(q)
		}
	}
	return size <= s.limits.postponed && slices.Contains(dueMerge(append(slices.Clip(segments), p)), p)
}

// gather starts no merge for a moment, unless such a moment has begun already.
func (s *Store) gather() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.compaction.gathering {
		return
	}
	s.compaction.gathering = true
	time.AfterFunc(s.limits.gather, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.compaction.gathering = false
		s.startMerges(nil)
	})
}

// sparePostponed returns a due merge or, if it is long, a part of it that keeps no postponed segment waiting.
func (s *Store) sparePostponed(due []*Part) []*Part {
	size := 0
	for _, p := range due {
		size += scanSize(p)
	}
	switch first := slices.IndexFunc(due, isPostponed); {
	case first < 0 || size <= longMerge*s.limits.postponed:
		return due
	case first > 1:
		return due[:first] // another merge can take the rest meanwhile
	}
	return postponedRun(due)
}

// postponedRun returns the oldest postponed segment and those of its kind that follow it, or nil.
func postponedRun(segments []*Part) []*Part {
	first := slices.IndexFunc(segments, isPostponed)
	if first < 0 {
		return nil
	}
	end := first + 1
	for end < len(segments) && isPostponed(segments[end]) {
		end++
	}
	return segments[first:end]
}

// Indexed returns the same view with derived data for its postponed segments. The caller must Release that too.
func (v *View) Indexed(ctx context.Context) (*View, error) {
	if !slices.ContainsFunc(v.segments(), isPostponed) {
		v.Retain()
		return v, nil
	}
	indexed := &View{Parts: slices.Clone(v.Parts), state: v.state, store: v.store, parent: v}
	for i, p := range v.segments() {
		if isPostponed(p) {
			derived, err := v.deriveLate(ctx, p)
			if err != nil {
				return nil, err
			}
			indexed.Parts[i] = new(*p)
			indexed.Parts[i].Derived = derived
		}
	}
	v.Retain()
	indexed.Retain()
	return indexed, nil
}

// deriveLate builds the derived data of a postponed segment once, for all its views.
func (v *View) deriveLate(ctx context.Context, p *Part) (any, error) {
	g, deriver := p.segment, v.store.deriver
	if err := g.deriving.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer g.deriving.Release(1)
	// Nothing may be derived from a damaged row, and a search that reads one says so itself.
	if sound := p.VerifyAll() == nil; g.late == nil && deriver != nil && sound {
		derived, err := deriver.Build(ctx, p.Vectors, p.dim, v.Settings().Metric)
		if err != nil {
			return nil, err
		}
		g.late = derived
	}
	return g.late, nil
}
