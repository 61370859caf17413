package index

import (
	"cmp"
	"context"

	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/parallel"
	"github.com/flymem/flymem/internal/store"
)

// scanRows is how many rows a scan takes at a time.
const scanRows = 512

// scan offers every live row of a part.
func (s *Searcher) scan(ctx context.Context, part *store.Part) {
	for row := 0; row < part.Len && s.nearest.err == nil; {
		s.blocks, row = part.AppendLive(s.blocks[:0], row, scanRows)
		s.nearest.measure(&s.Query, part, s.blocks)
		s.nearest.fail(ctx.Err())
	}
}

// MinScanBatch is the number of queries from which ScanBatch beats scanning for each.
const MinScanBatch = 8

// Scans reports whether Search would scan most of the rows.
func Scans(parts []*store.Part, r Request) bool {
	balance := 0
	for _, part := range parts {
		balance += part.Live
		if x, _ := part.Derived.(*Index); x != nil && r.Accuracy < 1 && part.Live > 0 {
			if e, ok := x.plan(part, expectedDepth(part, r.firstK()), r.Accuracy); ok && e.Cells != everyCell {
				balance -= 100 * part.Live // cells lead to about one in a hundred
			}
		}
	}
	return balance > 0
}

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
	workers := parallel.Workers(threads)
	groups := workers * (1 + (len(queries)-1)/(1024*workers))
	return parallel.For(ctx, threads, len(queries), (len(queries)+groups-1)/groups, func(_, lo, hi int) error {
		b := newScanner(metric, queries[lo:hi])
		for i := range b.nearest {
			start(lo+i, &b.queries[i], &b.nearest[i])
		}
		for _, part := range parts {
			for row := 0; row < part.Len; {
				from := row
				b.rows, row = part.AppendLive(b.rows[:0], from, scanRows)
				if err := cmp.Or(ctx.Err(), b.scan(part)); err != nil {
					return err
				}
				advance((hi - lo) * (row - from))
			}
		}
		for i := range b.nearest {
			n := &b.nearest[i]
			if n.sort(); n.err != nil {
				return n.err
			}
			if err := found(lo+i, n.found); err != nil {
				return err
			}
		}
		return nil
	})
}

// A scanner scans rows for many queries at once. It multiplies them as int8, and measures the true
// distance of each pair that the rounding could have kept from the k nearest.
type scanner struct {
	space   space
	queries []Query
	gauges  []gauge
	nearest []nearest
	rounded kernel.Matrix

	rows     []uint32
	block    kernel.Matrix
	panel    kernel.Panel
	doubtful kernel.List
	vector   []float32
	scores   []float32
}

func newScanner(metric Metric, queries [][]float32) *scanner {
	var largest float32
	for _, v := range queries {
		largest = max(largest, kernel.MaxAbs(v))
	}
	n := len(queries)
	b := &scanner{space: newSpace(metric, queries, largest), queries: make([]Query, n), gauges: make([]gauge, n), nearest: make([]nearest, n)}
	width := b.space.width()
	b.rounded, b.block, b.vector = kernel.NewMatrix(n, width), kernel.NewMatrix(scanRows, width), make([]float32, width)
	for i, v := range queries {
		b.queries[i].Set(metric, v)
		if g, ok := b.space.place(b.vector, &b.queries[i]); ok {
			b.gauges[i] = g
			b.rounded.Set(i, b.vector)
		}
	}
	return b
}

// scan offers each query those of the listed rows that may be among its nearest.
func (b *scanner) scan(part *store.Part) error {
	if len(b.rows) == 0 {
		return nil
	}
	var length, moved float32 // the most, over the rows, of their length and of their rounding error
	for i, row := range b.rows {
		if err := part.Verify(int(row)); err != nil {
			return err
		}
		if b.space.centre(b.vector, part.Vector(int(row))); kernel.MaxAbs(b.vector) >= tooLarge {
			clear(b.vector)
			moved = infinity
		}
		b.block.Set(i, b.vector)
		length, moved = max(length, sqrt(b.block.Squares[i])), max(moved, b.block.Errors[i])
	}
	b.panel.Fill(&b.block, b.space.Metric != Dot)
	for i, scores := range b.panel.Scores(&b.scores, &b.rounded, 0, len(b.queries)) {
		n, block := &b.nearest[i], kernel.List{Keys: scores[:len(b.rows)], IDs: b.rows}
		b.doubtful.AtMost(&block, b.limit(i, length, moved))
		if b.doubtful.Len() > 0 {
			n.measure(&b.queries[i], part, b.doubtful.IDs)
		}
	}
	return nil
}

// limit returns the largest score that a row within a query's bound can have.
func (b *scanner) limit(query int, length, moved float32) float32 {
	const rounding = 2e-5 // covers float32 arithmetic, as a share of the squared lengths
	g, squares, queryMoved := b.gauges[query], b.rounded.Squares[query], b.rounded.Errors[query]
	if g.scale == 0 {
		return infinity
	}
	key := g.key(b.nearest[query].bound)
	if b.space.Metric == Dot {
		return key + moved + (queryMoved+rounding)*length
	}
	reach := sqrt(key) + queryMoved + moved
	if b.space.Metric == Cosine {
		reach += 1e-6 // scaling to unit length rounds too
	}
	return reach*reach - squares + rounding*(squares+length*length) + 1e-30
}
