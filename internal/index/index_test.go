package index

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/kmeans"
	"github.com/flymem/flymem/internal/store"
)

// Accuracy against brute force is tested through flymem.Memory. These tests hold the steps to their formulas.

func gaussians(seed uint64, n int) []float32 {
	random, v := rand.New(rand.NewPCG(seed, 1)), make([]float32, n)
	for i := range v {
		v[i] = float32(random.NormFloat64())
	}
	return v
}

func indexed(t *testing.T, vectors []float32, dim int, metric Metric) (*Index, *store.Part) {
	t.Helper()
	x, err := Build(t.Context(), vectors, dim, metric, 0)
	if err != nil {
		t.Fatal(err)
	}
	part := store.NewPart(vectors, dim)
	part.Derived = x
	return x, part
}

func TestRotationKeepsLengthsSpreadsThemAndUndoes(t *testing.T) {
	for _, width := range []int{64, 128, 192, 320, 832, 1984} {
		r := newRotation(width)
		for _, axis := range []int{0, width / 2, width - 1} {
			v := make([]float32, width)
			v[axis] = 1
			r.apply(v)
			if squares, most := kernel.SumSquares(v), kernel.MaxAbs(v); math.Abs(squares-1) > 1e-5 || most > 5/sqrt(float32(width)) {
				t.Errorf("width %d, axis %d: squared length %v, largest value %v", width, axis, squares, most)
			}
			r.undo(v)
			if v[axis]--; kernel.MaxAbs(v) > 1e-5 {
				t.Errorf("width %d, axis %d: undone to within %v", width, axis, kernel.MaxAbs(v))
			}
		}
	}
}

// A saved index is wrong under any other rotation, so a change here needs a new fileVersion.
func TestRotationIsFixed(t *testing.T) {
	r, v := newRotation(192), slices.Repeat([]float32{1}, 192)
	r.apply(v)
	if want := []float32{-1.8800495, 0.5386534, 0.14476603}; !slices.Equal(v[:3], want) {
		t.Errorf("got %v", v[:3])
	}
}

func TestCodesEstimateWithoutBiasAndWithinTheirDeviation(t *testing.T) {
	const dim = 200
	vectors := gaussians(1, 2000*dim)
	for _, metric := range []Metric{L2, Cosine, Dot} {
		x, _ := indexed(t, vectors, dim, metric)
		var s Searcher
		s.Query.Set(metric, gaussians(2, dim))
		gauge, _ := s.route.set(x, &s.Query, effort{Groups: kmeans.Everywhere}, &s.selector, &s.grid)
		s.worst, s.route.noise = infinity, 0
		s.probes = kernel.List{IDs: s.selector.Places(x.cells())}
		s.probe(x, effort{})
		estimates := slices.Clone(s.pool.Keys)
		s.pool.Resize(0)
		s.probe(x, effort{Codes: 1})
		if len(estimates) != filingsPerRow*2000 {
			t.Fatalf("%s: %d filings", metric, len(estimates))
		}
		var errors, squares, variance float64
		for i, slot := range s.pool.IDs {
			miss := float64(estimates[i] - gauge.key(s.Query.distances(vectors, x.rows[slot:slot+1])[0]))
			errors, squares = errors+miss/4000, squares+miss*miss/4000
			variance += math.Pow(float64(estimates[i]-s.pool.Keys[i]), 2) / 4000
		}
		// Estimates are a little low on purpose: see route.base.
		if bias := errors / math.Sqrt(variance); bias > 0.05 || bias < -0.25 || math.Abs(squares/variance-1) > 0.15 {
			t.Errorf("%s: errors have mean %.2f and mean square %.2f, in deviations", metric, bias, squares/variance)
		}
	}
}

func TestOnlyIntegersMakeAWholeGrid(t *testing.T) {
	const dim = 5
	vectors := make([]float32, 2000*dim)
	for i := range vectors {
		vectors[i] = float32(i*7%256 - 300)
	}
	if x, _ := indexed(t, vectors, dim, L2); !x.grid.Whole {
		t.Error("integers within a span of 255 are not held exactly")
	}
	vectors[len(vectors)-1] = -100.5
	if x, _ := indexed(t, vectors, dim, L2); x.grid.Whole {
		t.Error("a half is taken to be held exactly")
	}
}

func TestSearchScoresFewRowsAndAllocatesNothing(t *testing.T) {
	const dim, n = 16, 20000
	_, part := indexed(t, gaussians(1, n*dim), dim, L2)
	parts, query := []*store.Part{part}, gaussians(2, dim)
	var s Searcher
	allocations := testing.AllocsPerRun(3, func() {
		s.Query.Set(L2, query)
		if found, err := s.Search(t.Context(), parts, Request{10, 0.95, math.Inf(1)}); len(found) != 10 || err != nil {
			t.Fatal(found, err)
		}
	})
	if scored := len(s.visited.rows); allocations > 0 || scored < 10 || scored > n/100 {
		t.Errorf("%v allocations, %d rows scored", allocations, scored)
	}
}
