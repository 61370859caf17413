package flymem_test

import (
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/flymem/flymem"
)

func TestSearchWithinADistance(t *testing.T) {
	all := clusters(1, 12040, 32, 20, 1)
	queries, rows := all[:40], all[40:]
	for _, metric := range metrics {
		m := filled(t, metric, rows)
		for _, count := range []int{1, 30, 700, 5000} {
			var found, exact [][]flymem.Hit
			for _, q := range queries {
				want := must(m.Search(t.Context(), q, flymem.SearchOptions{K: count, Exact: true}))
				options := flymem.SearchOptions{Within: new(want[count-1].Distance)}
				found, exact = append(found, must(m.Search(t.Context(), q, options))), append(exact, want)
				options.Exact = true
				if got := must(m.Search(t.Context(), q, options)); !sameHits(got, want) || len(found[len(found)-1]) > count {
					t.Fatalf("%s: %d hits, want %d", metric, len(got), count)
				}
			}
			if got := flymem.Accuracy(found, exact); got < 0.975 {
				t.Errorf("%s, %d within: accuracy %.3f", metric, count, got)
			}
		}
	}
}

func TestWithinAndK(t *testing.T) {
	m := filled(t, flymem.L2, [][]float32{{0}, {1}, {2}, {3}})
	for want, options := range []flymem.SearchOptions{
		{Within: new(0.0), Where: "never"}, {Within: new(0.0)}, {Within: new(9.0), K: 2}, {Within: new(2.0)}, {Within: new(math.Inf(1))},
	} {
		for _, hits := range must(m.SearchBatch(t.Context(), slices.Repeat([][]float32{{0}}, 10), options)) {
			if len(hits) != want {
				t.Errorf("%+v found %v", options, hits)
			}
		}
	}
	for _, within := range []float64{-1, math.NaN()} {
		if _, err := m.Search(t.Context(), []float32{0}, flymem.SearchOptions{Within: &within}); err == nil {
			t.Errorf("%v was accepted", within)
		}
	}
}

func TestNeighboursOfEveryRecord(t *testing.T) {
	rows := clusters(1, 5050, 64, 20, 1)
	m := filled(t, flymem.L2, rows[:5000])
	check(t, m.Put(t.Context(), records(rows[5000:])...))
	must(m.Delete(t.Context(), "7"))
	exact, found := must(m.SearchBatch(t.Context(), rows, flymem.SearchOptions{K: 6, Exact: true})), make([][]flymem.Hit, len(rows))
	for around, err := range m.Neighbours(t.Context(), flymem.SearchOptions{K: 5}) {
		check(t, err)
		row := must(strconv.Atoi(around.ID))
		if found[row] != nil || row == 7 || len(around.Hits) != 5 || slices.Contains(ids(around.Hits), around.ID) {
			t.Fatalf("got %v", around)
		}
		found[row] = around.Hits
	}
	for row := range exact {
		exact[row] = exact[row][1:]
	}
	if got := flymem.Accuracy(found, exact); got < 0.98 {
		t.Errorf("accuracy %.3f", got)
	}
	for _, err := range m.Neighbours(t.Context(), flymem.SearchOptions{}) {
		check(t, err)
		break // which must not panic, or keep Close waiting
	}
}
