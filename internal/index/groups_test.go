package index

import (
	"bytes"
	"math"
	"slices"
	"testing"

	"github.com/flymem/flymem/internal/store"
)

func rowsOf(t *testing.T, s *Searcher, part *store.Part, query []float32, k int, accuracy float64) (rows []int) {
	t.Helper()
	s.Query.Set(L2, query)
	found, err := s.Search(t.Context(), []*store.Part{part}, Request{k, accuracy, math.Inf(1)})
	if err != nil {
		t.Fatal(err)
	}
	for _, n := range found {
		rows = append(rows, n.Row)
	}
	return rows
}

func TestTwoLevels(t *testing.T) {
	const dim, n, queryCount = 5, 100_000, 200
	vectors, queries := gaussians(1, n*dim), slices.Collect(slices.Chunk(gaussians(2, queryCount*dim), dim))
	x, part := indexed(t, vectors, dim, L2)
	var s Searcher

	t.Run("few cells are scored, and the accuracy holds", func(t *testing.T) {
		right, scored := 0, 0
		for _, q := range queries {
			found := rowsOf(t, &s, part, q, 10, 0.95)
			scored += s.route.cells.Len()
			for _, row := range rowsOf(t, &s, part, q, 10, 1) {
				if slices.Contains(found, row) {
					right++
				}
			}
		}
		if right < 0.94*10*queryCount || scored > queryCount*x.cells()/3 {
			t.Errorf("%d of %d neighbours, from %d of %d cells a query", right, 10*queryCount, scored/queryCount, x.cells())
		}
	})

	t.Run("a row finds itself at any accuracy", func(t *testing.T) {
		for row := 0; row < n; row += 7 {
			if found := rowsOf(t, &s, part, part.Vector(row), 1, 0.5); found[0] != row {
				t.Fatalf("row %d finds %d", row, found[0])
			}
		}
	})

	t.Run("a saved index answers alike", func(t *testing.T) {
		var file bytes.Buffer
		if err := (Deriver{}).Write(&file, x); err != nil {
			t.Fatal(err)
		}
		read, err := Deriver{}.Read(&file, int64(file.Len()), vectors, dim, string(L2))
		if err != nil {
			t.Fatal(err)
		}
		again := store.NewPart(vectors, dim)
		again.Derived = read
		for _, q := range queries {
			want, cells := rowsOf(t, &s, part, q, 10, 0.5), s.route.cells.Len()
			if got := rowsOf(t, &s, again, q, 10, 0.5); !slices.Equal(got, want) || s.route.cells.Len() != cells {
				t.Fatalf("got %v from %d cells, and want %v from %d", got, s.route.cells.Len(), want, cells)
			}
		}
	})

	t.Run("a batch is ordered by cell", func(t *testing.T) {
		order, err := BatchOrder(t.Context(), []*store.Part{part}, queries, 0)
		if err != nil || !slices.Equal(slices.Sorted(slices.Values(order)), s.selector.Places(queryCount)) {
			t.Fatal(order, err)
		}
		var ordered, given float64
		for i := range queryCount - 1 {
			s.Query.Set(L2, queries[order[i]])
			ordered += s.Query.distances(queries[order[i+1]], firstRow)[0]
			s.Query.Set(L2, queries[i])
			given += s.Query.distances(queries[i+1], firstRow)[0]
		}
		if ordered > 0.7*given {
			t.Errorf("neighbours in the order are %.0f apart in all, and %.0f as given", ordered, given)
		}
	})
}
