package index

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/flymem/flymem/internal/parallel"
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
	probeRows   = 768   // rows that serve as queries
	strangers   = 144   // made-up queries
	frontProbes = 300   // those of the rows that size the front
	leeway      = 0.025 // how much less accurate those may be
)

// A sampling says how a rung is measured: from every few queries, and every few of their neighbours.
type sampling struct{ k, everyQuery, everyNeighbour int }

var rungs = []sampling{{1, 1, 1}, {10, 1, 1}, {100, 4, 2}, {1000, 16, 5}}

// A probe is a query with its true neighbours, nearest first.
type probe struct {
	vector []float32
	truth  []Neighbour

	needs     [][]need // for each rung that it has enough neighbours for
	gridError float32  // how far off the grid's key of its nearest row is, in slacks
}

func (b *builder) calibrate(ctx context.Context, sample []int, slots []uint32) error {
	b.front = 2 // which any route needs
	if len(sample) == 0 {
		return nil
	}
	usable := rungs[:2]
	for len(usable) < len(rungs) && 10*rungs[len(usable)].k <= b.part.Len { // beyond that, a scan is as good
		usable = rungs[:len(usable)+1]
	}
	rows := b.vectors(sample)
	probes, err := b.findTruth(ctx, slices.Concat(rows, makeStrangers(rows)), usable)
	if err != nil {
		return err
	}
	examiners := make([]examiner, parallel.Workers(b.threads))
	for w := range examiners {
		examiners[w] = examiner{Index: b.Index, slots: slots}
	}
	b.front = examiners[0].sizeFront(probes[:min(len(rows), frontProbes)])
	err = parallel.For(ctx, b.threads, 1+len(probes), 1, func(w, i, _ int) error {
		if i == 0 {
			b.ladder.CueDepths = b.cueDepths(sample, slots)
		} else {
			examiners[w].examine(&probes[i-1], usable)
		}
		return nil
	})
	if err != nil {
		return err
	}

	like, unlike := probes[:len(rows)], probes[len(rows):]
	var gridErrors []float32
	for _, p := range like {
		gridErrors = append(gridErrors, p.gridError)
	}
	b.grid.Excess = min(max(1.3*quantile(gridErrors, 0.005)-1, 0), tooLarge)
	b.ladder.Rungs = make([]rung, len(usable))
	err = parallel.For(ctx, b.threads, len(usable), 1, func(_, r, _ int) error {
		b.ladder.Rungs[r] = rung{usable[r].k, efforts(needsOf(like, r), needsOf(unlike, r))}
		return nil
	})
	b.ladder.Rungs[0].atLeast(b.ladder.Rungs[1])
	return err
}

// findTruth makes probes of some queries.
func (b *builder) findTruth(ctx context.Context, queries [][]float32, usable []sampling) ([]probe, error) {
	start := func(query int, q *Query, n *nearest) {
		for _, r := range usable {
			if query%r.everyQuery == 0 {
				n.reset(r.k+1, math.Inf(1))
			}
		}
		n.nameless, n.ignored = true, q.distances(queries[query], firstRow)[0]
	}
	probes := make([]probe, len(queries))
	found := func(query int, truth []Neighbour) error {
		probes[query] = probe{vector: queries[query], truth: slices.Clone(truth)}
		return nil
	}
	advance := progress.Start(ctx, "calibrating", len(queries)*b.part.Len)
	return probes, scanBatch(ctx, []*store.Part{b.part}, b.space.Metric, queries, b.threads, start, found, advance)
}

// needsOf returns the needs of some probes for one rung.
func needsOf(probes []probe, rung int) (needs []need) {
	for _, p := range probes {
		if rung < len(p.needs) {
			needs = append(needs, p.needs[rung]...)
		}
	}
	return needs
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
