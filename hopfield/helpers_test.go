package hopfield

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func must(t testing.TB, err error) {
	if err != nil {
		t.Helper()
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func randomPatterns(random *rand.Rand, count, units int, states States) [][]int8 {
	patterns, values := make([][]int8, count), []int8{states.off(), on}
	for p := range patterns {
		for range units {
			patterns[p] = append(patterns[p], values[random.IntN(2)])
		}
	}
	return patterns
}

func trained(t testing.TB, units int, options Options, patterns ...[]int8) *Network {
	n, err := NewHebb(units, options)
	must(t, err)
	must(t, n.Store(patterns...))
	return n
}

func recall(t testing.TB, n *Network, cue []int8, seed uint64) Result {
	result, err := n.Recall(cue, RecallOptions{Seed: seed})
	must(t, err)
	return result
}

// distance counts the units in which two states differ.
func distance(a, b []int8) (count int) {
	for unit := range a {
		if a[unit] != b[unit] {
			count++
		}
	}
	return count
}

// noisy returns a ±1 pattern with every tenth unit flipped.
func noisy(pattern []int8) []int8 {
	cue := slices.Clone(pattern)
	for unit := 0; unit < len(cue); unit += 10 {
		cue[unit] = -cue[unit]
	}
	return cue
}
