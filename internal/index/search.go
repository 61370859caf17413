package index

import (
	"context"
	"math"

	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/kmeans"
	"github.com/flymem/flymem/internal/raw"
	"github.com/flymem/flymem/internal/store"
)

// Searcher holds the working memory of a search, so that the next one allocates nothing.
// The zero value is ready to use. It is not safe for concurrent use.
type Searcher struct {
	// Query is what Search and Gather look for.
	Query Query

	nearest  nearest
	earlier  []Neighbour // from the parts before this one
	selector kernel.Selector
	route    route
	grid     gridQuery
	cue      cueQuery
	visited  visited

	probes     kernel.List // cells to probe now
	waiting    kernel.List // cells that may be worth probing
	pool       kernel.List // slots that their codes leave in the running
	batch      kernel.List // rows on their way to the next step
	rescored   kernel.List // rows that the grid leaves in the running
	dead, live kernel.List // the filings taken from the pool, in a part that has dead rows
	worst      float32     // the k-th key can be no larger

	blocks, wild  []uint32
	bases, shifts []float32
	scratch       []float32
}

// Request says what a search must find.
type Request struct {
	K        int
	Accuracy float64 // the share of the true K to aim for; 1 is exact
	Within   float64 // no farther row counts
}

// firstK is the k that a search starts with. Within a radius, it grows with the rows found there.
func (r Request) firstK() int {
	if r.Accuracy < 1 && !math.IsInf(r.Within, 1) {
		return min(r.K, 10)
	}
	return r.K
}

// Search returns the live rows of parts that are nearest to the query, nearest first.
// The next call overwrites the result.
func (s *Searcher) Search(ctx context.Context, parts []*store.Part, r Request) ([]Neighbour, error) {
	for k := r.firstK(); ; k = min(10*k, r.K) {
		s.nearest.reset(k, r.Within)
		for _, part := range parts {
			if part.Live > 0 {
				s.searchPart(ctx, part, r.Accuracy)
				s.nearest.sort()
			}
		}
		if k == r.K || len(s.nearest.found) < k || s.nearest.err != nil {
			return s.nearest.found, s.nearest.err
		}
	}
}

// searchPart offers the rows of a part that may be among the nearest, by the cheapest way that is
// accurate enough: cells, else all of the grid, else all of the rows.
func (s *Searcher) searchPart(ctx context.Context, part *store.Part, accuracy float64) {
	x, _ := part.Derived.(*Index)
	if x == nil || accuracy >= 1 {
		s.scan(ctx, part)
		return
	}
	// Dead rows push the k-th live one deeper. If it proves to be deeper than their share would put
	// it, the search starts again with more effort. If far deeper, as when a filter is opposed to the
	// query, the best cells say nothing about where the live rows are.
	bound := s.nearest.bound
	s.earlier = append(s.earlier[:0], s.nearest.found...)
	for depth, starved := expectedDepth(part, s.nearest.k), false; ; depth = max(depth, 3*s.depth()) {
		e, planned := x.plan(part, depth, accuracy)
		if starved {
			e.Groups = kmeans.Everywhere
		}
		planned = planned && depth <= 3*misled*expectedDepth(part, s.nearest.k)
		if !s.start(x, part, e) {
			s.scan(ctx, part)
			return
		}
		if !planned || s.bestCellIsDead(x, part) {
			s.sweep(ctx, x, part)
			break
		}
		s.searchCells(x, part, e)
		starved = s.worst == infinity && s.route.cells.Len() < x.cells() // its groups hold fewer than k rows
		if !starved && s.depth() <= 1.5*depth {
			break
		}
		s.nearest.bound, s.nearest.found = bound, append(s.nearest.found[:0], s.earlier...) // forget any wild rows
	}
	s.settle(x, part, s.offerExact(x, part))
}

// misled is how many times the expected depth shows that the best cells are no guide.
const misled = 2.5

// expectedDepth returns how many of a part's rows, live or dead, it takes to hold k live ones.
func expectedDepth(part *store.Part, k int) float64 {
	return float64(k) * float64(part.Len) / float64(part.Live)
}

