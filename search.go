package flymem

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/flymem/flymem/internal/index"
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
	// K is the number of hits. A store with fewer records returns them all.
	K int
	// Accuracy, up to 1, is the share of the true K nearest that searches should find on average.
	// Lower is faster.
	Accuracy float64
	// Exact finds the true K nearest, whatever Accuracy is.
	Exact bool
}

// Hit is a record that a search found.
type Hit struct {
	ID string
	// Distance is worked out in float64 from the stored vector, whether or not the search is exact.
	Distance float64
	Meta     map[string]any
}

// resolve returns the k and accuracy of a search among count records.
func (o SearchOptions) resolve(count int) (k int, accuracy float64, err error) {
	switch {
	case o.K < 0:
		err = fmt.Errorf("k is %d, and must be at least 1", o.K)
	case o.Accuracy < 0 || o.Accuracy > 1 || math.IsNaN(o.Accuracy):
		err = fmt.Errorf("accuracy is %v, and must be above 0 and at most 1", o.Accuracy)
	case o.Exact:
		o.Accuracy = 1
	}
	return min(cmp.Or(o.K, DefaultK), max(count, 1)), cmp.Or(o.Accuracy, DefaultAccuracy), err
}

// Search returns the records nearest to query, nearest first. Ties go to the smaller id, where ids
// that are all digits come first and count as numbers. It runs on the caller's goroutine alone.
func (m *Memory) Search(ctx context.Context, query []float32, options SearchOptions) ([]Hit, error) {
	view, err := m.pin(ctx)
	if err != nil {
		return nil, err
	}
	defer view.Release()
	k, accuracy, err := options.resolve(view.Count())
	if err = cmp.Or(err, m.checkVector(query, view.Settings().Dim)); err != nil {
		return nil, err
	}
	return m.search(ctx, view, query, k, accuracy)
}

// SearchBatch is Search for many queries, on all cores and on one state of the store.
// A bad query gives a *RowError.
func (m *Memory) SearchBatch(ctx context.Context, queries [][]float32, options SearchOptions) ([][]Hit, error) {
	view, err := m.pin(ctx)
	if err != nil {
		return nil, err
	}
	defer view.Release()
	k, accuracy, err := options.resolve(view.Count())
	if err = cmp.Or(err, checkAll(queries, view.Settings().Dim, m.checkVector)); err != nil {
		return nil, err
	}
	hits := make([][]Hit, len(queries))
	if len(queries) >= index.MinScanBatch && index.Scans(view.Parts, k, accuracy) {
		err = index.ScanBatch(ctx, view.Parts, index.Metric(m.metric), queries, k, m.threads, func(i int, found []index.Neighbour) (err error) {
			hits[i], err = toHits(found, m.metric)
			return err
		})
	} else {
		err = m.each(ctx, len(queries), func(i int) (err error) {
			hits[i], err = m.search(ctx, view, queries[i], k, accuracy)
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	return hits, nil
}

// each calls work for every i below n, on the Memory's threads.
func (m *Memory) each(ctx context.Context, n int, work func(i int) error) error {
	step := min(1+n/(8*parallel.Workers(m.threads)), 16)
	return parallel.For(ctx, m.threads, n, step, func(_, lo, hi int) (err error) {
		for i := lo; i < hi && err == nil; i++ {
			err = work(i)
		}
		return err
	})
}

func (m *Memory) search(ctx context.Context, view *store.View, query []float32, k int, accuracy float64) ([]Hit, error) {
	s := m.searchers.Get().(*index.Searcher)
	defer m.searchers.Put(s)
	s.Query.Set(index.Metric(m.metric), query)
	found, err := s.Search(ctx, view.Parts, k, accuracy)
	if err != nil {
		return nil, err
	}
	return toHits(found, m.metric)
}

// toHits copies what users see of some rows out of the store. The ids share one allocation.
func toHits(found []index.Neighbour, metric Metric) ([]Hit, error) {
	size := 0
	for _, n := range found {
		size += n.Part.IDSize(n.Row)
	}
	var ids strings.Builder
	ids.Grow(size)
	hits := make([]Hit, len(found))
	for i, n := range found {
		id, meta, err := n.Part.Describe(n.Row)
		if err != nil {
			return nil, err
		}
		ids.Write(id)
		hits[i] = Hit{ids.String()[ids.Len()-len(id):], metric.distance(n), meta}
	}
	return hits, nil
}

// Accuracy returns the share of the hits of exact searches that other searches, for the same
// queries and k, found. A hit counts if it is no farther than the last exact one, so ties are fair.
func Accuracy(found, exact [][]Hit) float64 {
	right, total := 0, 0
	for i, truth := range exact {
		total += len(truth)
		if i >= len(found) {
			continue
		}
		for _, hit := range found[i][:min(len(found[i]), len(truth))] {
			if hit.Distance <= truth[len(truth)-1].Distance {
				right++
			}
		}
	}
	if total == 0 {
		return 1
	}
	return float64(right) / float64(total)
}
