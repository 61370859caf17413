package server

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/flymem/flymem/flyhash"
)

type hashingRequest struct {
	Vector  []float32 `json:"vector" nullable:"false" minItems:"1" maxItems:"1024"`
	Other   []float32 `json:"other,omitempty" nullable:"false" minItems:"1" maxItems:"1024" doc:"A second vector, to compare tags with."`
	Cells   int       `json:"cells,omitempty" minimum:"1" maximum:"16384" default:"2000" doc:"Each adds up a tenth of the inputs."`
	Winners int       `json:"winners,omitempty" minimum:"1" maximum:"16384" doc:"Unless given, a twentieth of the cells."`
	Values  bool      `json:"values,omitempty" doc:"Let the reconstruction use the winners' sums, and not only which cells won."`
	Seed    uint32    `json:"seed,omitempty" maximum:"4294967295" doc:"Picks the wiring."`
}

type hashing struct {
	Expansion      []float32 `json:"expansion" nullable:"false" doc:"The sum of every cell."`
	Wiring         []uint32  `json:"wiring" nullable:"false" doc:"The inputs of the cell with the largest sum."`
	Cells          []uint32  `json:"cells" nullable:"false" doc:"The winners, from 0, in ascending order."`
	OtherCells     []uint32  `json:"other_cells,omitempty" nullable:"false" doc:"The winners for the other vector."`
	Shared         *int      `json:"shared,omitempty" doc:"How many cells win for both."`
	Reconstruction []float64 `json:"reconstruction" nullable:"false" doc:"The vector as guessed from its tag, then given the mean and deviation of the true one."`
	Correlation    float64   `json:"correlation" doc:"Of the reconstruction with the vector, or 0 if either is constant."`
}

func (s *server) addFlyHashLab() {
	addLab(s, "flyhash", "Hash a vector with a new fly circuit, and work it out again from its tag", hashOnce)
}

func hashOnce(ctx context.Context, in *hashingRequest) (hashing, error) {
	circuit, err := flyhash.New(len(in.Vector), flyhash.Options{Cells: in.Cells, Winners: in.Winners, Seed: uint64(in.Seed)})
	if err != nil {
		return hashing{}, inField("winners", err)
	}
	expansion, expandErr := circuit.Expand(in.Vector)
	tag, err := circuit.Hash(in.Vector, flyhash.HashOptions{Values: in.Values})
	if err = cmp.Or(expandErr, err); err != nil {
		return hashing{}, inField("vector", err)
	}
	out := hashing{Expansion: expansion, Cells: tag.Cells}
	if in.Other != nil {
		other, err := circuit.Hash(in.Other, flyhash.HashOptions{})
		if err != nil {
			return hashing{}, inField("other", err)
		}
		out.OtherCells, out.Shared = other.Cells, new(flyhash.Overlap(tag, other))
	}
	if out.Wiring, err = circuit.Connections(slices.Index(expansion, slices.Max(expansion))); err != nil {
		return hashing{}, err
	}
	inverse, err := circuit.Inverse(ctx)
	if err != nil {
		return hashing{}, inField("cells", err)
	}
	guess, err := inverse.Guess(tag)
	if err != nil {
		return hashing{}, inField("vector", err)
	}
	out.Reconstruction, out.Correlation = setBeside(widened(guess), widened(in.Vector))
	return out, nil
}

// setBeside gives a guess the mean and deviation of the truth, which a tag does not keep, and returns
// it with their correlation.
func setBeside(guess, truth []float64) ([]float64, float64) {
	correlation := stat.Correlation(guess, truth, nil)
	mean, deviation := stat.PopMeanStdDev(truth, nil)
	if math.IsNaN(correlation) {
		return slices.Repeat([]float64{mean}, len(truth)), 0
	}
	ownMean, ownDeviation := stat.PopMeanStdDev(guess, nil)
	for i, value := range guess {
		guess[i] = mean + deviation*stat.StdScore(value, ownMean, ownDeviation)
	}
	return guess, correlation
}

func widened(values []float32) []float64 {
	wide := make([]float64, len(values))
	for i, value := range values {
		wide[i] = float64(value)
	}
	return wide
}
