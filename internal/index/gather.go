package index

import (
	"context"
	"math"

	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/raw"
	"github.com/flymem/flymem/internal/store"
)

// Gather returns the k live rows of parts that are nearest to a cue over its known entries, nearest
// first, with copies of one vector counted once. Unless exact, it looks hard for the first few, and
// takes the rest as they come. The next call overwrites the result.
func (s *Searcher) Gather(ctx context.Context, parts []*store.Part, k int, exact bool) ([]Neighbour, error) {
	s.nearest.reset(max(k, watched), math.Inf(1))
	return s.gather(ctx, parts, k, exact)
}

// othersAccuracy is about the most that an index measures for a small k. Above it, searches are far slower.
const othersAccuracy = 0.993

// GatherOthers is Gather for a cue that was made from a stored row. Rows that fit it exactly are left out.
func (s *Searcher) GatherOthers(ctx context.Context, parts []*store.Part, k int) ([]Neighbour, error) {
	s.nearest.reset(max(k, watched), math.Inf(1))
	s.nearest.ignored, s.nearest.distinct = 0, true
	// Statuses are calibrated on these answers, and must not depend on how the rows are divided
	// among parts. A search looks harder than a gathering for the rows after the first.
	for _, part := range parts {
		if x, _ := part.Derived.(*Index); x != nil && part.Live > 0 && x.space.Metric == s.Query.metric && s.Query.count == x.space.Dim {
			s.searchPart(ctx, part, othersAccuracy)
			s.nearest.sort()
		}
	}
	return s.gather(ctx, parts, k, false)
}

func (s *Searcher) gather(ctx context.Context, parts []*store.Part, k int, exact bool) ([]Neighbour, error) {
	s.nearest.distinct = true
	for _, part := range parts {
		if x, _ := part.Derived.(*Index); x == nil || exact || part.Live < part.Len/20 || !s.gatherIndex(ctx, x, part) {
			s.scan(ctx, part)
		}
		s.nearest.sort()
	}
	found := s.nearest.found[:min(k, len(s.nearest.found))]
	for _, f := range found { // callers read their vectors, for which the grid may have stood in
		s.nearest.fail(f.Part.Verify(f.Row))
	}
	return found, s.nearest.err
}

const (
	watched     = 6 // how many of the nearest rows a gathering judges its progress by
	fewestCells = 3 // and the fewest cells that it probes
)

// gatherIndex offers the rows of a part that its index finds. It fails if the cue is beyond the index.
//
// Cells are probed in order of key, in growing rounds, until either of two things shows that the rest
// can be left. One is that the nearest row is decisive. The other, for a cue that no row fits well, is
// that more cells have been probed than calibration found that cues need, and that the last three
// quarters of them changed nothing.
func (s *Searcher) gatherIndex(ctx context.Context, x *Index, part *store.Part) bool {
	if !s.cue.set(x, &s.Query) {
		return false
	}
	s.visited.reset(part.Len)
	s.waiting.Resize(x.cells())
	copy(s.waiting.IDs, s.selector.Places(x.cells()))
	s.cue.score(s.waiting.Keys, x.gridded, s.waiting.IDs, 0, 0)
	n, depth := &s.nearest, int(min(x.ladder.cueDepth(s.Query.knownShare()), float32(x.cells())))
	first := s.waiting.Keys[kernel.ArgMin(s.waiting.Keys)]
	// A rival that fits the known entries as well may lie in any cell that the cue's own row might have.
	least := max(depth/4, fewestCells)

	s.cue.deferred.Resize(0)
	var probed, changed int // counts of cells
	for reached := first; n.err == nil; {
		last := n.distance(watched - 1)
		s.probes.AtMost(&s.waiting, reached)
		s.waiting.Filter(&s.waiting, reached, maxKey)
		probed += s.probes.Len()
		s.skim(x, part)
		done := s.waiting.Len() == 0 || probed >= least && s.decisive(x, first)
		// Once the cue's own row is found it rules out most others, so they wait while that is likely.
		if done || probed >= depth/2 {
			skimmed := n.distance(watched - 1)
			if s.drain(x, part); done && s.waiting.Len() > 0 && n.distance(watched-1) < skimmed {
				done = s.decisive(x, first)
			}
		}
		if n.distance(watched-1) < last || math.IsInf(last, 1) {
			changed = probed
		}
		if n.fail(ctx.Err()); done || probed >= max(4*changed, 2*depth, 16) {
			break
		}
		reached = s.selector.Threshold(s.waiting.Keys, max(1+probed/3, min(least-probed, 2*probed)))
	}
	return true
}

