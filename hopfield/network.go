package hopfield

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/flymem/flymem/internal/kernel"
)

// Network is a memory of patterns. It is safe for concurrent use: a recall sees the network as it
// was before a change or after it.
type Network struct {
	changing sync.Mutex
	current  atomic.Pointer[memory]
}

// memory is contents and what was learned from them. It never changes.
type memory struct {
	contents
	taken    Options // options, with all that was left open decided
	table    *table
	model    model   // nil for real values
	nearest  float64 // for real values, the least squared distance between two different patterns
	descents sync.Pool
}

// New returns an empty network.
func New(units int, options Options) (*Network, error) {
	var err error
	if options.Rule, err = ParseRule(string(cmp.Or(options.Rule, Auto))); err != nil {
		return nil, wrap(err)
	}
	return newNetwork(units, options, nil)
}

// NewFromWeights returns a network in which the field of unit i is Σ weights[i][j]·Vⱼ. The weights
// need not be symmetric, but the diagonal is zero. Patterns stored in it only give states their names.
func NewFromWeights(weights [][]float32, options Options) (*Network, error) {
	if options.Rule != "" && options.Rule != Given {
		return nil, fmt.Errorf("hopfield: given weights leave nothing for the rule %s to learn", options.Rule)
	}
	options.Rule = Given
	fixed, err := givenWeights(weights)
	if err != nil {
		return nil, wrap(err)
	}
	return newNetwork(len(weights), options, &pairwise{weights: fixed, thresholds: narrow(options.Thresholds), off: options.States.off()})
}

func newNetwork(units int, options Options, fixed model) (*Network, error) {
	options, err := options.checked(units)
	if err != nil {
		return nil, wrap(err)
	}
	n := new(Network)
	if err := n.learn(context.Background(), contents{units: units, options: options, off: options.States.off()}, fixed); err != nil {
		return nil, err
	}
	return n, nil
}

// Units returns the length of a pattern.
func (n *Network) Units() int { return n.current.Load().units }

// IDs returns the ids of the patterns, in the order in which they were stored.
func (n *Network) IDs() []string { return slices.Clone(n.current.Load().ids) }

// Options returns the options in effect: the rule that Auto took, and the values of defaults.
func (n *Network) Options() Options { return n.current.Load().taken.clone() }

// Bytes returns the memory that the weights and patterns take.
func (n *Network) Bytes() int {
	m := n.current.Load()
	if m.model == nil {
		return 4 * m.units * len(m.reals)
	}
	return kernel.Pad(m.units)/8*len(m.bits) + m.table.bytes() + m.model.bytes()
}

// Patterns returns the patterns, in the order of [Network.IDs].
func (n *Network) Patterns() [][]float32 {
	m := n.current.Load()
	patterns := make([][]float32, len(m.ids))
	for p := range patterns {
		patterns[p] = m.pattern(p)
	}
	return patterns
}

// Weights returns the weights and thresholds, as [NewFromWeights] takes them. The dense and modern
// rules have none.
func (n *Network) Weights() (weights [][]float32, thresholds []float64, err error) {
	m := n.current.Load()
	pairs, ok := m.model.(*pairwise)
	if !ok {
		return nil, nil, fmt.Errorf("hopfield: the rule %s keeps patterns, not weights", m.taken.Rule)
	}
	if err := checkRoom(m.units, math.Pow(float64(m.units), 2)); err != nil {
		return nil, nil, wrap(err)
	}
	d := m.newDescent()
	weights, thresholds = newMatrix(m.units, m.units).rows(), make([]float64, m.units)
	for j := range m.units {
		clear(d.fields)
		pairs.spread(d, j, 1)
		if m.taken.Rule != Given { // learned weights are symmetric, and a row is quicker to write
			copy(weights[j], d.fields)
			continue
		}
		for i, row := range weights {
			row[j] = d.fields[i]
		}
	}
	for unit, v := range pairs.thresholds {
		thresholds[unit] = float64(v)
	}
	return weights, thresholds, nil
}

// Energy returns the energy of a state in which every unit is known.
func (n *Network) Energy(state []float32) (float64, error) {
	if !finite(kernel.SumSquares(state)) {
		return 0, errors.New("hopfield: a state must be known in full")
	}
	result, err := n.current.Load().recall(context.Background(), state, RecallOptions{Hold: true}, 0)
	return result.Energy, wrap(err)
}
