package flymem_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/kernel"
)

var metrics = []flymem.Metric{flymem.L2, flymem.Cosine, flymem.Dot}

// dataKinds make n vectors each. Most are awkward for some step of the index.
var dataKinds = map[string]func(n int) [][]float32{
	"loose clusters":           func(n int) [][]float32 { return clusters(1, n, 100, 30, 1) },
	"no structure":             func(n int) [][]float32 { return clusters(2, n, 48, 1, 0) },
	"tight clusters far apart": func(n int) [][]float32 { return clusters(3, n, 32, 20, 3000) },
	"three dimensions":         func(n int) [][]float32 { return clusters(4, n, 3, 5, 2) },
	"far from the origin": func(n int) [][]float32 {
		return mapped(clusters(5, n, 40, 30, 1), func(_, _ int, v float32) float32 { return v + 1e5 })
	},
	"one huge column": func(n int) [][]float32 {
		return mapped(clusters(6, n, 40, 30, 1), func(_, j int, v float32) float32 { return v * []float32{1000, 1}[min(j, 1)] })
	},
	"unequal lengths": func(n int) [][]float32 {
		return mapped(clusters(7, n, 40, 30, 1), func(i, _ int, v float32) float32 { return v * float32(math.Exp(float64(i%101)/15)) })
	},
	"bytes": func(n int) [][]float32 {
		return mapped(clusters(8, n, 70, 30, 1), func(_, _ int, v float32) float32 { return float32(int(min(max(100+30*v, 0), 255))) })
	},
	"tiny": func(n int) [][]float32 {
		return mapped(clusters(9, n, 40, 30, 1), func(_, _ int, v float32) float32 { return v * 1e-30 })
	},
	"huge": func(n int) [][]float32 {
		return mapped(clusters(10, n, 40, 30, 1), func(_, _ int, v float32) float32 { return v * 1e37 })
	},
	"sparse counts": func(n int) [][]float32 {
		return mapped(clusters(12, n, 64, 1, 0), func(i, j int, v float32) float32 {
			if j == i%64 || v > 1.6 {
				return float32(1 + int(math.Exp(2*float64(v))))
			}
			return 0
		})
	},
	"nearly all copies": func(n int) [][]float32 {
		vectors := clusters(13, n, 32, 1, 0)
		for i := 400; i < n; i++ {
			vectors[i] = vectors[n-1]
		}
		return vectors
	},
	"sentinel values": func(n int) [][]float32 {
		vectors := clusters(14, n, 40, 30, 1)
		for i := 0; i < n; i += 997 {
			vectors[i][i%2] = -9999
		}
		return vectors
	},
	"one wild value": func(n int) [][]float32 {
		vectors := clusters(11, n, 40, 30, 1)
		vectors[n-1][3] = 1e30
		return vectors
	},
}

func TestSearchAgainstBruteForce(t *testing.T) {
	const queryCount, rowCount = 300, 7000
	for name, kind := range dataKinds {
		for _, metric := range metrics {
			t.Run(fmt.Sprint(name, "/", metric), func(t *testing.T) {
				t.Parallel()
				all := kind(queryCount + rowCount)
				queries, rows := all[:queryCount], all[queryCount:]
				m := filled(t, metric, rows)
				exact := must(m.SearchBatch(t.Context(), queries, flymem.SearchOptions{Exact: true}))
				for i, q := range queries[:8] {
					one := must(m.Search(t.Context(), q, flymem.SearchOptions{Exact: true}))
					want := bruteForce(metric, rows, q, 10)
					if !slices.EqualFunc(one, want, func(a, b flymem.Hit) bool { return near(a.Distance, b.Distance) }) || !sameHits(exact[i], one) {
						t.Fatalf("query %d:\n  one %v\nbatch %v\n want %v", i, one, exact[i], want)
					}
					for _, hit := range must(m.Search(t.Context(), q, flymem.SearchOptions{})) {
						if want := distance(metric, q, rows[must(strconv.Atoi(hit.ID))]); !near(hit.Distance, want) {
							t.Fatalf("query %d: hit %v is at %v", i, hit, want)
						}
					}
				}
				for _, asked := range []float64{0.9, 0} {
					found := must(m.SearchBatch(t.Context(), queries, flymem.SearchOptions{Accuracy: asked}))
					if got := flymem.Accuracy(found, exact); got < cmp.Or(asked, flymem.DefaultAccuracy)-0.01 {
						t.Errorf("asked for accuracy %v, and got %.3f", asked, got)
					}
				}
			})
		}
	}
}

