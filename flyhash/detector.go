package flyhash

import (
	"fmt"
	"math/rand/v2"

	"github.com/flymem/flymem/internal/kmeans"
)

const (
	filterWinners, classifierWinners = 32, 256
	// mostDetectorFanIn bounds the time that a row takes.
	mostDetectorFanIn = 32
	// fewInputs is where sums of a few inputs become too few to tell rows apart.
	fewInputs = 48
)

// NewFilterCircuit returns a random circuit that suits a [Filter], which needs tags
// that unlike rows seldom share: it has 32 winners among 32,768 cells. With fewer than
// 48 inputs each cell points in a random direction, and nothing is subtracted from
// the rows. It sees only the direction of a row, unless [Receptors] come first.
func NewFilterCircuit(inputs int, seed uint64) (*Circuit, error) {
	return newDetector(inputs, filterWinners, seed)
}

// NewClassifierCircuit is [NewFilterCircuit] for a [Classifier]. It has 256 winners,
// since a row that shares none with any class cannot be placed.
func NewClassifierCircuit(inputs int, seed uint64) (*Circuit, error) {
	return newDetector(inputs, classifierWinners, seed)
}

func newDetector(inputs, winners int, seed uint64) (*Circuit, error) {
	options := Options{Cells: maxDefaultCells, Winners: winners, Seed: seed}
	if inputs < 2 {
		return nil, fmt.Errorf("rows are compared by their direction, which needs 2 or more inputs, not %d", inputs)
	}
	if inputs >= fewInputs {
		options.FanIn = min(max(inputs/10, 6), mostDetectorFanIn)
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
