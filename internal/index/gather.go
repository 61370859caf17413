package index

import (
	"context"
	"math"

	"github.com/flymem/flymem/internal/store"
)

// Gather returns the k live rows of parts that are nearest to a cue over its known entries, nearest
// first, with copies of one vector counted once. Unless exact, it looks hard for the first few, and
// takes the rest as they come. The next call overwrites the result.
//
// Sign codes cannot leave columns out, so cells and their rows are scored on the grid.
func (s *Searcher) Gather(ctx context.Context, parts []*store.Part, k int, exact bool) ([]Neighbour, error) {
	s.nearest.reset(max(k, watched), math.Inf(1))
	s.nearest.distinct = true
	for _, part := range parts {
		if x, _ := part.Derived.(*Index); x == nil || exact || part.Live < part.Len/20 || !s.gatherIndex(x, part) {
			s.scan(ctx, part)
		}
		s.nearest.sort()
	}
	return s.nearest.found[:min(k, len(s.nearest.found))], s.nearest.err
}

const (
	watched     = 6 // how many of the nearest rows a gathering watches for change
	fewestCells = 8 // and the fewest cells that it probes
)

// gatherIndex offers the rows of a part that its index finds. It fails if the cue is beyond the index.
//
// Cells are probed in order of key, in growing rounds, until two tests agree that the rest can be
// left: as many have been probed as calibration found that cues need, and the later and larger part
// of them changed nothing. The second holds good for masks and noise that calibration did not see.
func (s *Searcher) gatherIndex(x *Index, part *store.Part) bool {
	if !s.cue.set(x, &s.Query) {
		return false
	}
	s.visited.reset(part.Len)
	s.waiting.Resize(x.cells())
	copy(s.waiting.IDs, s.selector.Places(x.cells()))
	s.cue.score(s.waiting.Keys, x.gridded, s.waiting.IDs, false)
	n, depth := &s.nearest, x.ladder.cueDepth(float64(s.Query.count)/float64(len(s.Query.vector)))
	// A row stands out if it is this much nearer than the next, which chance alone seldom makes it.
	standsOut := min(0.55, math.Pow(0.01, 2/float64(s.Query.count)))

	var probed, pairChanged, anyChanged int // counts of cells
	for s.waiting.Len() > 0 && n.err == nil {
		second, last := n.distance(1), n.distance(watched-1)
		reached := s.selector.Threshold(s.waiting.Keys, 2+probed/3)
		s.probes.AtMost(&s.waiting, reached)
		s.waiting.Filter(&s.waiting, reached, maxKey)
		s.gatherCells(x, part)
		probed += s.probes.Len()
		if n.distance(1) < second || math.IsInf(second, 1) {
			pairChanged = probed
		}
		if n.distance(watched-1) < last || math.IsInf(last, 1) {
			anyChanged = probed
		}
		patience := 4 * anyChanged
		if n.distance(0) < standsOut*n.distance(1) { // it is the cue's own, and only a rival could matter
			patience = 3 * pairChanged
		}
		if probed >= patience && float32(probed) >= max(depth, fewestCells) {
			break
		}
	}
	return true
}

// gatherCells offers the rows of the cells in probes, except those that the grid rules out.
func (s *Searcher) gatherCells(x *Index, part *store.Part) {
	s.pool.Resize(0)
	for _, cell := range s.probes.IDs {
		had, slots := s.pool.Len(), x.slots(cell)
		s.pool.Resize(had + len(slots))
		s.pool.Resize(had + s.visited.fresh(s.pool.IDs[had:], slots, part))
	}
	s.pool.Resize(len(s.measureWild(x, part, s.pool.IDs)))
	s.cue.score(s.pool.Keys, x.grid.values, s.pool.IDs, true)
	s.pool.AtMost(&s.pool, s.cue.limit(s.nearest.bound))
	for want := s.nearest.k; s.pool.Len() > 0; want *= 2 {
		taken := s.selector.Threshold(s.pool.Keys, want)
		s.batch.AtMost(&s.pool, taken)
		s.nearest.measure(&s.Query, part, s.batch.IDs)
		s.nearest.sort()
		s.pool.Filter(&s.pool, taken, s.cue.limit(s.nearest.bound))
	}
}
