package index

import (
	"math"
	"runtime"
	"slices"
	"testing"
	"weak"

	"github.com/flymem/flymem/internal/store"
)

// scanned returns a scan of rows for the best 10 of each query, just before the last are measured.
func scanned(t *testing.T, metric Metric, rows []float32, queries [][]float32) *batchScan {
	t.Helper()
	part := store.NewPart(rows, len(queries[0]))
	b := new(batchScan)
	b.reset([]*store.Part{part}, metric, queries, 1)
	s := &b.scanners[0]
	for i, query := range queries {
		s.query.Set(metric, query)
		b.seekers[i].nearest.reset(10, math.Inf(1))
		b.seekers[i].nearest.nameless = true
		s.place(i)
	}
	if err := s.scan(part, 0, part.Len, 0, len(queries)); err != nil {
		t.Fatal(err)
	}
	return b
}

func TestOddQueriesLeaveFewRowsInDoubt(t *testing.T) {
	const dim = 32
	long, wild := gaussians(2, 20*dim), gaussians(2, 20*dim)
	for i := range long {
		long[i] = 1000 * (long[i] + 1)
	}
	wild[len(wild)-1] = -9999
	for metric, queries := range map[Metric][]float32{Dot: long, L2: wild} {
		first := &scanned(t, metric, gaussians(1, 4000*dim), slices.Collect(slices.Chunk(queries, dim))).seekers[0]
		if pooled, measured := first.pool.Len(), len(first.nearest.found); pooled > 50 || measured > 0 {
			t.Errorf("%s: %d rows are in doubt, beside %d that were kept from measuring", metric, pooled, measured)
		}
	}
}

func TestAScanKeepsNeitherRowsNorQueries(t *testing.T) {
	const dim = 8
	for _, k := range []int{10, 1000} {
		part, queries := store.NewPart(gaussians(1, 2000*dim), dim), slices.Collect(slices.Chunk(gaussians(2, 20*dim), dim))
		rows, query := weak.Make(part), weak.Make(&queries[0][0])
		start := func(_ int, _ *Query, n *nearest) {
			n.reset(k, math.Inf(1))
			n.nameless = true
		}
		ignore := func(int, []Neighbour) error { return nil }
		if err := scanBatch(t.Context(), []*store.Part{part}, L2, queries, 1, start, ignore, func(int) {}); err != nil {
			t.Fatal(err)
		}
		runtime.GC() // one leaves the pool as it is
		if rows.Value() != nil || query.Value() != nil {
			t.Errorf("k = %d: rows kept: %t, queries kept: %t", k, rows.Value() != nil, query.Value() != nil)
		}
	}
}

func TestAQueryWithoutKeysTakesBoundedMemory(t *testing.T) {
	s := &scanned(t, Dot, gaussians(1, 4*20000), [][]float32{make([]float32, 4)}).seekers[0]
	if held := s.pool.Len() + len(s.greatest) + len(s.nearest.found); held > 3*scanRows {
		t.Errorf("it holds %d entries", held)
	}
}
