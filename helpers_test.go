package flymem_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/flymem/flymem"
)

var nan = float32(math.NaN())

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 7)) }

func gaussian(random *rand.Rand, dim int) []float32 {
	v := make([]float32, dim)
	for j := range v {
		v[j] = float32(random.NormFloat64())
	}
	return v
}

// clusters returns n vectors that lie, with unit variance, around a few centres that are apart times as spread.
func clusters(seed uint64, n, dim, centres int, apart float32) [][]float32 {
	random := seeded(seed)
	middles := make([][]float32, centres)
	for i := range middles {
		middles[i] = gaussian(random, dim)
	}
	vectors := make([][]float32, n)
	for i := range vectors {
		vectors[i] = gaussian(random, dim)
		for j, v := range middles[random.IntN(centres)] {
			vectors[i][j] += apart * v
		}
	}
	return vectors
}

// mapped changes every value of vectors.
func mapped(vectors [][]float32, change func(row, column int, v float32) float32) [][]float32 {
	for i, vector := range vectors {
		for j, v := range vector {
			vector[j] = change(i, j, v)
		}
	}
	return vectors
}

// records leaves the ids to the store, so that each is the number of its row.
func records(vectors [][]float32) []flymem.Record {
	all := make([]flymem.Record, len(vectors))
	for i, v := range vectors {
		all[i].Vector = v
	}
	return all
}

func filled(t testing.TB, metric flymem.Metric, vectors [][]float32) *flymem.Memory {
	t.Helper()
	m := must(flymem.New(flymem.Options{Metric: metric}))
	t.Cleanup(func() { check(t, m.Close()) })
	check(t, m.Put(t.Context(), records(vectors)...))
	return m
}

// distance reads a metric straight from its definition, over the entries of q that are not NaN.
func distance(metric flymem.Metric, q, x []float32) float64 {
	var gap, dot, qq, xx float64
	for j := range q {
		if a, b := float64(q[j]), float64(x[j]); !math.IsNaN(a) {
			gap, dot, qq, xx = gap+(a-b)*(a-b), dot+a*b, qq+a*a, xx+b*b
		}
	}
	switch metric {
	case flymem.Cosine:
		return 1 - dot/math.Sqrt(qq*xx)
	case flymem.Dot:
		return -dot
	}
	return math.Sqrt(gap)
}

// bruteForce returns the k rows nearest to q.
func bruteForce(metric flymem.Metric, rows [][]float32, q []float32, k int) []flymem.Hit {
	distances, order := make([]float64, len(rows)), make([]int, len(rows))
	for i, row := range rows {
		distances[i], order[i] = distance(metric, q, row), i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(distances[a], distances[b]), a-b) })
	var hits []flymem.Hit
	for _, i := range order[:min(k, len(rows))] {
		hits = append(hits, flymem.Hit{ID: strconv.Itoa(i), Distance: distances[i]})
	}
	return hits
}

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-12*(1+math.Abs(b)) }

func sameHits(a, b []flymem.Hit) bool {
	return slices.EqualFunc(a, b, func(a, b flymem.Hit) bool { return a.ID == b.ID && near(a.Distance, b.Distance) })
}

func ids(hits []flymem.Hit) []string {
	var all []string
	for _, hit := range hits {
		all = append(all, hit.ID)
	}
	return all
}

// accuracy returns that of searches of m against exact ones.
func accuracy(t testing.TB, m *flymem.Memory, queries [][]float32, options flymem.SearchOptions) float64 {
	t.Helper()
	found := must(m.SearchBatch(t.Context(), queries, options))
	options.Exact = true
	return flymem.Accuracy(found, must(m.SearchBatch(t.Context(), queries, options)))
}
