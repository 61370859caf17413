package kernel

import (
	"slices"
	"testing"
)

func bitAt(words []uint32, i int) int { return int(words[i/32] >> (i % 32) & 1) }

func (t tester) words(n int) []uint32 {
	words := make([]uint32, n)
	for i := range words {
		words[i] = t.Uint32()
	}
	return words
}

func TestBitPanel(t *testing.T) {
	onEachTier(t, func(t tester) {
		for words := range 6 {
			count := Align * (1 + words%3)
			panel, query, unset, set := NewBitPanel(count, words), t.words(words), t.floats(32*words), t.floats(32*words)
			counts, sums := t.floats(count), t.floats(count)
			wantCounts, wantSums := slices.Clone(counts), make([]float32, count)
			for i := range count {
				bits := t.words(words)
				for w, word := range bits {
					panel.Run(i, w)[0] = word
				}
				differing := 0
				for b := range 32 * words {
					differing += bitAt(bits, b) ^ bitAt(query, b)
					wantSums[i] += [][]float32{unset, set}[bitAt(bits, b)][b]
				}
				wantCounts[i] += float32(7 - 2*differing)
			}
			near(t, "SumSigned", []float32{SumSigned(set, query)}, []float32{sumSignedGo(set, query)}, 1e-4)
			panel.AddDiffering(counts, query, 7, -2)
			same(t, "AddDiffering", counts, wantCounts)
			panel.SumPicked(sums, unset, set, t.floats(128*words))
			near(t, "SumPicked", sums, wantSums, 1e-4)
		}
	})
}

func TestBitsToAndFromFloats(t *testing.T) {
	onEachTier(t, func(t tester) {
		for _, n := range lengths(1) {
			x, got, want := t.floats(n), t.words(n/32+1), make([]uint32, n/32+1)
			sums := slices.Clone(x)
			for i, v := range x {
				sums[i] = v - 3
				if v >= -0.5 && v <= 1 {
					want[i/32] |= 1 << (i % 32)
					sums[i] = v + 5
				}
			}
			PackWithin(got, x, -0.5, 1)
			same(t, "PackWithin", got, want)
			AddByBit(x, got, -3, 5)
			same(t, "AddByBit", x, sums)
			other := t.floats(n)
			negateWhereUnsetGo(sums, other, got)
			NegateWhereUnset(x, other, got)
			same(t, "NegateWhereUnset", x, sums)
		}
	})
}

func TestTransposeBits(t *testing.T) {
	onEachTier(t, func(t tester) {
		src, got, want := t.words(32), t.words(32), make([]uint32, 32)
		for i := range 32 * 32 {
			want[i%32] |= uint32(bitAt(src, i)) << (i / 32)
		}
		TransposeBits(got, src)
		same(t, "TransposeBits", got, want)
	})
}
