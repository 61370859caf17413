package kernel

import (
	"cmp"
	"math"
	"slices"
	"testing"
)

// keySets returns n keys of several kinds: spread out, much tied, all equal, and partly infinite.
func (t tester) keySets(n int) [][]float32 {
	return [][]float32{
		t.floats(n),
		guarded(t, n, func() float32 { return float32(t.IntN(5)-2) * float32(t.IntN(3)-1) }),
		guarded(t, n, func() float32 { return -3 }),
		guarded(t, n, func() float32 { return []float32{float32(math.Inf(1)), 1e30 * t.Float32()}[t.IntN(2)] }),
	}
}

func TestSelectionAgreesWithSorting(t *testing.T) {
	onEachTier(t, func(t tester) {
		var selector Selector
		for _, n := range slices.Concat(lengths(1)[1:], lengths(13)[1:]) {
			for _, keys := range t.keySets(n) {
				order := slices.Clone(selector.Places(n))
				slices.SortStableFunc(order, func(a, b uint32) int { return cmp.Compare(keys[a], keys[b]) })
				same(t, "ArgMin", []int{ArgMin(keys)}, []int{int(order[0])})
				for _, k := range []int{1, 10, 1 + t.IntN(n), n, n + 1} {
					want := slices.Sorted(slices.Values(order[:min(k, n)]))
					got := selector.Smallest(keys, k)
					same(t, "Smallest", got.IDs, want)
					for i, place := range want {
						same(t, "key of a winner", got.Keys[i:i+1], keys[place:place+1])
					}
				}
			}
		}
	})
}

func TestSelectionKernels(t *testing.T) {
	onEachTier(t, func(t tester) {
		for _, n := range lengths(1)[1:] {
			from := List{t.floats(n), new(Selector).Places(n)}
			var got List
			got.Filter(&from, -0.5, 1)
			keys, ids := make([]float32, n), make([]uint32, n)
			count := betweenGo(keys, ids, from.Keys, from.IDs, -0.5, 1)
			same(t, "keys of Filter", got.Keys, keys[:count])
			same(t, "ids of Filter", got.IDs, ids[:count])

			k := 1 + t.IntN(n)
			same(t, "bisect", []float32{bisect(from.Keys, k, k+2)}, []float32{bisectGo(from.Keys, k, k+2)})

			many, least := t.floats(32*n), t.floats(32*(1+t.IntN(4)))
			want := t.floats(len(least))
			minima(least, many)
			minimaGo(want, many)
			same(t, "minima", least, want)
		}
	})
}