// depth estimates how many rows, live or dead, are nearer than the k-th that has been found.
func (s *Searcher) depth() float64 {
	if s.dead.Len() == 0 {
		return 0
	}
	s.dead.AtMost(&s.dead, s.worst)
	s.live.AtMost(&s.live, s.worst)
	return float64(s.nearest.k) * (1 + float64(s.dead.Len())/float64(max(s.live.Len(), s.nearest.k)))
}

// bestCellIsDead reports whether the query's best cell has far fewer live rows than the part as a whole.
func (s *Searcher) bestCellIsDead(x *Index, part *store.Part) bool {
	if part.Live == part.Len {
		return false
	}
	var rows, live float64
	for _, row := range x.slots(s.route.cells.IDs[kernel.ArgMin(s.route.cells.Keys)]) {
		if row != noRow {
			if rows++; !part.IsDead(int(row)) {
				live++
			}
		}
	}
	return misled*live < rows*float64(part.Live)/float64(part.Len)
}

// plan returns the effort for searching a part to some depth, unless cells are no help.
func (x *Index) plan(part *store.Part, depth, accuracy float64) (effort, bool) {
	if float64(part.Live) < 8*depth || !x.ladder.covers(depth) {
		return effort{}, false
	}
	if e, ok := x.ladder.effort(depth, accuracy); ok {
		return e, true
	}
	return effort{Groups: kmeans.Everywhere, Cells: everyCell, Codes: 6}, true // which all but never misses
}

// start readies a search of a part. It fails if the query is beyond the index.
func (s *Searcher) start(x *Index, part *store.Part, e effort) bool {
	gauge, ok := s.route.set(x, &s.Query, e, &s.selector, &s.grid)
	s.worst = infinity
	// Under Dot, the rows that beat a bound from elsewhere stick out of their cells further than
	// those that calibration saw, so the bound would stop the search too soon.
	if ok && (!s.route.dot || e.Cells == everyCell) {
		s.worst = gauge.key(s.nearest.bound)
		s.worst += 2 * s.grid.slack(s.worst)
	}
	for _, list := range []*kernel.List{&s.pool, &s.rescored, &s.dead, &s.live} {
		list.Resize(0)
	}
	s.visited.reset(part.Len)
	return ok
}

// sweep scores every live row on the grid.
func (s *Searcher) sweep(ctx context.Context, x *Index, part *store.Part) {
	for row := 0; row < part.Len && s.nearest.err == nil; {
		s.blocks, row = part.AppendLive(s.blocks[:0], row, max(scanRows, s.rescored.Len()))
		had := s.rescored.Len()
		s.rescored.Resize(had + len(s.blocks))
		copy(s.rescored.IDs[had:], s.blocks)
		s.scoreFrom(x, part, had)
		s.nearest.fail(ctx.Err())
	}
}

// offerExact offers the rescored rows whose keys are their true distances, and returns the others.
func (s *Searcher) offerExact(x *Index, part *store.Part) []uint32 {
	if !x.grid.Whole {
		return s.rescored.IDs
	}
	s.scratch = raw.Resize(s.scratch, x.space.width())
	unit, exact := x.space.distanceGauge().scale, s.grid.exactBelow(x, s.Query.vector, s.scratch)
	others := s.rescored.IDs[:0]
	for i, row := range s.rescored.IDs {
		if distance := float64(s.rescored.Keys[i]) / unit; distance < exact {
			s.nearest.offer(part, row, distance)
		} else {
			others = append(others, row)
		}
	}
	return others
}

// settle offers rows at their true distances.
func (s *Searcher) settle(x *Index, part *store.Part, rows []uint32) {
	if !x.grid.Whole {
		s.nearest.measure(&s.Query, part, rows)
		return
	}
	s.scratch = raw.Resize(s.scratch, x.space.width())
	for _, row := range rows { // these are in the cache, and the float32 rows are not
		x.grid.decode(s.scratch, x.grid.row(int(row)))
		s.nearest.offer(part, row, s.Query.distances(s.scratch, firstRow)[0])
	}
}
