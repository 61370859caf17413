package hopfield

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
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

// contents is what a network has been told.
type contents struct {
	units   int
	options Options
	ids     []string
	next    int         // no lower number is free as an id
	off     float32     // how the patterns last wrote off
	bits    []bitset    // the patterns, if they are binary
	reals   [][]float32 // or if not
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

func wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("hopfield: %w", err)
}

// InputError says which of the patterns or cues of a call was refused.
type InputError struct {
	Kind  string // "pattern" or "cue"
	Index int
	Err   error
}

func (e *InputError) Error() string {
	return fmt.Sprintf("hopfield: %s %d: %v", e.Kind, e.Index, e.Err)
}

func (e *InputError) Unwrap() error { return e.Err }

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

// Store adds patterns: all of them, or on an error none. ids has one id for each, or none; a
// pattern without one gets the next unused number, from "0". A pattern replaces any of the same id.
//
// Each call learns from all the patterns afresh, so storing in parts gives the same network as
// storing at once, only more slowly.
func (n *Network) Store(ctx context.Context, patterns [][]float32, ids ...string) error {
	if len(ids) != 0 && len(ids) != len(patterns) {
		return fmt.Errorf("hopfield: %d ids for %d patterns", len(ids), len(patterns))
	}
	return n.change(ctx, func(c *contents) error {
		used, scratch := make(map[string]bool, len(c.ids)+len(ids)), newBitset(c.units)
		for _, id := range slices.Concat(c.ids, ids) {
			used[id] = true
		}
		c.ids = slices.Grow(c.ids, len(patterns))
		for i, pattern := range patterns {
			if err := c.add(pattern, scratch); err != nil {
				return &InputError{"pattern", i, err}
			}
			if len(ids) > 0 && ids[i] != "" {
				c.ids = append(c.ids, ids[i])
				continue
			}
			for used[strconv.Itoa(c.next)] {
				c.next++
			}
			c.ids = append(c.ids, strconv.Itoa(c.next))
			c.next++
		}
		if len(ids) == 0 {
			return nil
		}
		last := make(map[string]int, len(c.ids))
		for p, id := range c.ids {
			last[id] = p
		}
		c.keep(func(p int, id string) bool { return last[id] == p })
		return nil
	})
}

// Remove forgets patterns, leaving the network that the others alone would give.
func (n *Network) Remove(ctx context.Context, ids ...string) error {
	return n.change(ctx, func(c *contents) error {
		found := make(map[string]bool, len(ids))
		for _, id := range ids {
			found[id] = false
		}
		c.keep(func(_ int, id string) bool {
			_, listed := found[id]
			found[id] = true
			return !listed
		})
		if i := slices.IndexFunc(ids, func(id string) bool { return !found[id] }); i >= 0 {
			return fmt.Errorf("hopfield: no pattern has the id %q", ids[i])
		}
		return nil
	})
}

func (n *Network) change(ctx context.Context, edit func(*contents) error) error {
	n.changing.Lock()
	defer n.changing.Unlock()
	old := n.current.Load()
	c := old.contents
	c.ids, c.bits, c.reals = slices.Clone(c.ids), slices.Clone(c.bits), slices.Clone(c.reals)
	if err := edit(&c); err != nil {
		return err
	}
	if c.options.Rule == Given {
		return n.learn(ctx, c, old.model)
	}
	return n.learn(ctx, c, nil)
}

// add appends a pattern, but not its id. One of real values is not copied until it is learned.
func (c *contents) add(pattern []float32, scratch bitset) error {
	if err := c.checkLength(pattern); err != nil {
		return err
	}
	var whole bool
	if c.options.Rule.Real() {
		c.reals, whole = append(c.reals, pattern), finite(kernel.SumSquares(pattern))
	} else {
		on := newBitset(c.units)
		off, unknown, err := pack(on, scratch, pattern, c.off)
		if err != nil {
			return err
		}
		c.bits, c.off, whole = append(c.bits, on), off, unknown == 0
	}
	if !whole {
		unit := slices.IndexFunc(pattern, func(v float32) bool { return !finite(float64(v)) })
		return fmt.Errorf("unit %d is %v, and a pattern must be known in full", unit, pattern[unit])
	}
	return nil
}

func (c *contents) checkLength(values []float32) error {
	if len(values) != c.units {
		return fmt.Errorf("has %d units, want %d", len(values), c.units)
	}
	return nil
}

// keep drops the patterns that are not wanted.
func (c *contents) keep(wanted func(p int, id string) bool) {
	all := *c
	c.ids, c.bits, c.reals = nil, nil, nil
	for p, id := range all.ids {
		if !wanted(p, id) {
			continue
		}
		c.ids = append(c.ids, id)
		if c.options.Rule.Real() {
			c.reals = append(c.reals, all.reals[p])
		} else {
			c.bits = append(c.bits, all.bits[p])
		}
	}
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

func (c *contents) pattern(p int) []float32 {
	if c.options.Rule.Real() {
		return slices.Clone(c.reals[p])
	}
	return c.bits[p].values(c.units, c.off)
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
