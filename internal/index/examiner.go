package index

import (
	"slices"

	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/kmeans"
)

// An examiner works out, on one goroutine, what it takes to reach the neighbours of probes.
type examiner struct {
	*Index
	s     Searcher
	slots []uint32 // of each filing
}

// route readies the searcher for a probe, with every cell scored.
func (e *examiner) route(p *probe) (gauge, bool) {
	e.s.Query.Set(e.space.Metric, p.vector)
	return e.s.route.set(e.Index, &e.s.Query, effort{Groups: kmeans.Everywhere}, &e.s.selector, &e.s.grid)
}

func (e *examiner) slotsOf(n Neighbour) []uint32 {
	return e.slots[filingsPerRow*n.Row:][:filingsPerRow]
}

// examine sets a probe's needs and its grid error.
func (e *examiner) examine(p *probe, usable []sampling) {
	gauge, ok := e.route(p)
	if !ok || len(p.truth) == 0 {
		return
	}
	if nearest := p.truth[0]; !e.grid.isWild(uint32(nearest.Row)) {
		key := []float32{0}
		e.s.grid.score(key, e.grid.values, []uint32{uint32(nearest.Row)})
		off := key[0] - gauge.key(nearest.Distance)
		p.gridError = max(off, -off) / max(e.s.grid.slack(key[0]), 1e-30)
	}
	for _, r := range usable {
		if len(p.truth) <= r.k {
			break
		}
		var needs []need
		for i := 0; i < r.k; i += r.everyNeighbour {
			needs = append(needs, e.need(e.slotsOf(p.truth[i]), gauge.key(p.truth[r.k].Distance)))
		}
		p.needs = append(p.needs, needs)
	}
}

// need returns what it takes to reach the given slots when the k-th key is worst.
func (e *examiner) need(slots []uint32, worst float32) (n need) {
	r := &e.s.route
	for i, slot := range slots {
		block, cell := slot/kernel.BlockRows, e.cellOf(slot)
		if n[i].Cells = r.need(cell, worst); e.router.Reach > 0 {
			n[i].Groups = r.shortlist.Reach(cell)
		}

		base := r.base(cell)
		e.s.pool.Resize(0)
		r.tables.Scan(&e.s.pool, e.blocks, []uint32{block, block}, []float32{base, base},
			[]float32{r.shift(0, base, worst), r.shift(1, base, worst)}, infinity)
		estimate, allowed := e.s.pool.Keys[slot%kernel.BlockRows], e.s.pool.Keys[kernel.BlockRows+slot%kernel.BlockRows]
		if estimate > worst {
			n[i].Codes = (estimate - worst) / max(estimate-allowed, 0)
		}
	}
	return n
}

// sizeFront returns a small part of the cells that searches need. A larger front would save
// work, but by giving up early on hard queries, as all are that are unlike the stored rows.
func (e *examiner) sizeFront(probes []probe) int {
	const k = 10
	var ranks []float32
	for i := range probes {
		if _, ok := e.route(&probes[i]); ok && len(probes[i].truth) > k {
			for j := 0; j < k; j += 3 {
				ranks = append(ranks, e.s.rank(e.Index, e.s.route.scores, e.slotsOf(probes[i].truth[j])))
			}
		}
	}
	return min(max(int(0.8*sqrt(quantile(ranks, 0.04))+0.5), 2), 16)
}

// rank returns how many cells have a key as good as the better of those that hold some slots.
func (s *Searcher) rank(x *Index, keys []float32, slots []uint32) float32 {
	s.probes.AtMost(&kernel.List{Keys: keys, IDs: s.selector.Places(len(keys))}, min(keys[x.cellOf(slots[0])], keys[x.cellOf(slots[1])]))
	return float32(s.probes.Len())
}

func (x *Index) cellOf(slot uint32) uint32 {
	after, _ := slices.BinarySearch(x.starts, slot/kernel.BlockRows+1)
	return uint32(after - 1)
}