// Distances from integers can come straight from the index, and must not differ by a bit.
func TestBytesGiveTheDistancesOfAnExactSearch(t *testing.T) {
	for _, origin := range []float32{0, 0.1, 1 << 24} {
		all := mapped(dataKinds["bytes"](2040), func(_, _ int, v float32) float32 { return v + origin })
		m := filled(t, flymem.L2, all[40:])
		for i, q := range all[:40] {
			q[0] += []float32{0, 1e-3, 1000, 1e6}[i%4]
			exact := must(m.Search(t.Context(), q, flymem.SearchOptions{K: 2000, Exact: true}))
			for _, hit := range must(m.Search(t.Context(), q, flymem.SearchOptions{})) {
				if want := exact[slices.Index(ids(exact), hit.ID)]; hit.Distance != want.Distance {
					t.Fatalf("origin %v, query %d: got %v, and want %v", origin, i, hit, want)
				}
			}
		}
	}
}

func TestExactBatchesEqualSingleSearches(t *testing.T) {
	all := mapped(clusters(1, 6100, 6, 5, 2), func(_, _ int, v float32) float32 { return float32(int(3*v)) + 0.5 }) // many ties
	for _, metric := range metrics {
		m := filled(t, metric, all[2100:5000])
		check(t, m.Put(t.Context(), records(all[5000:])...))
		batch := must(m.Begin(t.Context()))
		for row := range 2500 {
			if row > 700 || row%3 == 0 {
				batch.Delete(strconv.Itoa(row))
			}
		}
		must(batch.Commit())
		for k, queries := range map[int][][]float32{1: all[:2100], 70: all[:200], 1500: all[:10]} {
			options := flymem.SearchOptions{K: k, Exact: true}
			for i, hits := range must(m.SearchBatch(t.Context(), queries, options)) {
				if !sameHits(hits, must(m.Search(t.Context(), queries[i], options))) {
					t.Fatalf("%s, k = %d: query %d differs", metric, k, i)
				}
			}
		}
	}
}

func TestAccuracyHoldsForAnyK(t *testing.T) {
	all := clusters(1, 13000, 64, 40, 1)
	m := filled(t, flymem.L2, all[1000:])
	for _, k := range []int{1, 3, 50, 400, 1500, 5000} {
		if got := accuracy(t, m, all[:max(1000/k, 100)], flymem.SearchOptions{K: k, Accuracy: 0.9}); got < 0.89 {
			t.Errorf("k = %d: accuracy %.3f", k, got)
		}
	}
}

func TestAccuracyOfTheBestDotProduct(t *testing.T) {
	for _, all := range [][][]float32{clusters(1, 1530, 500, 1, 0), clusters(2, 1530, 500, 7, 1000)} {
		m := filled(t, flymem.Dot, all[500:])
		for _, k := range []int{1, 10} {
			if got := accuracy(t, m, all[:500], flymem.SearchOptions{K: k}); got < 0.98 {
				t.Errorf("k = %d: accuracy %.3f", k, got)
			}
		}
	}
}

func TestLowAccuracyIsNotAScan(t *testing.T) {
	all := clusters(1, 6000, 64, 1, 0)
	if got := accuracy(t, filled(t, flymem.L2, all[200:]), all[:200], flymem.SearchOptions{Accuracy: 0.7}); got < 0.69 || got > 0.9 {
		t.Errorf("asked for accuracy 0.7, and got %.3f", got)
	}
}

