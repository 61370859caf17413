package kernel

import (
	"math"
	"testing"
)

// Random keys never equal a bound, so these take only the bounds, their neighbours and the extremes.
func TestKeysOnTheBounds(t *testing.T) {
	const lo, hi = 0, 1
	edges := []float32{
		lo, hi, float32(math.Copysign(0, -1)), math.Nextafter32(lo, -1), math.Nextafter32(lo, 1), math.Nextafter32(hi, 2),
		float32(math.Inf(-1)), float32(math.Inf(1)),
	}
	onEachTier(t, func(t tester) {
		for _, n := range lengths(1) {
			from := List{guarded(t, n, func() float32 { return edges[t.IntN(len(edges))] }), t.words(n)}
			got, want := t.words(n/32+1), t.words(n/32+1)
			PackWithin(got, from.Keys, lo, hi)
			packWithinGo(want, from.Keys, lo, hi)
			same(t, "PackWithin", got, want)

			keys, ids := make([]float32, n), make([]uint32, n)
			count := betweenGo(keys, ids, from.Keys, from.IDs, lo, hi)
			from.Filter(&from, lo, hi)
			same(t, "Filter", from.IDs, ids[:count])
		}
	})
}
