package hopfield

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/flymem/flymem/internal/kernel"
)

// Update writes to state one step of the modern Hopfield network (Ramsauer et
// al. 2020, "Hopfield Networks is All You Need"):
//
//	state ← Σ softmax(beta·similarities)ᵢ patternsᵢ
//
// similarities[i] says how like the cue patterns[i] is, by any measure and at
// any magnitude. beta runs from 0, which gives the mean of the patterns, to
// +Inf, which gives the most similar one, or the mean of those that tie.
//
// state is only written, may be one of the patterns, and is left as it was on
// an error.
func Update(state []float32, patterns [][]float32, similarities []float64, beta float64) error {
	if len(patterns) == 0 || slices.ContainsFunc(patterns, func(p []float32) bool { return len(p) != len(state) }) {
		return checkPatterns(patterns, len(state))
	}
	if len(similarities) != len(patterns) {
		return fmt.Errorf("hopfield: %d similarities for %d patterns", len(similarities), len(patterns))
	}
	if i := slices.IndexFunc(similarities, math.IsNaN); i >= 0 {
		return fmt.Errorf("hopfield: similarity %d is NaN", i)
	}
	if beta < 0 || math.IsNaN(beta) {
		return fmt.Errorf("hopfield: beta is %v, want 0 or more", beta)
	}

	best, sums := slices.Max(similarities), make([]float64, kernel.Align) // on the stack
	if len(state) > len(sums) {
		sums = make([]float64, kernel.Pad(len(state)))
	}
	var total float64
	for i, pattern := range patterns {
		if weight := softmaxWeight(similarities[i], best, beta); weight > 0 {
			total += weight
			kernel.Accumulate(sums, pattern, weight)
		} else if !finite(kernel.SumSquares(pattern)) {
			return checkPatterns(patterns, len(state))
		}
	}
	if !finite(floats.Sum(sums[:len(state)])) { // only a value that is not finite can make it so
		return checkPatterns(patterns, len(state))
	}
	for unit, sum := range sums[:len(state)] {
		state[unit] = float32(sum / total)
	}
	return nil
}

// Blend returns the state that one [Update] reaches from cue, with the
// similarity −|pattern − cue|²/2. Unlike the paper's dot product, this does not
// favour long patterns. NaN in cue means unknown: such units count for nothing
// in the similarity, and are filled in like the rest.
func Blend(cue []float32, patterns [][]float32, beta float64) ([]float32, error) {
	if err := checkPatterns(patterns, len(cue)); err != nil {
		return nil, err
	}
	similarities, err := similaritiesTo(cue, patterns)
	if err != nil {
		return nil, fmt.Errorf("hopfield: cue: %w", err)
	}
	state := make([]float32, len(cue))
	if err := Update(state, patterns, similarities, beta); err != nil {
		return nil, err
	}
	return state, nil
}

// similaritiesTo returns −|pattern − cue|²/2 for each pattern, over the known units of cue.
func similaritiesTo(cue []float32, patterns [][]float32) ([]float64, error) {
	values, known := make([]float64, kernel.Pad(len(cue))), make([]float64, kernel.Pad(len(cue)))
	for unit, v := range cue {
		if math.IsInf(float64(v), 0) {
			return nil, fmt.Errorf("unit %d is %v", unit, v)
		}
		if !math.IsNaN(float64(v)) {
			values[unit], known[unit] = float64(v), 1
		}
	}
	similarities, only := make([]float64, len(patterns)), []uint32{0}
	for i, pattern := range patterns {
		kernel.Distances(similarities[i:i+1], values, known, pattern, len(cue), only)
		similarities[i] /= -2
	}
	return similarities, nil
}

// softmaxWeight returns exp(beta·(similarity − best)), or its limit where the
// formula would give NaN.
func softmaxWeight(similarity, best, beta float64) float64 {
	switch {
	case similarity == best || beta == 0:
		return 1
	case math.IsInf(beta, 1):
		return 0
	}
	// The difference of two halves cannot overflow.
	return math.Exp(2 * (beta * (similarity/2 - best/2)))
}

// checkPatterns requires at least one pattern, each of units finite values.
func checkPatterns(patterns [][]float32, units int) error {
	if len(patterns) == 0 {
		return errors.New("hopfield: no patterns")
	}
	for i, pattern := range patterns {
		if len(pattern) != units {
			return fmt.Errorf("hopfield: pattern %d: has %d units, want %d", i, len(pattern), units)
		}
		if unit := kernel.FirstNotFinite(pattern); unit >= 0 {
			return fmt.Errorf("hopfield: pattern %d: unit %d is %v", i, unit, pattern[unit])
		}
	}
	return nil
}

func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }
