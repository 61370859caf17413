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

var rungs = []sampling{{10, 1, 1}, {100, 4, 2}, {1000, 16, 5}}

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

func (b *builder) calibrate(ctx context.Context, rows [][]float32, slots []uint32) error {
	queries := slices.Concat(rows, makeStrangers(rows))
	c, probes := calibrator{builder: b, slots: slots}, make([]probe, len(queries))
	usable := rungs[:1]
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
	for _, r := range usable {
		b.ladder = append(b.ladder, rung{r.k, efforts(c.needs(like, r), c.needs(unlike, r))})
	}
	return nil
}

// makeStrangers returns queries that lie between two rows, or take each column from another.
func makeStrangers(rows [][]float32) [][]float32 {
	random, made := rand.New(rand.NewPCG(2, 2)), make([][]float32, strangers)
	for i := range made {
		a, b := rows[i%len(rows)], rows[random.IntN(len(rows))]
		made[i] = make([]float32, len(a))
		for j := range a {
			if made[i][j] = a[j]/2 + b[j]/2; i < strangers/2 {
				made[i][j] = rows[random.IntN(len(rows))][j]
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

// neighbours routes each probe that has enough of them, and yields the slots of each neighbour
// together with the probe's (k+1)-th key.
func (c *calibrator) neighbours(probes []probe, r sampling) iter.Seq2[[]uint32, float32] {
	return func(yield func([]uint32, float32) bool) {
		for _, p := range probes {
			if len(p.truth) <= r.k {
				continue
			}
			c.s.Query.Set(c.space.Metric, p.vector)
			gauge, ok := c.s.route.set(c.Index, &c.s.Query, effort{Cells: 0.2}, &c.s.selector, &c.s.grid)
			for i := 0; ok && i < r.k; i += r.everyNeighbour {
				if !yield(c.slots[filingsPerRow*p.truth[i].Row:][:filingsPerRow], gauge.key(p.truth[r.k].Distance)) {
					return
				}
			}
		}
	}
}

func (c *calibrator) cellOf(slot uint32) uint32 {
	after, _ := slices.BinarySearch(c.starts, slot/kernel.BlockRows+1)
	return uint32(after - 1)
}

// sizeFront makes the front a small part of the cells that searches need. A larger one would save
// work, but by giving up early on hard queries, as all are that are unlike the stored rows.
func (c *calibrator) sizeFront(probes []probe) {
	c.front = 2
	var ranks []float32
	for slots := range c.neighbours(probes, sampling{k: 10, everyNeighbour: 3}) {
		keys := c.s.route.keys
		c.s.waiting.AtMost(&kernel.List{Keys: keys, IDs: c.s.selector.Places(len(keys))}, min(keys[c.cellOf(slots[0])], keys[c.cellOf(slots[1])]))
		ranks = append(ranks, float32(c.s.waiting.Len()))
	}
	c.front = min(max(int(0.8*sqrt(quantile(ranks, 0.04))+0.5), 2), 16)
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
