package hopfield

import "testing"

// The 1982 paper starts 100 units of 0 or 1 at a stored pattern: with 5
// patterns it nearly always stays exact, and with 10 it does 60% of the time.
func TestStabilityOfAHundredUnits(t *testing.T) {
	const units, trials = 100, 2000
	for _, c := range []struct {
		states   States
		patterns int
		lo, hi   float64
	}{
		{ZeroOne, 5, 0.97, 1},
		{ZeroOne, 10, 0.55, 0.65},
		{PlusMinus, 5, 0.995, 1},
		{PlusMinus, 10, 0.95, 0.99},
	} {
		random, exact := seeded(), 0
		for range trials / c.patterns {
			patterns := randomPatterns(random, c.patterns, units, c.states)
			n := trained(t, units, Options{States: c.states}, patterns...)
			for _, pattern := range patterns {
				if distance(recall(t, n, pattern, random.Uint64()).State, pattern) == 0 {
					exact++
				}
			}
		}
		share := float64(exact) / trials
		if share < c.lo || share > c.hi {
			t.Errorf("%+v: %.3f stay exact", c, share)
		}
	}
}
