package index

import (
	"context"
	"slices"
	"sync"

	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/progress"
	"github.com/flymem/flymem/internal/store"
)

// Calibration takes some rows as queries, each left out of its own answer with its copies, and finds
// their true neighbours. For each filing of each neighbour it works out the least effort at which
// a search is sure to reach it. The effort for an accuracy is then a quantile of those needs, so no
// search has to be run. A search that misses a neighbour has a k-th distance no smaller than the
// true (k+1)-th, so needs are worked out against that.

// probeRows is the number of rows that serve as queries.
const probeRows = 1000

// The rungs. One with a larger k takes every few queries, and every few of their neighbours.
var rungs = []struct{ k, everyQuery, everyNeighbour int }{{10, 1, 1}, {100, 4, 2}, {1000, 16, 5}}

// need is the least effort that reaches each filing of a neighbour.
type need [filingsPerRow]effort

func (b *builder) calibrate(ctx context.Context, probes [][]float32, slots []uint32) error {
	// rungsOf returns how many rungs a query serves. Where k is a large part of the rows, a scan is as good.
	rungsOf := func(query int) (n int) {
		for n < len(rungs) && query%rungs[n].everyQuery == 0 && 10*rungs[n].k <= b.part.Len {
			n++
		}
		return n
	}
	start := func(query int, q *Query, n *nearest) {
		n.reset(rungs[rungsOf(query)-1].k + 1)
		n.nameless, n.ignored = true, q.distances(probes[query], firstRow)[0]
	}
	needs := make([][]need, rungsOf(0))
	var mu sync.Mutex
	var s Searcher
	found := func(query int, truth []Neighbour) error {
		mu.Lock()
		defer mu.Unlock()
		s.Query.Set(b.space.Metric, probes[query])
		gauge, ok := s.route.set(b.Index, &s.Query, &s.selector, &s.grid)
		for i, r := range rungs[:rungsOf(query)] {
			for j := 0; ok && j < r.k && r.k < len(truth); j += r.everyNeighbour {
				filed := slots[filingsPerRow*truth[j].Row:][:filingsPerRow]
				needs[i] = append(needs[i], s.need(filed, gauge.key(truth[r.k].Distance)))
			}
		}
		return nil
	}
	advance := progress.Start(ctx, "calibrating", len(probes)*b.part.Len)
	if err := scanBatch(ctx, []*store.Part{b.part}, b.space.Metric, probes, b.threads, start, found, advance); err != nil {
		return err
	}
	for i := range needs {
		b.ladder = append(b.ladder, rung{rungs[i].k, efforts(needs[i])})
	}
	return nil
}

// need returns what it takes to reach the given slots when the k-th key is worst.
func (s *Searcher) need(slots []uint32, worst float32) (n need) {
	r, x := &s.route, s.route.index
	for i, slot := range slots {
		block := slot / kernel.BlockRows
		after, _ := slices.BinarySearch(x.starts, block+1)
		cell := uint32(after - 1)
		n[i].Cells = r.effort(r.keys[cell], r.unit(worst))

		base := r.base(cell)
		s.pool.Resize(0)
		r.tables.Scan(&s.pool, x.blocks, []uint32{block, block}, []float32{base, base},
			[]float32{r.tables.Shift(0), r.tables.Shift(r.deviation(base, worst))}, infinity)
		estimate, allowed := s.pool.Keys[slot%kernel.BlockRows], s.pool.Keys[kernel.BlockRows+slot%kernel.BlockRows]
		if estimate > worst {
			n[i].Codes = (estimate - worst) / max(estimate-allowed, 0)
		}
	}
	return n
}

// efforts returns an effort for each level of misses that the needs are enough to measure.
func efforts(needs []need) []effort {
	const fewestMisses = 4
	var codes []float32
	for _, n := range needs {
		codes = append(codes, n[kernel.ArgMin([]float32{n[0].Cells, n[1].Cells})].Codes)
	}
	var found []effort
	cells := make([]float32, len(needs))
	for level := 0; ; level++ {
		misses := missAt(level) * float64(len(needs))
		if misses < fewestMisses {
			return found
		}
		// Codes may cause a share of the misses, and cells the rest.
		e := effort{Codes: quantile(codes, float64(tuneShare)*misses)}
		for i, n := range needs {
			cells[i] = infinity
			for _, filing := range n {
				if filing.Codes <= e.Codes {
					cells[i] = min(cells[i], filing.Cells)
				}
			}
		}
		if e.Cells = quantile(cells, misses); max(e.Cells, e.Codes) > tooLarge {
			return found
		}
		found = append(found, e)
	}
}

// quantile returns the smallest of values that no more than above exceed.
func quantile(values []float32, above float64) (largest float32) {
	limit := kernel.Kth(values, len(values)-int(above))
	for _, v := range values {
		if v <= limit {
			largest = max(largest, v)
		}
	}
	return largest
}
