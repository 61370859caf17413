package index

import (
	"context"

	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/raw"
	"github.com/flymem/flymem/internal/store"
)

// Searcher holds the working memory of a search, so that the next one allocates nothing.
// The zero value is ready to use. It is not safe for concurrent use.
type Searcher struct {
	// Query is what Search and Gather look for.
	Query Query

	nearest  nearest
	selector kernel.Selector
	route    route
	grid     gridQuery
	cue      cueQuery
	visited  visited

	probes   kernel.List // cells to probe now
	waiting  kernel.List // cells that may be worth probing
	pool     kernel.List // slots that their codes leave in the running
	batch    kernel.List // rows on their way to the next step
	rescored kernel.List // rows that the grid leaves in the running
	worst    float32     // the k-th key can be no larger

	blocks        []uint32
	bases, shifts []float32
	scratch       []float32
}

// Search returns the k live rows of parts that are nearest to the query, nearest first. It aims to
// find the given share of the true ones; at 1 it is exact. The next call overwrites the result.
func (s *Searcher) Search(ctx context.Context, parts []*store.Part, k int, accuracy float64) ([]Neighbour, error) {
	s.nearest.reset(k)
	for _, part := range parts {
		if part.Live == 0 {
			continue
		}
		if x, e, ok := plan(part, k, accuracy); !ok || !s.searchIndex(x, part, e) {
			s.scan(ctx, part)
		}
		s.nearest.sort()
	}
	return s.nearest.found, s.nearest.err
}

// plan returns a part's index and the effort that a search of it needs, unless it has to be scanned.
func plan(part *store.Part, k int, accuracy float64) (*Index, effort, bool) {
	x, _ := part.Derived.(*Index)
	if x == nil || part.Live == 0 {
		return nil, effort{}, false
	}
	// To find k live rows is to find that many more of all of them.
	e, ok := x.ladder.effort(float64(k)*float64(part.Len)/float64(part.Live), accuracy)
	return x, e, ok
}

// searchIndex offers the rows of a part that its index finds. It fails if the query is beyond the index.
func (s *Searcher) searchIndex(x *Index, part *store.Part, e effort) bool {
	gauge, ok := s.route.set(x, &s.Query, e, &s.selector, &s.grid)
	if !ok {
		return false
	}
	s.worst = gauge.key(s.nearest.bound)
	s.pool.Resize(0)
	s.rescored.Resize(0)
	s.visited.reset(part.Len)

	// The first cells give an idea of the k-th distance, which then says what else is worth probing.
	cells := kernel.List{Keys: s.route.keys, IDs: s.selector.Places(x.cells())}
	probed := s.route.front.limit(min(e.Cells, 1), 0)
	s.probes.AtMost(&cells, probed)
	from := &cells
	for round := 8; s.probes.Len() > 0; round *= 3 {
		s.probe(x, e)
		s.rescore(x, part, s.nearest.k*3/2)
		for s.worst == infinity && s.pool.Len() > 0 {
			s.rescore(x, part, s.nearest.k)
		}
		limit := s.route.limit(e, s.worst)
		if limit <= probed {
			break
		}
		s.waiting.Filter(from, probed, limit)
		from = &s.waiting
		probed = s.selector.Threshold(s.waiting.Keys, round)
		s.probes.AtMost(&s.waiting, probed)
	}
	for want := 2 * s.nearest.k; s.pool.Len() > 0; want *= 3 {
		s.rescore(x, part, want)
	}
	s.settle(x, part, s.rescored.IDs)
	return true
}

// probe scans the codes of the cells in probes, and pools the slots that may be among the k.
func (s *Searcher) probe(x *Index, e effort) {
	n := 0
	for _, cell := range s.probes.IDs {
		n += int(x.starts[cell+1] - x.starts[cell])
	}
	s.blocks, s.bases, s.shifts = raw.Resize(s.blocks, n), raw.Resize(s.bases, n), raw.Resize(s.shifts, n)
	blocks, bases, shifts := s.blocks[:n], s.bases[:n], s.shifts[:n]
	i := 0
	for _, cell := range s.probes.IDs {
		base := s.route.base(cell)
		if !s.route.reaches(cell, base, s.worst) {
			continue
		}
		shift := s.route.shift(e.Codes, base, s.worst)
		for block, end := x.starts[cell], x.starts[cell+1]; block < end; block, i = block+1, i+1 {
			blocks[i], bases[i], shifts[i] = block, base, shift
		}
	}
	s.route.tables.Scan(&s.pool, x.blocks, blocks[:i], bases, shifts, min(s.worst, maxKey))
}

// rescore scores the best of the pool, at least want slots, on the grid, and tightens worst.
func (s *Searcher) rescore(x *Index, part *store.Part, want int) {
	if s.pool.Len() == 0 {
		return
	}
	taken := s.selector.Threshold(s.pool.Keys, want)
	s.batch.AtMost(&s.pool, taken)
	for i, slot := range s.batch.IDs {
		s.batch.IDs[i] = x.rows[slot]
	}
	had := s.rescored.Len()
	s.rescored.Resize(had + s.batch.Len())
	s.rescored.Resize(had + s.visited.fresh(s.rescored.IDs[had:], s.batch.IDs, part))
	s.grid.score(s.rescored.Keys[had:], x.grid.values, s.rescored.IDs[had:])

	if s.rescored.Len() >= s.nearest.k {
		kth := kernel.Kth(s.rescored.Keys, s.nearest.k)
		s.worst = min(s.worst, kth+s.grid.slack(kth))
	}
	if s.worst < infinity {
		s.rescored.AtMost(&s.rescored, s.worst+s.grid.slack(s.worst))
	}
	s.pool.Filter(&s.pool, taken, s.worst)
}

// settle offers rows at their true distances.
func (s *Searcher) settle(x *Index, part *store.Part, rows []uint32) {
	if !x.grid.Whole {
		s.nearest.measure(&s.Query, part, rows)
		return
	}
	s.scratch = raw.Resize(s.scratch, x.space.width())
	for _, row := range rows { // these are in the cache, and the float32 rows are not
		x.grid.decode(s.scratch, int(row))
		s.nearest.offer(part, row, s.Query.distances(s.scratch, firstRow)[0])
	}
}
