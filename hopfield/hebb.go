package hopfield

import "math/bits"

// addHebb adds Σ xᵢxⱼ to every weight off the diagonal. That sum is the number
// of patterns in which two units agree less the number in which they differ, so
// one word for each unit serves 64 patterns at once.
func (n *Network) addHebb(patterns [][]int8) {
	words := make([]uint64, n.Units())
	for len(patterns) > 0 {
		count := min(len(patterns), 64)
		packUnits(words, patterns[:count])
		for i, word := range words {
			weights := n.weightsOf(i)
			for j, other := range words {
				weights[j] += int32(count - 2*bits.OnesCount64(word^other))
			}
			weights[i] = 0
		}
		patterns = patterns[count:]
	}
}

// packUnits sets bit p of words[unit] if the unit is on in patterns[p], and
// clears the other bits.
func packUnits(words []uint64, patterns [][]int8) {
	clear(words)
	for p, pattern := range patterns {
		for unit, v := range pattern {
			if v == on {
				words[unit] |= 1 << p
			}
		}
	}
}
