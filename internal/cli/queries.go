package cli

import (
	"context"
	"errors"

	"github.com/flymem/flymem"
)

const (
	// chunkHits bounds the hits that are held at once.
	chunkHits = 1 << 18
	// radiusQueries is the most queries that are taken at once when --within leaves k unlimited.
	radiusQueries = 32
)

// readQueries passes the queries in a file to search, which returns their hits, few enough at a time
// for those to fit in memory. With no k, a query may hit every record, so it starts with one query
// and goes by the most hits that any has had.
func (a *app) readQueries(ctx context.Context, path, stage string, k int, search func(*chunk) ([][]flymem.Hit, error)) error {
	if k > 0 {
		return a.readChunks(ctx, path, stage, min(chunkHits/k+1, chunkRows), func(c *chunk) error {
			_, err := search(c)
			return err
		})
	}
	size, most := 1, 1
	return a.readChunks(ctx, path, stage, chunkRows, func(c *chunk) error {
		for from := 0; from < len(c.records); {
			piece, to := *c, min(from+size, len(c.records))
			piece.first, piece.records, piece.lines = c.first+from, c.records[from:to], c.lines[from:to]
			hits, err := search(&piece)
			if bad, ok := errors.AsType[*flymem.RowError](err); ok {
				bad.Row += from
			}
			if err != nil {
				return err
			}
			for _, each := range hits {
				most = max(most, len(each))
			}
			from, size = to, min(2*size, chunkHits/most+1, radiusQueries)
		}
		return nil
	})
}
