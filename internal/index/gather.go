package index

import (
	"context"
	"math"

	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/raw"
	"github.com/flymem/flymem/internal/store"
)

// Gather returns the k live rows of parts that are nearest to a cue over its known entries, nearest
// first, with copies of one vector counted once. Unless exact, it looks hard for the first needed
// of them, and takes the rest as they come. The next call overwrites the result.
//
// Sign codes cannot leave columns out, so cells and their rows are scored on the grid.
func (s *Searcher) Gather(ctx context.Context, parts []*store.Part, k, needed int, exact bool) ([]Neighbour, error) {
	s.nearest.reset(k)
	s.nearest.distinct = true
	for _, part := range parts {
		if x, _ := part.Derived.(*Index); x == nil || exact || !s.gatherIndex(x, part, needed) {
			s.scan(ctx, part)
		}
		s.nearest.sort()
	}
	return s.nearest.found, s.nearest.err
}

// gatherIndex offers the rows of a part that its index finds. It fails if the cue is beyond the index.
func (s *Searcher) gatherIndex(x *Index, part *store.Part, needed int) bool {
	if !s.cue.set(x, &s.Query) {
		return false
	}
	s.visited.reset(part.Len)
	s.waiting.Resize(x.cells())
	copy(s.waiting.IDs, s.selector.Places(x.cells()))
	s.cue.score(s.waiting.Keys, x.gridded, s.waiting.IDs, false)
	front := newFront(s.waiting.Keys, &s.selector)

	// Cells are probed in order of key, in growing rounds, until two tests agree that the rest can be
	// left: their keys are well behind the front, and most of the cells probed so far, the later ones,
	// changed nothing. The second holds good where keys say little, as when few columns are known.
	var changedAt [2]int // the cells probed when the nearest two, and the needed rows, last changed
	for probed := 0; s.waiting.Len() > 0; {
		before := [2]float64{s.nearest.distance(1), s.nearest.distance(needed - 1)}
		last := s.selector.Threshold(s.waiting.Keys, 2+probed/3)
		s.probes.AtMost(&s.waiting, last)
		s.waiting.Filter(&s.waiting, last, maxKey)
		s.gatherCells(x, part)
		probed += s.probes.Len()
		for i, rank := range []int{1, needed - 1} {
			if s.nearest.distance(rank) < before[i] || math.IsInf(before[i], 1) {
				changedAt[i] = probed
			}
		}
		patience, known := tuneWide*float32(changedAt[1]), float64(s.Query.count)
		if needed <= RecallRows && s.nearest.distance(0) < s.nearest.distance(1)*min(0.55, math.Pow(0.01, 2/known)) {
			patience = tuneWide * float32(changedAt[0]) // the nearest stands out, so only a rival could matter
		}
		effort := 1 + tuneNarrow*float32(len(s.Query.vector))/float32(known)
		if float32(probed) >= patience && last >= front.limit(effort, s.cue.gauge.key(s.nearest.distance(1))) {
			break
		}
	}
	return true
}

const RecallRows = 6

// gatherCells offers the rows of the cells in probes, except those that the grid rules out.
func (s *Searcher) gatherCells(x *Index, part *store.Part) {
	s.pool.Resize(0)
	for _, cell := range s.probes.IDs {
		had, slots := s.pool.Len(), x.slots(cell)
		s.pool.Resize(had + len(slots))
		s.pool.Resize(had + s.visited.fresh(s.pool.IDs[had:], slots, part))
	}
	Stats.Rescored += s.pool.Len()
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

// A cueQuery scores rows of a grid over a cue's known entries.
type cueQuery struct {
	gauge   gauge
	cosine  bool
	cue     gridQuery
	origin  gridQuery // under Cosine, for the length of a row's known part
	steps   []float32
	squares []float32
}

// set prepares c for q. It fails for a cue too far from the rows to have keys.
func (c *cueQuery) set(x *Index, q *Query) bool {
	c.steps = raw.Resize(c.steps, x.space.width())
	v, factor := x.space.scaled(c.steps, q.vector)
	c.cue.setDistance(x, v, factor)
	c.origin.setDistance(x, x.space.zeros, 1)
	for j, known := range q.known {
		if c.steps[j] = x.grid.Steps[j]; known == 0 {
			c.steps[j], c.cue.values[j], c.origin.values[j] = 0, 0, 0
		}
	}
	c.cue.steps, c.origin.steps = c.steps, c.steps
	c.cosine, c.gauge = q.metric == Cosine, x.space.distanceGauge()
	return kernel.MaxAbs(c.cue.values) < tooLarge
}

// score sets keys[i] for row rows[i] of values, which are on the grid. Under Cosine a key is the
// squared chord between two directions; with least set, it is the least that rounding allows.
func (c *cueQuery) score(keys []float32, values []int8, rows []uint32, least bool) {
	if !c.cosine {
		c.cue.score(keys, values, rows)
		return
	}
	const step = 256 // rows that stay in the cache for their second scoring
	c.squares = raw.Resize(c.squares, step)
	for lo := 0; lo < len(rows); lo += step {
		some, keys := rows[lo:min(lo+step, len(rows))], keys[lo:]
		c.cue.score(keys, values, some)
		c.origin.score(c.squares, values, some)
		for i, squares := range c.squares[:len(some)] {
			inverse := 1 / sqrt(squares+1e-20)
			keys[i] = 2 - (1+squares-keys[i])*inverse
			if least {
				keys[i] -= inverse * (c.cue.grid.blur*inverse + 4*c.cue.grid.reach + 1e-5)
			}
		}
	}
}

// limit returns the largest key that score gives a row within a true distance.
func (c *cueQuery) limit(distance float64) float32 {
	key := c.gauge.key(distance)
	if c.cosine || key == infinity {
		return key
	}
	return key + 2*c.cue.slack(key)
}
