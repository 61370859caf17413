package kernel

import (
	"slices"
	"testing"
)

func TestAddProductAndMoments(t *testing.T) {
	onEachTier(t, func(t tester) {
		for range 200 {
			rows, depth, width := t.IntN(11), t.IntN(6), Lanes*(1+t.IntN(11))
			product, a, b := t.floats(rows*width), t.floats(rows*depth), t.floats(depth*width)
			moments := t.floats(rows * width)
			wantProduct, wantMoments := slices.Clone(product), slices.Clone(moments)
			for i := range product {
				for k := range depth {
					wantProduct[i] += a[i/width*depth+k] * b[k*width+i%width]
					wantMoments[i] += b[k*width+i/width] * b[k*width+i%width]
				}
			}
			AddProduct(product, a, b, width)
			near(t, "AddProduct", product, wantProduct, 1e-5)
			AddMoments(moments, b, width)
			near(t, "AddMoments", moments, wantMoments, 1e-5)
		}
	})
}

func TestAddSquaredGaps(t *testing.T) {
	onEachTier(t, func(t tester) {
		for _, n := range lengths(1) {
			got, x := t.floats(n), t.floats(n)
			want := slices.Clone(got)
			addSquaredGapsGo(want, x, 0.3)
			AddSquaredGaps(got, x, 0.3)
			near(t, "AddSquaredGaps", got, want, 1e-5)
		}
	})
}