// decisive reports whether a nearer row than the nearest is unlikely to be left, given the key of
// the first cell. The evidence is the product of how far that row stands out from the last one
// watched, and how far that cell does from the best one waiting. Among random points in n dimensions,
// one is t times nearer than another with chance t⁻ⁿ, so where the cue and the row differ in few
// entries, the evidence must be stronger.
func (s *Searcher) decisive(x *Index, first float32) bool {
	const enough, mostLead, chance = 3.0, 4, 0.001
	n := &s.nearest
	if len(n.found) < watched {
		return false
	}
	best, next := n.found[0], s.waiting.Keys[kernel.ArgMin(s.waiting.Keys)]
	evidence := min(float64(next/(first+10*s.cue.rounding)), mostLead) * n.distance(watched-1) / best.Distance
	if best.Distance == 0 || evidence < enough || s.cue.lumpy {
		return best.Distance == 0
	}
	entries := min(s.cue.spreadOver(x, best.Part.Vector(best.Row)), float64(s.Query.count))
	return evidence*math.Pow(chance, 2/entries) > enough
}

// skim offers the most promising rows of the cells in probes, and defers the others that their codes
// leave in doubt.
func (s *Searcher) skim(x *Index, part *store.Part) {
	s.pool.Resize(0)
	farthest := s.cue.farthest(x, s.nearest.bound)
	for i, cell := range s.probes.IDs {
		if sqrt(s.probes.Keys[i]) <= farthest+1.001*x.radii[cell] {
			s.poolCell(x, cell)
		}
	}
	s.offerBest(x, part, &s.pool, 2*s.nearest.k+2*s.probes.Len())
	deferred, had := &s.cue.deferred, s.cue.deferred.Len()
	deferred.Resize(had + s.pool.Len())
	copy(deferred.Keys[had:], s.pool.Keys)
	copy(deferred.IDs[had:], s.pool.IDs)
}

// drain offers the deferred rows. The most promising go first, since each that is near rules out others.
func (s *Searcher) drain(x *Index, part *store.Part) {
	deferred := &s.cue.deferred
	deferred.AtMost(deferred, s.codeLimit())
	for want := 6 * s.nearest.k; deferred.Len() > 0; want *= 3 {
		s.offerBest(x, part, deferred, want)
	}
}

// offerBest offers the rows of at least want of the best slots in a list. It leaves there the others
// that are still within the limit.
func (s *Searcher) offerBest(x *Index, part *store.Part, slots *kernel.List, want int) {
	taken := s.takeBest(x, slots, want)
	s.rescored.Resize(s.batch.Len())
	s.rescored.Resize(s.visited.fresh(s.rescored.IDs, s.batch.IDs, part))
	s.offerRescored(x, part)
	slots.Filter(slots, taken, s.codeLimit())
}

// codeLimit returns the largest estimate that is worth scoring on the grid. Estimates are low, so
// this reaches rivals well beyond it.
func (s *Searcher) codeLimit() float32 {
	n := &s.nearest
	if len(n.found) < n.k {
		return maxKey
	}
	return min(s.cue.gauge.key(min(n.distance(n.k/4), 1.5*n.distance(0))), maxKey)
}

// poolCell pools the slots of a cell whose estimates are within the limit.
func (s *Searcher) poolCell(x *Index, cell uint32) {
	codes, start, end := &s.cue.codes, x.starts[cell], x.starts[cell+1]
	base, shift, scale, ok := codes.aim(x, &s.cue, cell, min(s.cue.gauge.key(s.nearest.distance(0)), maxKey))
	if !ok {
		for slot := start * kernel.BlockRows; slot < end*kernel.BlockRows; slot++ {
			s.pool.Add(0, slot)
		}
		return
	}
	n, had := int(end-start), s.pool.Len()
	s.blocks, s.bases, s.shifts = raw.Resize(s.blocks, n), raw.Resize(s.bases, n), raw.Resize(s.shifts, n)
	for i := range n {
		s.blocks[i], s.bases[i], s.shifts[i] = start+uint32(i), base, shift
	}
	codes.tables.Scan(&s.pool, x.blocks, s.blocks, s.bases, s.shifts, min(s.codeLimit()/scale, maxKey))
	for i := had; i < s.pool.Len(); i++ {
		s.pool.Keys[i] *= scale
	}
}

// gridLimit returns the largest key on the grid that is worth measuring. Only a row that could be the
// nearest gets the benefit of the doubt, since hundreds may tie for the last place.
func (s *Searcher) gridLimit() float32 {
	return max(s.cue.limit(s.nearest.distance(0)), s.cue.gauge.key(0.9999*s.nearest.bound)-s.cue.rounding)
}

// offerRescored offers the rows in rescored, except those that the grid rules out.
func (s *Searcher) offerRescored(x *Index, part *store.Part) {
	rows := &s.rescored
	rows.Resize(len(s.measureWild(x, part, rows.IDs)))
	s.cue.score(rows.Keys, x.grid.values, rows.IDs, x.grid.blur, x.grid.reach)
	rows.AtMost(rows, s.gridLimit())
	for want := s.nearest.k; rows.Len() > 0; want *= 2 {
		taken := s.selector.Threshold(rows.Keys, want)
		s.batch.AtMost(rows, taken)
		s.settle(x, part, s.batch.IDs)
		s.nearest.sort()
		rows.Filter(rows, taken, s.gridLimit())
	}
}
