package index

import (
	"context"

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
