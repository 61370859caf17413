package kernel

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"testing"
)

func TestElementwiseKernels(t *testing.T) {
	onEachTier(t, func(t tester) {
		for _, n := range lengths(1) {
			x, shift, scale := t.floats(n), t.floats(n), t.floats(n)
			got, want := t.floats(n), t.floats(n)
			Affine(got, x, 1.7, shift, scale)
			affineGo(want, x, 1.7, shift, scale)
			same(t, "Affine", got, want)

			lo, hi := slices.Clone(shift), slices.Clone(scale)
			Extend(shift, scale, x, 0.3)
			extendGo(lo, hi, x, 0.3)
			same(t, "Extend", slices.Concat(shift, scale), slices.Concat(lo, hi))

			wide, wantWide := t.doubles(Pad(n)), make([]float64, n)
			Widen(wide, x)
			widenGo(wantWide, x)
			same(t, "Widen", wide[:n], wantWide)
			Accumulate(wide, shift, 0.3)
			accumulateGo(wantWide, shift, 0.3)
			same(t, "Accumulate", wide[:n], wantWide)

			same(t, "MaxAbs", []float32{MaxAbs(x)}, []float32{maxAbsGo(x)})
			near(t, "SumSquares", []float64{SumSquares(x)}, []float64{sumSquaresGo(x)}, 1e-10)
		}
	})
}

func TestSumSquaresTellsBadAndExtremeValues(t *testing.T) {
	onEachTier(t, func(t tester) {
		for place := range 37 {
			for _, v := range []float64{math.NaN(), math.Inf(-1), math.MaxFloat32, math.SmallestNonzeroFloat32} {
				x := make([]float32, 37)
				x[place] = float32(v)
				if got := SumSquares(x); cmp.Compare(got, v*v) != 0 {
					t.Fatalf("SumSquares with %g at %d = %g", v, place, got)
				}
			}
		}
	})
}

func TestRoundAndAddScaled(t *testing.T) {
	onEachTier(t, func(t tester) {
		for _, n := range lengths(Lanes) {
			x, got, want := t.floats(n), t.int8s(n), t.int8s(n)
			sum, squares, lost := Round(got, x, 60) // some values saturate
			wantSum, wantSquares, wantLost := roundGo(want, x, 60)
			same(t, "Round", got, want)
			near(t, "sums of Round", []float32{sum, squares / 1e4, lost / 1e2}, []float32{wantSum, wantSquares / 1e4, wantLost / 1e2}, 0.01)

			total := slices.Clone(x)
			AddScaled(x, got, 0.37)
			addScaledGo(total, got, 0.37)
			same(t, "AddScaled", x, total)
		}
	})
}

func TestRotationKernels(t *testing.T) {
	onEachTier(t, func(t tester) {
		for _, n := range lengths(Lanes) {
			a, b := t.floats(n), t.floats(n)
			wantA, wantB := slices.Clone(a), slices.Clone(b)
			Multiply(a, b)
			Butterfly(a, b)
			multiplyGo(wantA, wantB)
			butterflyGo(wantA, wantB)
			same(t, "Multiply and Butterfly", slices.Concat(a, b), slices.Concat(wantA, wantB))
		}
		for n := Align; n <= 1024; n *= 2 {
			x := t.floats(n)
			want, definition := slices.Clone(x), make([]float32, n)
			for i := range n {
				for j, v := range x {
					definition[i] += v * float32(1-2*(bits.OnesCount(uint(i&j))%2))
				}
			}
			Hadamard(x)
			hadamardGo(want)
			same(t, "Hadamard", x, want)
			near(t, "Hadamard against its matrix", x, definition, 1e-3)
		}
	})
}
