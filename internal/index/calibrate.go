package index

import (
	"context"
	"iter"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/progress"
	"github.com/flymem/flymem/internal/store"
)

// Calibration takes some rows as queries, each left out of its own answer with its copies, and finds
// their true neighbours. For each filing of each neighbour it works out the least effort at which
// a search is sure to reach it. The effort for an accuracy is then a quantile of those needs, so no
// search has to be run. A search that misses a neighbour has a k-th distance no smaller than the
// true (k+1)-th, so needs are worked out against that.
//
// Real queries can be unlike the rows, and rows with near-copies make easy queries. So some made-up
// queries have to do nearly as well.
const (
	probeRows = 1000  // rows that serve as queries
	strangers = 192   // made-up queries
	leeway    = 0.025 // how much less accurate those may be
)

// A sampling says how a rung is measured: from every few queries, and every few of their neighbours.
type sampling struct{ k, everyQuery, everyNeighbour int }

var rungs = []sampling{{1, 1, 1}, {10, 1, 1}, {100, 4, 2}, {1000, 16, 5}}

// A probe is a query with its true neighbours, nearest first.
type probe struct {
	vector []float32
	truth  []Neighbour
}

type calibrator struct {
	*builder
	s     Searcher
	slots []uint32 // of each filing
}

func (b *builder) calibrate(ctx context.Context, sample []int, slots []uint32) error {
	if len(sample) == 0 {
		return nil
	}
	rows := b.vectors(sample)
	queries := slices.Concat(rows, makeStrangers(rows))
	b.ladder.CueDepths = b.cueDepths(sample, slots)
	c, probes := calibrator{builder: b, slots: slots}, make([]probe, len(queries))
	usable := rungs[:2]
	for len(usable) < len(rungs) && 10*rungs[len(usable)].k <= b.part.Len { // beyond that, a scan is as good
		usable = rungs[:len(usable)+1]
	}
	start := func(query int, q *Query, n *nearest) {
		for _, r := range usable {
			if query%r.everyQuery == 0 {
				n.reset(r.k+1, math.Inf(1))
			}
		}
		n.nameless, n.ignored = true, q.distances(queries[query], firstRow)[0]
	}
	found := func(query int, truth []Neighbour) error {
		probes[query] = probe{queries[query], truth}
		return nil
	}
	advance := progress.Start(ctx, "calibrating", len(queries)*b.part.Len)
	if err := scanBatch(ctx, []*store.Part{b.part}, b.space.Metric, queries, b.threads, start, found, advance); err != nil {
		return err
	}
	like, unlike := probes[:len(rows)], probes[len(rows):]
	c.sizeFront(like)
	c.checkGrid(like)
	for _, r := range usable {
		b.ladder.Rungs = append(b.ladder.Rungs, rung{r.k, efforts(c.needs(like, r), c.needs(unlike, r))})
	}
	b.ladder.Rungs[0].atLeast(b.ladder.Rungs[1])
	return nil
}

// makeStrangers returns queries that take each column from another row, or are the mean of two or
// of many.
func makeStrangers(rows [][]float32) [][]float32 {
	random, made := rand.New(rand.NewPCG(2, 2)), make([][]float32, strangers)
	for i := range made {
		made[i] = make([]float32, len(rows[0]))
		parents := []int{0, 2, 16}[i%3]
		for j := 0; parents == 0 && j < len(made[i]); j++ {
			made[i][j] = rows[random.IntN(len(rows))][j]
		}
		for range parents {
			for j, v := range rows[random.IntN(len(rows))] {
				made[i][j] += v / float32(parents)
			}
		}
	}
	return made
}

func (c *calibrator) needs(probes []probe, r sampling) (needs []need) {
	for slots, worst := range c.neighbours(probes, r) {
		needs = append(needs, c.need(slots, worst))
	}
	return needs
}

func (c *calibrator) route(p probe) (gauge, bool) {
	c.s.Query.Set(c.space.Metric, p.vector)
	return c.s.route.set(c.Index, &c.s.Query, effort{}, &c.s.selector, &c.s.grid)
}

// checkGrid sets the grid's Excess from the keys of each probe's nearest row.
func (c *calibrator) checkGrid(probes []probe) {
	var errors []float32 // in slacks
	for _, p := range probes {
		if gauge, ok := c.route(p); ok && len(p.truth) > 0 && !c.grid.isWild(uint32(p.truth[0].Row)) {
			key := []float32{0}
			c.s.grid.score(key, c.grid.values, []uint32{uint32(p.truth[0].Row)})
			off := key[0] - gauge.key(p.truth[0].Distance)
			errors = append(errors, max(off, -off)/max(c.s.grid.slack(key[0]), 1e-30))
		}
	}
	c.grid.Excess = min(max(1.3*quantile(errors, 0.005)-1, 0), tooLarge)
}

// neighbours routes each probe that has enough of them, and yields the slots of each neighbour
// together with the probe's (k+1)-th key.
func (c *calibrator) neighbours(probes []probe, r sampling) iter.Seq2[[]uint32, float32] {
	return func(yield func([]uint32, float32) bool) {
		for _, p := range probes {
			if len(p.truth) <= r.k {
				continue
			}
			gauge, ok := c.route(p)
			for i := 0; ok && i < r.k; i += r.everyNeighbour {
				if !yield(c.slots[filingsPerRow*p.truth[i].Row:][:filingsPerRow], gauge.key(p.truth[r.k].Distance)) {
					return
				}
			}
		}
	}
}

func (x *Index) cellOf(slot uint32) uint32 {
	after, _ := slices.BinarySearch(x.starts, slot/kernel.BlockRows+1)
	return uint32(after - 1)
}

// sizeFront makes the front a small part of the cells that searches need. A larger one would save
// work, but by giving up early on hard queries, as all are that are unlike the stored rows.
func (c *calibrator) sizeFront(probes []probe) {
	c.front = 2
	var ranks []float32
	for slots := range c.neighbours(probes, sampling{k: 10, everyNeighbour: 3}) {
		ranks = append(ranks, c.s.rank(c.Index, c.s.route.keys, slots))
	}
	c.front = min(max(int(0.8*sqrt(quantile(ranks, 0.04))+0.5), 2), 16)
}

// rank returns how many cells have a key as good as the better of those that hold some slots.
func (s *Searcher) rank(x *Index, keys []float32, slots []uint32) float32 {
	s.probes.AtMost(&kernel.List{Keys: keys, IDs: s.selector.Places(len(keys))}, min(keys[x.cellOf(slots[0])], keys[x.cellOf(slots[1])]))
	return float32(s.probes.Len())
}

// need returns what it takes to reach the given slots when the k-th key is worst.
func (c *calibrator) need(slots []uint32, worst float32) (n need) {
	r := &c.s.route
	for i, slot := range slots {
		block, cell := slot/kernel.BlockRows, c.cellOf(slot)
		n[i].Cells = r.need(cell, worst)

		base := r.base(cell)
		c.s.pool.Resize(0)
		r.tables.Scan(&c.s.pool, c.blocks, []uint32{block, block}, []float32{base, base},
			[]float32{r.shift(0, base, worst), r.shift(1, base, worst)}, infinity)
		estimate, allowed := c.s.pool.Keys[slot%kernel.BlockRows], c.s.pool.Keys[kernel.BlockRows+slot%kernel.BlockRows]
		if estimate > worst {
			n[i].Codes = (estimate - worst) / max(estimate-allowed, 0)
		}
	}
	return n
}
