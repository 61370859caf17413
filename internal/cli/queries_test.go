package cli

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/vecfile"
)

func TestQueriesWithManyHitsComeFewAtATime(t *testing.T) {
	path := filepath.Join(t.TempDir(), "q.jsonl")
	succeed(t, os.WriteFile(path, []byte(strings.Repeat("[1,2]\n", 200)), 0o600))
	for hits, want := range map[int]int{3: radiusQueries, 2 * chunkHits: 1} {
		each, next, largest := make([]flymem.Hit, hits), 0, 0
		err := new(app).readQueries(t.Context(), path, "", 0, func(c *chunk) ([][]flymem.Hit, error) {
			if c.first != next {
				t.Errorf("row %d came after %d", c.first, next-1)
			}
			if next, largest = next+len(c.records), max(largest, len(c.records)); next > 150 {
				return nil, &flymem.RowError{Row: 150 - c.first, Err: errors.New("bad")}
			}
			return [][]flymem.Hit{each}, nil
		})
		if at, ok := errors.AsType[*vecfile.Error](err); !ok || at.Row != 150 || largest != want {
			t.Errorf("%d hits each: %d queries at once, and %v", hits, largest, err)
		}
	}
}
