package hopfield

import (
	"slices"
	"testing"
)

func TestCapacities(t *testing.T) {
	for _, c := range []struct {
		options                   Options
		units, patterns, networks int
		noise, lo, hi             float64 // of the share that comes back exactly
	}{
		{Options{Rule: Hebb, States: ZeroOne}, 100, 5, 400, 0, 0.97, 1},
		{Options{Rule: Hebb, States: ZeroOne}, 100, 10, 200, 0, 0.55, 0.65},
		{Options{Rule: Hebb}, 100, 10, 200, 0, 0.95, 0.99},
		{Options{Rule: Storkey}, 256, 64, 10, 0, 0.99, 1},
		{Options{Rule: Projection}, 256, 230, 2, 0, 0.99, 1},
		{Options{Rule: ProbabilityFlow}, 256, 358, 1, 0, 0.99, 1},
		{Options{Rule: Storkey}, 256, 64, 10, 0.1, 0.95, 1},
		{Options{Rule: Projection}, 256, 64, 4, 0.1, 0.95, 1},
		{Options{Rule: ProbabilityFlow}, 256, 64, 4, 0.1, 0.95, 1},
		{Options{Rule: Dense}, 100, 200, 20, 0, 0.99, 1},
		{Options{Rule: Dense}, 100, 300, 20, 0, 0.93, 1},
	} {
		random, share := seeded(), 0.0
		for range c.networks {
			share += restored(t, trained(t, c.options, randomPatterns(random, c.patterns, c.units)...), c.noise)
		}
		share /= float64(c.networks)
		t.Logf("%s %s, N = %d, P = %d, noise %v: %.4f", c.options.Rule, c.options.States, c.units, c.patterns, c.noise, share)
		if share < c.lo || share > c.hi {
			t.Errorf("want %v to %v", c.lo, c.hi)
		}
	}
}

func TestXORNeedsTheThirdPower(t *testing.T) {
	table := [][]float32{{-1, -1, -1}, {-1, 1, 1}, {1, -1, 1}, {1, 1, -1}}
	for degree, want := range map[int]bool{2: false, 3: true} {
		n, right := trained(t, Options{Rule: Dense, Degree: degree}, table...), true
		for seed := range uint64(20) {
			row := table[seed%4]
			right = right && slices.Equal(row, recall(t, n, []float32{row[0], row[1], unknown}, RecallOptions{Hold: true, Seed: seed}).State)
		}
		if right != want {
			t.Errorf("degree %d: computes XOR is %v", degree, right)
		}
	}
}
