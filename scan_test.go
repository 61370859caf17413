package flymem_test

import (
	"slices"
	"testing"

	"github.com/flymem/flymem"
)

func times(factor float32, vectors [][]float32) [][]float32 {
	return mapped(vectors, func(_, _ int, v float32) float32 { return v * factor })
}

func TestExactBatchesOfQueriesUnlikeTheRows(t *testing.T) {
	rows := func() [][]float32 { return clusters(1, 700, 8, 3, 1) }
	queries := func() [][]float32 { return clusters(2, 9, 8, 3, 1) }
	for name, c := range map[string]struct{ rows, queries [][]float32 }{
		"tiny queries": {times(1e37, rows()), times(1e-38, queries())},
		"huge queries": {times(1e-38, rows()), times(1e37, queries())},
		"huge rows":    {slices.Concat(times(1e-20, rows()), times(1e37, queries())), queries()},
		"a wild query": {rows(), append(queries(), times(1e30, queries())[0])},
		"all the same": {slices.Repeat(rows()[:1], 600), slices.Repeat(rows()[:1], 9)},
	} {
		for _, metric := range metrics {
			m := filled(t, metric, c.rows)
			radius := must(m.Search(t.Context(), c.queries[0], flymem.SearchOptions{K: 2}))[1].Distance
			for _, options := range []flymem.SearchOptions{{Exact: true}, {Exact: true, Within: &radius}} {
				for i, hits := range must(m.SearchBatch(t.Context(), c.queries, options)) {
					if want := must(m.Search(t.Context(), c.queries[i], options)); !slices.Equal(ids(hits), ids(want)) {
						t.Errorf("%s, %s: query %d found %d rows that are not the %d of a single search", name, metric, i, len(hits), len(want))
					}
				}
			}
		}
	}
}

func TestAnIndexOfOnlyAFewVectors(t *testing.T) {
	for distinct := 1; distinct <= 5; distinct++ {
		vectors := clusters(1, distinct, 65, 1, 0)
		for _, metric := range metrics {
			m := filled(t, metric, slices.Repeat(vectors, 2300/distinct))
			if got := accuracy(t, m, clusters(2, 20, 65, 1, 0), flymem.SearchOptions{}); got < 1 {
				t.Errorf("%d vectors, %s: accuracy %v", distinct, metric, got)
			}
			if answer := must(m.Recall(t.Context(), vectors[0], flymem.RecallOptions{})); answer.Status != flymem.Match || answer.ID != "0" {
				t.Errorf("%d vectors, %s: recalled %s %q", distinct, metric, answer.Status, answer.ID)
			}
		}
	}
}
