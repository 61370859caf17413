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

var unknown = float32(nan)

// randomPatterns returns patterns of ±1.
func randomPatterns(random *rand.Rand, count, units int) [][]float32 {
	patterns := make([][]float32, count)
	for p := range patterns {
		for range units {
			patterns[p] = append(patterns[p], float32(2*random.IntN(2)-1))
		}
	}
	return patterns
}

// sparsePatterns returns patterns of 0 and 1.
func sparsePatterns(random *rand.Rand, count, units, on int) [][]float32 {
	patterns := newMatrix(count, units).rows()
	for _, pattern := range patterns {
		for _, unit := range random.Perm(units)[:on] {
			pattern[unit] = 1
		}
	}
	return patterns
}

func patternsFor(rule Rule, count, units int) [][]float32 {
	if rule.Sparse() {
		return sparsePatterns(seeded(), count, units, units/10)
	}
	return randomPatterns(seeded(), count, units)
}

func trained(t testing.TB, options Options, patterns ...[]float32) *Network {
	n, err := New(len(patterns[0]), options)
	must(t, err)
	must(t, n.Store(t.Context(), patterns))
	return n
}

func recall(t testing.TB, n *Network, cue []float32, options RecallOptions) Result {
	result, err := n.Recall(t.Context(), cue, options)
	must(t, err)
	return result
}

// restored returns the share of patterns that come back exactly from that much noise.
func restored(t testing.TB, n *Network, noise float64) float64 {
	random, exact, patterns := rand.New(rand.NewPCG(3, 4)), 0, n.Patterns()
	for _, pattern := range patterns {
		cue := Corrupt(random, pattern, noise, n.Options().Rule)
		if slices.Equal(recall(t, n, cue, RecallOptions{Seed: random.Uint64()}).State, pattern) {
			exact++
		}
	}
	return float64(exact) / float64(len(patterns))
}

// stable returns the share of patterns that no update would change.
func stable(t testing.TB, n *Network) float64 {
	standings, err := n.Inspect(t.Context())
	must(t, err)
	count := len(standings)
	return float64(len(slices.DeleteFunc(standings, func(s Standing) bool { return s.Unstable > 0 }))) / float64(count)
}

func eachRule(t *testing.T, test func(t *testing.T, rule Rule)) {
	for _, rule := range Rules() {
		t.Run(string(rule), func(t *testing.T) { test(t, rule) })
	}
}