func TestEveryTierBuildsAndSearches(t *testing.T) {
	all := clusters(1, 2200, 70, 20, 1)
	kernel.EachTier(func(tier kernel.Tier) {
		m := filled(t, flymem.L2, all[100:])
		exact := must(m.SearchBatch(t.Context(), all[:100], flymem.SearchOptions{Exact: true}))
		if got := accuracy(t, m, all[:100], flymem.SearchOptions{}); got < 0.98 || !sameHits(exact[0], bruteForce(flymem.L2, all[100:], all[0], 10)) {
			t.Errorf("%v: accuracy %.3f, exact hits %v", tier, got, exact[0])
		}
	})
}

func TestARowIsAtDistanceZeroFromItself(t *testing.T) {
	for _, dim := range []int{1, 3, 100, 3072, 4096} {
		rows := mapped(clusters(1, 1100, dim, 10, 1), func(_, _ int, v float32) float32 { return v + 1000 })
		for _, metric := range []flymem.Metric{flymem.L2, flymem.Cosine} {
			for i, hits := range must(filled(t, metric, rows).SearchBatch(t.Context(), rows[:30], flymem.SearchOptions{K: 1})) {
				if hits[0].Distance != 0 || dim > 1 && hits[0].ID != strconv.Itoa(i) {
					t.Fatalf("%s, %d dimensions: row %d found %v", metric, dim, i, hits)
				}
			}
		}
	}
}

func TestManyCopiesHideNothing(t *testing.T) {
	distant := clusters(1, 20, 64, 20, 50)
	m := filled(t, flymem.L2, append(slices.Repeat(clusters(2, 1, 64, 1, 0), 5000), distant...))
	for i, hits := range must(m.SearchBatch(t.Context(), distant, flymem.SearchOptions{K: 1})) {
		if hits[0].ID != strconv.Itoa(5000+i) {
			t.Errorf("distant row %d found %v", i, hits)
		}
	}
	hits := must(m.Search(t.Context(), clusters(2, 1, 64, 1, 0)[0], flymem.SearchOptions{K: 3}))
	if got := ids(hits); !slices.Equal(got, []string{"0", "1", "2"}) {
		t.Errorf("the copies came as %v", got)
	}
}

func TestTiesGoToTheSmallerID(t *testing.T) {
	want := []string{"9", "10", "007", "9007199254740993", "Zoë", "a", "a/b c", "b"}
	m := filled(t, flymem.L2, nil)
	for _, i := range seeded(1).Perm(len(want)) {
		check(t, m.Put(t.Context(), flymem.Record{ID: want[i], Vector: []float32{1, float32(i%2*2 - 1)}}))
	}
	for _, k := range []int{3, len(want), math.MaxInt} {
		hits := must(m.Search(t.Context(), []float32{0, 0}, flymem.SearchOptions{K: k}))
		if got := ids(hits); !slices.Equal(got, want[:min(k, len(want))]) {
			t.Errorf("k = %d: %v", k, got)
		}
	}
}

func TestCosineOfExtremeLengths(t *testing.T) {
	rows := clusters(1, 5000, 64, 10, 1)
	rows[0], rows[1] = make([]float32, 64), make([]float32, 64)
	rows[0][0], rows[0][1], rows[1][0] = 1e30, 1e30, 1e-30
	query := make([]float32, 64)
	query[0] = 1e-44
	hits := must(filled(t, flymem.Cosine, rows).Search(t.Context(), query, flymem.SearchOptions{K: 2}))
	if want := []flymem.Hit{{ID: "1"}, {ID: "0", Distance: 1 - math.Sqrt(0.5)}}; !sameHits(hits, want) {
		t.Errorf("got %v", hits)
	}
}

