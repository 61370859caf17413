package index

import (
	"context"

	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/parallel"
	"github.com/flymem/flymem/internal/raw"
	"github.com/flymem/flymem/internal/store"
)

// scanQueries is how many queries share a pass over the rows. As int8 they stay in the cache.
const scanQueries = 2048

// ScanBatch calls found, from any goroutine, with the exact answer to each query.
func ScanBatch(ctx context.Context, parts []*store.Part, metric Metric, queries [][]float32, r Request, threads int, found func(query int, rows []Neighbour) error) error {
	return scanBatch(ctx, parts, metric, queries, threads,
		func(_ int, _ *Query, n *nearest) { n.reset(r.K, r.Within) }, found, func(int) {})
}

// scanBatch is ScanBatch with start to set up each query's collector, and advance to count the rows
// that each query has passed.
func scanBatch(ctx context.Context, parts []*store.Part, metric Metric, queries [][]float32, threads int,
	start func(query int, q *Query, n *nearest), found func(query int, rows []Neighbour) error, advance func(int),
) error {
	scanners := make([]scanner, parallel.Workers(threads))
	for first := 0; first < len(queries); first += scanQueries {
		b := newBatchScan(metric, queries[first:min(first+scanQueries, len(queries))], scanners)
		err := b.each(ctx, func(s *scanner, i int) error {
			s.query.Set(metric, b.queries[i])
			start(first+i, &s.query, &b.seekers[i].nearest)
			s.place(i)
			return nil
		})
		for _, part := range parts {
			if err == nil && part.Live > 0 {
				err = b.scan(ctx, part, advance)
			}
		}
		if err == nil {
			err = b.each(ctx, func(_ *scanner, i int) error { return found(first+i, b.seekers[i].nearest.found) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// A batchScan scans rows for many queries at once. It multiplies them as int8, which with the known
// rounding errors brackets each distance, and measures only the pairs that the brackets leave in doubt.
type batchScan struct {
	space    space
	queries  [][]float32
	rounded  kernel.Matrix
	seekers  []seeker // one for each query
	scanners []scanner
}

func newBatchScan(metric Metric, queries [][]float32, scanners []scanner) *batchScan {
	var largest float32
	for _, v := range queries {
		largest = max(largest, kernel.MaxAbs(v))
	}
	b := &batchScan{space: newSpace(metric, queries, largest), queries: queries, seekers: make([]seeker, len(queries)), scanners: scanners}
	b.rounded = kernel.NewMatrix(len(queries), b.space.width())
	for w := range scanners {
		scanners[w].batchScan, scanners[w].vector = b, raw.Resize(scanners[w].vector, b.space.width())
	}
	return b
}

// each does some work for every query.
func (b *batchScan) each(ctx context.Context, work func(s *scanner, query int) error) error {
	return parallel.For(ctx, len(b.scanners), len(b.queries), 4, func(w, lo, hi int) (err error) {
		for i := lo; i < hi && err == nil; i++ {
			err = work(&b.scanners[w], i)
		}
		return err
	})
}

// scan brings every query's nearest rows up to date with a part.
func (b *batchScan) scan(ctx context.Context, part *store.Part, advance func(int)) error {
	// Workers take a span of rows each, so that no row is rounded twice, unless the spans are too few.
	span := scanRows * (part.Len / part.Live)
	spans := (part.Len + span - 1) / span
	shares := 1 + min(4*(len(b.scanners)-1)/spans, len(b.queries)/64)
	err := parallel.For(ctx, len(b.scanners), spans*shares, 1, func(w, task, _ int) error {
		from, share := task/shares*span, task%shares
		to, lo, hi := min(from+span, part.Len), share*len(b.queries)/shares, (share+1)*len(b.queries)/shares
		defer advance((hi - lo) * (to - from))
		return b.scanners[w].scan(part, from, to, lo, hi)
	})
	if err != nil {
		return err
	}
	return b.each(ctx, func(s *scanner, i int) error {
		s.measure(part, i)
		b.seekers[i].nearest.sort()
		b.seekers[i].tighten(infinity)
		return b.seekers[i].nearest.err
	})
}
