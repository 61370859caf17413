package flyhash

import (
	"fmt"
	"math/rand/v2"

	"github.com/flymem/flymem/internal/kmeans"
)

const (
	detectorWinners = 32
	// fewInputs is where sums of a few inputs become too few to tell rows apart.
	fewInputs = 48
)

// NewDetector returns a random circuit that suits a [Filter] or a [Classifier].
// Those need tags that unlike rows seldom share, so it has 32 winners among
// 32,768 cells. With fewer than 48 inputs each cell points in a random direction,
// and nothing is subtracted from the rows.
func NewDetector(inputs int, seed uint64) (*Circuit, error) {
	options := Options{Cells: maxDefaultCells, Winners: detectorWinners, Seed: seed}
	if inputs < 2 {
		return nil, fmt.Errorf("rows are compared by their direction, which needs 2 or more inputs, not %d", inputs)
	}
	if inputs >= fewInputs {
		options.FanIn = min(max(inputs/10, 6), maxConnections/options.Cells)
		return New(inputs, options)
	}
	random, weights := rand.New(rand.NewPCG(seed, 3)), make([]float32, inputs)
	return weighted(inputs, options, make([]float32, inputs), func(int) []float32 {
		for i := range weights {
			weights[i] = float32(random.NormFloat64())
		}
		kmeans.Normalise(weights)
		return weights
	}), nil
}
