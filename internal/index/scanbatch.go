package index

import (
	"context"
	"slices"
	"sync"

	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/parallel"
	"github.com/flymem/flymem/internal/raw"
	"github.com/flymem/flymem/internal/store"
)

// scanQueries is how many queries share a pass over the rows. As int8 they stay in the cache.
const scanQueries = 2048

// ScanBatch calls found, from any goroutine, with the exact answer to each query, which it
// must not keep.
func ScanBatch(ctx context.Context, parts []*store.Part, metric Metric, queries [][]float32, r Request, threads int, found func(query int, rows []Neighbour) error) error {
	return scanBatch(ctx, parts, metric, queries, threads,
		func(_ int, _ *Query, n *nearest) { n.reset(r.K, r.Within) }, found, func(int) {})
}

// scanBatch is ScanBatch with start to set up each query's collector, and advance to count the rows
// that each query has passed.
func scanBatch(ctx context.Context, parts []*store.Part, metric Metric, queries [][]float32, threads int,
	start func(query int, q *Query, n *nearest), found func(query int, rows []Neighbour) error, advance func(int),
) error {
	b := batchScans.Get().(*batchScan)
	defer batchScans.Put(b)
	for first := 0; first < len(queries); first += scanQueries {
		b.reset(parts, metric, queries[first:min(first+scanQueries, len(queries))], threads)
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
		b.forget()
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

var batchScans = sync.Pool{New: func() any { return new(batchScan) }}

// pooledRows is the most rows that a seeker keeps room for between scans.
const pooledRows = 512

// forget lets go of the queries and of the parts that their rows lay in, as a busy process never empties the pool.
func (b *batchScan) forget() {
	b.queries = nil
	for i := range b.seekers {
		if n := &b.seekers[i].nearest; cap(n.found) > pooledRows {
			b.seekers[i] = seeker{}
		} else {
			clear(n.found[:cap(n.found)])
			clear(n.sorter.dealt[:cap(n.sorter.dealt)])
		}
	}
}

// reset readies b for other queries, in the memory that it has.
func (b *batchScan) reset(parts []*store.Part, metric Metric, queries [][]float32, threads int) {
	workers := parallel.Workers(threads)
	b.space, b.queries = scanSpace(parts, metric, queries), queries
	b.seekers, b.scanners = slices.Grow(b.seekers[:0], len(queries))[:len(queries)], slices.Grow(b.scanners[:0], workers)[:workers]
	b.rounded.Resize(len(queries), b.space.width())
	for w := range b.scanners {
		b.scanners[w].batchScan, b.scanners[w].vector = b, raw.Resize(b.scanners[w].vector, b.space.width())
	}
}

// spaceSample is about how many vectors choose the space of a scan.
const spaceSample = 64

// scanSpace returns the space in which the rows that matter lose least by rounding. Those lie round
// the queries, except under Dot, where queries need not be anything like rows. A few wild vectors
// have no say. Any space gives the same answers, but a poor one leaves every pair in doubt.
func scanSpace(parts []*store.Part, metric Metric, queries [][]float32) space {
	var sample [][]float32
	if metric == Dot {
		sample = spreadRows(slices.MaxFunc(parts, byLiveRows), spaceSample)
	}
	if len(sample) == 0 {
		for i := 0; i < len(queries); i += 1 + len(queries)/spaceSample {
			sample = append(sample, queries[i])
		}
	}
	sizes := make([]float32, len(sample))
	for i, v := range sample {
		sizes[i] = kernel.MaxAbs(v)
	}
	largest := min(16*float64(kernel.Kth(sizes, 1+3*len(sizes)/4)), float64(slices.Max(sizes)))
	sample = slices.DeleteFunc(sample, func(v []float32) bool { return float64(kernel.MaxAbs(v)) > largest })
	return newSpace(metric, sample, float32(largest))
}

func byLiveRows(a, b *store.Part) int { return a.Live - b.Live }

// spreadRows returns about n sound, live vectors from all over a part.
func spreadRows(part *store.Part, n int) (vectors [][]float32) {
	for from := 0; from < part.Len; from += 1 + part.Len/n {
		if rows, _ := part.AppendLive(nil, from, 1); len(rows) > 0 && part.Verify(int(rows[0])) == nil {
			vectors = append(vectors, part.Vector(int(rows[0])))
		}
	}
	return vectors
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
	// Workers take as many spans of rows each, so that no row is rounded twice. They all take the same
	// few rows, for a share of the queries.
	workers, spans, shares := len(b.scanners), (part.Live+scanRows-1)/scanRows, 1
	if part.Live >= workers*scanRows/4 {
		spans = (spans + workers - 1) / workers * workers
	} else {
		shares += min(4*(workers-1)/spans, len(b.queries)/64)
	}
	err := parallel.For(ctx, workers, spans*shares, 1, func(w, task, _ int) error {
		span, share := task/shares, task%shares
		from, to := span*part.Len/spans, (span+1)*part.Len/spans
		lo, hi := share*len(b.queries)/shares, (share+1)*len(b.queries)/shares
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
