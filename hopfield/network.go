package hopfield

import (
	"fmt"
	"math"
	"sync"
)

// Options describe a network. The zero value has ±1 units and thresholds of 0.
type Options struct {
	// States are the values of the units, in patterns, cues and results alike.
	States States
	// Thresholds has one value for each unit, or none. They are on the scale of
	// the weights, which are not divided by the number of units.
	Thresholds []float64
}

// Network is a memory of binary patterns. Make one with [NewHebb]. It is safe
// for concurrent use.
type Network struct {
	states     States
	thresholds []float64

	mu       sync.RWMutex
	patterns int
	weights  []int32 // symmetric, row after row
}

const (
	maxUnits    = 1 << 14       // 1 GiB of weights
	maxPatterns = math.MaxInt32 // no weight can overflow
)

// NewHebb returns an empty network that learns by Hebb's rule. Its weights take
// 4·units² bytes, and it refuses more than 16,384 units.
func NewHebb(units int, options Options) (*Network, error) {
	switch {
	case units < 1 || units > maxUnits:
		return nil, fmt.Errorf("hopfield: %d units, want 1 to %d", units, maxUnits)
	case options.States != PlusMinus && options.States != ZeroOne:
		return nil, fmt.Errorf("hopfield: states is %d, want PlusMinus or ZeroOne", options.States)
	case len(options.Thresholds) != 0 && len(options.Thresholds) != units:
		return nil, fmt.Errorf("hopfield: %d thresholds for %d units", len(options.Thresholds), units)
	}
	thresholds := make([]float64, units)
	for unit, threshold := range options.Thresholds {
		if !finite(threshold) {
			return nil, fmt.Errorf("hopfield: threshold %d is %v", unit, threshold)
		}
		thresholds[unit] = threshold
	}
	return &Network{states: options.States, thresholds: thresholds, weights: make([]int32, units*units)}, nil
}

// Units returns the length of a pattern.
func (n *Network) Units() int { return len(n.thresholds) }

// Len returns the number of patterns stored, counting repeats.
func (n *Network) Len() int {
	n.mu.RLock()
	defer n.mu.RUnlock()
	return n.patterns
}

// Store adds patterns to those already stored: all of them, or on an error
// none. Their order, and how they are split over calls, make no difference.
func (n *Network) Store(patterns ...[]int8) error {
	for i, pattern := range patterns {
		if err := n.states.check(pattern, n.Units()); err != nil {
			return fmt.Errorf("hopfield: pattern %d: %w", i, err)
		}
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(patterns) > maxPatterns-n.patterns {
		return fmt.Errorf("hopfield: a network takes at most %d patterns", maxPatterns)
	}
	n.patterns += len(patterns)
	n.addHebb(patterns)
	return nil
}

// weightsOf returns the weights between one unit and all.
func (n *Network) weightsOf(unit int) []int32 { return n.weights[unit*n.Units():][:n.Units()] }
