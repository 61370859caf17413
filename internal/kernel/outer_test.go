package kernel

import (
	"slices"
	"testing"
)

func TestAddMultipleInnerAndScale(t *testing.T) {
	onEachTier(t, func(t tester) {
		for _, n := range lengths(1) {
			a, b := t.floats(n), t.floats(n)
			near(t, "Inner", []float32{Inner(a, b)}, []float32{innerGo(a, b)}, 1e-4)
			want := slices.Clone(a)
			addMultipleGo(want, b, 0.3)
			AddMultiple(a, b, 0.3)
			near(t, "AddMultiple", a, want, 1e-6)
			want = slices.Clone(b)
			scaleAllGo(want, 0.3)
			Scale(b, 0.3)
			same(t, "Scale", b, want)
		}
	})
}

func TestMultiplier(t *testing.T) {
	onEachTier(t, func(t tester) {
		var m Multiplier
		check := func(multiply func([]float32, [][]float32, [][]float32), a, b [][]float32) {
			height, width := len(a[0]), len(b[0])
			got, want := t.floats(height*width), make([]float32, height*width)
			for k := range a {
				for i := range want {
					want[i] += a[k][i/width] * b[k][i%width]
				}
			}
			multiply(got, a, b)
			near(t, "product", got, want, 1e-4)
		}
		for _, depth := range []int{1, 70} {
			var a, b [][]float32
			for range depth {
				a, b = append(a, t.floats(2*Align)), append(b, t.floats(3*Align))
			}
			check(m.Product, a, b)
			check(m.Symmetric, a, a)
		}
	})
}
