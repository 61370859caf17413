package flymem

import (
	"cmp"
	"context"
	"math"

	"github.com/flymem/flymem/internal/allowance"
	"github.com/flymem/flymem/internal/index"
	"github.com/flymem/flymem/internal/input"
	"github.com/flymem/flymem/internal/parallel"
	"github.com/flymem/flymem/internal/store"
)

// The defaults of SearchOptions.
const (
	DefaultK        = 10
	DefaultAccuracy = 0.99
)

// SearchOptions say what a search returns.
type SearchOptions struct {
	// K is the most hits to return. Unless set it is DefaultK or, with Within, no limit.
	K int
	// Accuracy, up to 1, is the share of the true K nearest that searches should find on average.
	// Lower is faster.
	Accuracy float64
	// Exact finds the true K nearest, whatever Accuracy is.
	Exact bool
	// Within, if not nil, leaves out records at a greater distance. Write it as new(0.5).
	Within *float64
	// Where, if not empty, leaves out records whose metadata do not satisfy it: see [Memory.CheckWhere].
	Where string
	// Params gives the value of each $name in Where.
	Params map[string]any
	// NoMeta leaves the hits' metadata out, and unread, which is quicker.
	NoMeta bool
}

// A search is SearchOptions made ready for one view.
type search struct {
	index.Request
	*Memory
	parts   []*store.Part
	count   int // of the view's records
	within  float64
	maker   hitMaker
	ordered bool // like queries come together already
}

func (m *Memory) prepare(ctx context.Context, view *store.View, o SearchOptions) (s search, err error) {
	switch {
	case o.K < 0:
		return s, input.Errorf("k", "k is %d, and must be at least 1", o.K)
	case o.Accuracy < 0 || o.Accuracy > 1 || math.IsNaN(o.Accuracy):
		return s, input.Errorf("accuracy", "accuracy is %v, and must be above 0 and at most 1", o.Accuracy)
	case o.Within != nil && (math.IsNaN(*o.Within) || *o.Within < 0 && m.metric != Dot):
		return s, input.Errorf("within", "within is %v, which is not a distance under %s", *o.Within, m.metric)
	}
	s = search{Memory: m, count: view.Count(), maker: hitMaker{m.metric, allowance.Of(ctx), o.NoMeta}}
	if s.Accuracy = cmp.Or(o.Accuracy, DefaultAccuracy); o.Exact {
		s.Accuracy = 1
	}
	s.limit(o.K, o.Within)
	s.parts, err = m.filters.Apply(ctx, view, o.Where, o.Params)
	return s, err
}

// limit sets how many rows a search finds, and how far away, as SearchOptions do.
func (s *search) limit(k int, within *float64) {
	s.K, s.within = cmp.Or(k, DefaultK), math.Inf(1)
	if within != nil {
		s.K, s.within = cmp.Or(k, math.MaxInt), *within
	}
	s.K, s.Within = min(s.K, max(s.count, 1)), s.within
	if s.metric == L2 {
		s.Within = s.within * s.within * (1 + 1e-15) // inRange has the last word
	}
}

// Search returns the records nearest to query, nearest first. Ties go to the smaller id, where ids
// that are all digits come first and count as numbers. It runs on the caller's goroutine alone.
func (m *Memory) Search(ctx context.Context, query []float32, options SearchOptions) ([]Hit, error) {
	view, err := m.pin(ctx)
	if err != nil {
		return nil, err
	}
	defer view.Release()
	query = scalesOf(view).Apply(query)
	s, err := m.prepare(ctx, view, options)
	if err = cmp.Or(err, m.checkVector(query, view.Settings().Dim)); err != nil {
		return nil, err
	}
	return s.one(ctx, query)
}

// SearchBatch is Search for many queries, on all cores and on one state of the store.
// A bad query gives a *RowError.
func (m *Memory) SearchBatch(ctx context.Context, queries [][]float32, options SearchOptions) ([][]Hit, error) {
	view, err := m.pin(ctx)
	if err != nil {
		return nil, err
	}
	defer view.Release()
	queries = scaleAll(view, queries)
	s, err := m.prepare(ctx, view, options)
	if err = cmp.Or(err, checkAll(queries, view.Settings().Dim, m.checkVector)); err != nil {
		return nil, err
	}
	return s.many(ctx, queries)
}

// many returns the hits of some queries.
func (s *search) many(ctx context.Context, queries [][]float32) ([][]Hit, error) {
	hits := make([][]Hit, len(queries))
	err := s.findAll(ctx, queries, func(i int, found []index.Neighbour) (err error) {
		hits[i], err = s.maker.hits(found)
		return err
	})
	if err != nil {
		return nil, err
	}
	return hits, nil
}

// findAll calls use, from any goroutine, with the rows found for each query, which it must not keep.
func (s *search) findAll(ctx context.Context, queries [][]float32, use func(query int, found []index.Neighbour) error) error {
	if len(queries) >= index.MinScanBatch && index.Scans(s.parts, s.Request) {
		return index.ScanBatch(ctx, s.parts, index.Metric(s.metric), queries, s.Request, s.threads, func(i int, found []index.Neighbour) error {
			return use(i, s.inRange(found))
		})
	}
	var order []uint32
	if !s.ordered {
		var err error
		if order, err = index.BatchOrder(ctx, s.parts, queries, s.threads); err != nil {
			return err
		}
	}
	return s.each(ctx, len(queries), func(i int) error {
		if order != nil {
			i = int(order[i])
		}
		return s.find(ctx, queries[i], func(found []index.Neighbour) error { return use(i, found) })
	})
}

// each calls work for every i below n, on the Memory's threads.
func (m *Memory) each(ctx context.Context, n int, work func(i int) error) error {
	step := min(1+n/(8*parallel.Workers(m.threads)), 64)
	return parallel.For(ctx, m.threads, n, step, func(_, lo, hi int) (err error) {
		for i := lo; i < hi && err == nil; i++ {
			err = work(i)
		}
		return err
	})
}

// one returns the hits of a query.
func (s *search) one(ctx context.Context, query []float32) (hits []Hit, err error) {
	err = s.find(ctx, query, func(found []index.Neighbour) (err error) {
		hits, err = s.maker.hits(found)
		return err
	})
	return hits, err
}

// find is findAll for one query, on the caller's goroutine.
func (s *search) find(ctx context.Context, query []float32, use func([]index.Neighbour) error) error {
	searcher := s.searchers.Get().(*index.Searcher)
	defer s.searchers.Put(searcher)
	searcher.Query.Set(index.Metric(s.metric), query)
	found, err := searcher.Search(ctx, s.parts, s.Request)
	if err != nil {
		return err
	}
	return use(s.inRange(found))
}

// inRange drops the rows that only the rounding of the radius let in.
func (s *search) inRange(found []index.Neighbour) []index.Neighbour {
	for len(found) > 0 && s.metric.distance(found[len(found)-1]) > s.within {
		found = found[:len(found)-1]
	}
	return found
}
