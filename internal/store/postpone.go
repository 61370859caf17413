package store

import (
	"slices"
	"time"
)

// A new segment that is about to be merged would be indexed twice, and a stream of batches many times.
// So its derived data are postponed until that merge, which waits a moment for more such segments.
// Searches scan them meanwhile. Three rules keep the scans short and soon over:
//
//   - Such segments take up to limits.postponed bytes in all. Beyond that, writers do the indexing.
//   - They never wait for a long merge to take them in.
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
