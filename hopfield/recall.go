package hopfield

import (
	"fmt"
	"math/rand/v2"
)

// RecallOptions steer one recall.
type RecallOptions struct {
	// Seed picks the order of the updates. The same network, cue and seed give
	// the same result. Zero is a seed like any other.
	Seed uint64
}

// Result is where a recall came to rest.
type Result struct {
	// State is one in which no unit would flip. It need not be a stored pattern:
	// inverses and mixtures of patterns can be stable too.
	State []int8
	// Energy is the energy of State.
	Energy float64
	// Flips is the number of updates that changed a unit.
	Flips int
}

// Recall starts from cue and updates one random unit at a time until none
// would flip.
func (n *Network) Recall(cue []int8, options RecallOptions) (Result, error) {
	if err := n.states.check(cue, n.Units()); err != nil {
		return Result{}, fmt.Errorf("hopfield: cue: %w", err)
	}
	n.mu.RLock()
	defer n.mu.RUnlock()
	d, random, flips := n.start(cue), rand.New(rand.NewPCG(options.Seed, 0)), 0
	for d.step(random) {
		flips++
	}
	return Result{State: d.state, Energy: d.energy(), Flips: flips}, nil
}

// Energy returns −½ Σ T_ij VᵢVⱼ + Σ UᵢVᵢ for the state V.
func (n *Network) Energy(state []int8) (float64, error) {
	if err := n.states.check(state, n.Units()); err != nil {
		return 0, fmt.Errorf("hopfield: state: %w", err)
	}
	n.mu.RLock()
	defer n.mu.RUnlock()
	return n.start(state).energy(), nil
}
