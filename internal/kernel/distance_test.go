package kernel

import (
	"slices"
	"testing"
)

func TestFloatRows(t *testing.T) {
	onEachTier(t, func(t tester) {
		for _, dim := range lengths(1)[1:] {
			rows, which := t.floats(9*dim), t.pick(9)
			query, known := make([]float64, Pad(dim)), make([]float64, Pad(dim))
			for j := range dim {
				if t.IntN(4) > 0 {
					query[j], known[j] = t.NormFloat64(), 1
				}
			}
			n := len(which)
			a, b, wantA, wantB := t.doubles(n), t.doubles(n), t.doubles(n), t.doubles(n)
			Distances(a, query, known, rows, dim, which)
			distancesGo(wantA, query, known, rows, dim, which, 0)
			near(t, "Distances", a, wantA, 1e-10)
			Products(a, b, query, known, rows, dim, which)
			productsGo(wantA, wantB, query, known, rows, dim, which, 0)
			near(t, "Products", slices.Concat(a, b), slices.Concat(wantA, wantB), 1e-10)
		}
	})
}

func TestByteRows(t *testing.T) {
	onEachTier(t, func(t tester) {
		for width := Align; width <= 20*Align; width += Align {
			rows, which, query, steps := t.int8s(9*width), t.pick(9), t.floats(width), t.floats(width)
			got, want := t.floats(len(which)), t.floats(len(which))
			ByteDistances(got, query, steps, rows, which)
			byteDistancesGo(want, query, steps, rows, which, 0)
			near(t, "ByteDistances", got, want, 0.03*float64(width))
			ByteDots(got, query, rows, which)
			byteDotsGo(want, query, rows, which, 0)
			near(t, "ByteDots", got, want, 0.02)
		}
	})
}

func TestRowOutsideTheArrayPanics(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("no panic")
		}
	}()
	ByteDots(make([]float32, 1), make([]float32, Align), make([]int8, 2*Align), []uint32{2})
}