func TestQueriesBeyondTheIndex(t *testing.T) {
	rows := clusters(1, 5000, 64, 10, 1)
	huge := mapped(clusters(2, 1, 64, 1, 0), func(_, _ int, v float32) float32 { return v * 1e37 })[0]
	for metric, query := range map[flymem.Metric][]float32{flymem.L2: huge, flymem.Dot: make([]float32, 64)} {
		m, want := filled(t, metric, rows), bruteForce(metric, rows, query, 10)
		batch := must(m.SearchBatch(t.Context(), append(rows[:20:20], query), flymem.SearchOptions{Exact: true}))
		if got := must(m.Search(t.Context(), query, flymem.SearchOptions{})); !sameHits(got, want) || !sameHits(batch[20], want) {
			t.Errorf("%s:\n  got %v\nbatch %v\n want %v", metric, got, batch[20], want)
		}
		if !sameHits(batch[0], bruteForce(metric, rows, rows[0], 10)) {
			t.Errorf("%s: a query in the same batch got %v", metric, batch[0])
		}
	}
}

func TestAccuracyHoldsAsTheStoreGrowsAndChanges(t *testing.T) {
	m := filled(t, flymem.L2, nil)
	var like, unlike [][]float32 // queries of the classes that fill the store, and of those that do not
	holds := func(when string) {
		t.Helper()
		if a, b := accuracy(t, m, like, flymem.SearchOptions{}), accuracy(t, m, unlike, flymem.SearchOptions{}); a < 0.98 || b < 0.96 {
			t.Errorf("%s: accuracy %.3f, and %.3f for queries unlike the rows", when, a, b)
		}
	}
	for class, size := range []int{0, 1, 99, 9000, 5000, 2000, 300} {
		vectors := clusters(uint64(class), size+200, 64, 5, 1)
		check(t, m.Put(t.Context(), records(vectors[200:])...))
		if size > 100 {
			like = append(like, vectors[:200]...)
		} else {
			unlike = append(unlike, vectors[:200]...)
		}
		holds(fmt.Sprint("after ", size, " more rows"))
	}
	replacements := records(clusters(99, 4000, 64, 5, 1))
	for i := range replacements {
		replacements[i].ID = strconv.Itoa(4 * i)
	}
	old := must(m.Get(t.Context(), "400"))
	check(t, m.Put(t.Context(), replacements...))
	holds("after replacing rows")
	if hits := must(m.Search(t.Context(), old.Vector, flymem.SearchOptions{K: 1})); hits[0].Distance == 0 {
		t.Errorf("a replaced row came back: %v", hits)
	}
}

func TestAccuracyCountsByDistance(t *testing.T) {
	exact := [][]flymem.Hit{{{ID: "a", Distance: 1}, {ID: "b", Distance: 2}}, {{ID: "c", Distance: 1}, {ID: "d", Distance: 2}}}
	found := [][]flymem.Hit{{{ID: "a", Distance: 1}, {ID: "tie", Distance: 2}}, {{ID: "d", Distance: 2}, {ID: "e", Distance: 3}}}
	if got := flymem.Accuracy(found, exact); got != 0.75 {
		t.Errorf("got %v", got)
	}
}

func TestNoMetaChangesNothingElse(t *testing.T) {
	rows := clusters(1, 50, 8, 3, 1)
	tagged := records(rows)
	for i := range tagged {
		tagged[i].Meta = map[string]any{"row": i}
	}
	m := filled(t, flymem.L2, nil)
	check(t, m.Put(t.Context(), tagged...))
	full := must(m.SearchBatch(t.Context(), rows, flymem.SearchOptions{Where: "row < 30"}))
	bare := must(m.SearchBatch(t.Context(), rows, flymem.SearchOptions{Where: "row < 30", NoMeta: true}))
	for i := range rows {
		if len(bare[i]) != flymem.DefaultK || !sameHits(bare[i], full[i]) || bare[i][0].Meta != nil || full[i][0].Meta == nil {
			t.Fatalf("query %d: %v without metadata, %v with", i, bare[i], full[i])
		}
	}
}
