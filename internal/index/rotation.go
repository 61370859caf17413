package index

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/flymem/flymem/internal/kernel"
)

// A rotation spreads a vector's length evenly over its dimensions, so that signs say the most about
// it. Each round flips random signs, takes the Walsh-Hadamard transform of the first or last
// power-of-two block, and mixes the two halves unless that block was everything.
type rotation struct {
	block  int
	rounds [4][]float32 // the signs, times what makes the round keep lengths
}

// newRotation returns the rotation of a width that is a multiple of kernel.Align.
// Saved indexes depend on its exact values.
func newRotation(width int) rotation {
	r := rotation{block: 1 << (bits.Len(uint(width)) - 1)}
	random := rand.NewPCG(uint64(width), 0)
	for round := range r.rounds {
		factors := make([]float32, width)
		for j := range factors {
			if factors[j] = float32(random.Uint64()>>63)*2 - 1; r.block < width {
				factors[j] *= math.Sqrt2 / 2
			}
		}
		block := r.blockOf(factors, round)
		for j := range block {
			block[j] /= sqrt(float32(r.block))
		}
		r.rounds[round] = factors
	}
	return r
}

func (r *rotation) blockOf(v []float32, round int) []float32 {
	return v[round%2*(len(v)-r.block):][:r.block]
}

func (r *rotation) mix(v []float32) {
	if half := len(v) / 2; r.block < len(v) {
		kernel.Butterfly(v[:half], v[half:])
	}
}

func (r *rotation) apply(v []float32) {
	for round, factors := range r.rounds {
		kernel.Multiply(v, factors)
		kernel.Hadamard(r.blockOf(v, round))
		r.mix(v)
	}
}

// undo reverses apply: each step is symmetric, so the transpose is the steps in reverse.
func (r *rotation) undo(v []float32) {
	for round, factors := range slices.Backward(r.rounds[:]) {
		r.mix(v)
		kernel.Hadamard(r.blockOf(v, round))
		kernel.Multiply(v, factors)
	}
}
