package index

import (
	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/raw"
	"github.com/flymem/flymem/internal/store"
)

// maxDead is how many filings of dead rows a search meets before it asks whether to go on.
const maxDead = 2000

// searchCells scores on the grid the rows that cells and codes lead to. It gives up if most are dead.
func (s *Searcher) searchCells(x *Index, part *store.Part, e effort) {
	// The first cells give an idea of the k-th distance, which then says what else is worth probing.
	probed := s.route.front.limit(min(e.Cells, 1), 0)
	from := &s.route.cells
	s.probes.AtMost(from, probed)
	for round := 8; s.probes.Len() > 0; round *= 3 {
		s.probe(x, e)
		s.rescore(x, part, s.nearest.k*3/2)
		for want := 2 * s.nearest.k; s.worst == infinity && s.pool.Len() > 0; want *= 3 {
			s.rescore(x, part, want)
		}
		if s.dead.Len() > maxDead && s.depth() > 10*misled*expectedDepth(part, s.nearest.k) {
			return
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

// takeBest sets batch to the rows in at least want of the best slots, and returns their limit.
func (s *Searcher) takeBest(x *Index, slots *kernel.List, want int) float32 {
	taken := s.selector.Threshold(slots.Keys, want)
	s.batch.AtMost(slots, taken)
	for i, slot := range s.batch.IDs {
		s.batch.IDs[i] = x.rows[slot]
	}
	return taken
}

// rescore scores the best of the pool, at least want slots, on the grid.
func (s *Searcher) rescore(x *Index, part *store.Part, want int) {
	if s.pool.Len() == 0 {
		return
	}
	taken := s.takeBest(x, &s.pool, want)
	if part.Live < part.Len {
		for i, row := range s.batch.IDs {
			if part.IsDead(int(row)) {
				s.dead.Add(s.batch.Keys[i], row)
			} else {
				s.live.Add(s.batch.Keys[i], row)
			}
		}
	}
	had := s.rescored.Len()
	s.rescored.Resize(had + s.batch.Len())
	s.rescored.Resize(had + s.visited.fresh(s.rescored.IDs[had:], s.batch.IDs, part))
	s.scoreFrom(x, part, had)
	s.pool.Filter(&s.pool, taken, s.worst)
}

// scoreFrom gives keys to the rescored rows from had on, and tightens worst.
func (s *Searcher) scoreFrom(x *Index, part *store.Part, had int) {
	s.rescored.Resize(had + len(s.measureWild(x, part, s.rescored.IDs[had:])))
	s.grid.score(s.rescored.Keys[had:], x.grid.values, s.rescored.IDs[had:])

	if s.rescored.Len() >= s.nearest.k {
		kth := kernel.Kth(s.rescored.Keys, s.nearest.k)
		s.worst = min(s.worst, kth+s.grid.slack(kth))
	}
	s.rescored.AtMost(&s.rescored, s.worst+s.grid.slack(s.worst))
}

// measureWild offers the rows that the grid does not hold, and returns the others in their place.
func (s *Searcher) measureWild(x *Index, part *store.Part, rows []uint32) []uint32 {
	if len(x.grid.Wild) == 0 {
		return rows
	}
	kept := rows[:0]
	s.wild = s.wild[:0]
	for _, row := range rows {
		if x.grid.isWild(row) {
			s.wild = append(s.wild, row)
		} else {
			kept = append(kept, row)
		}
	}
	s.nearest.measure(&s.Query, part, s.wild)
	return kept
}
