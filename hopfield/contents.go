package hopfield

import (
	"fmt"
	"slices"

	"github.com/flymem/flymem/internal/kernel"
)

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

// add appends a pattern, but not its id. One of real values is not copied until it is learned,
// and a binary one is kept in on.
func (c *contents) add(pattern []float32, on, scratch bitset) error {
	if err := c.checkLength(pattern); err != nil {
		return err
	}
	var whole bool
	if c.options.Rule.Real() {
		c.reals, whole = append(c.reals, pattern), finite(kernel.SumSquares(pattern))
	} else {
		off, unknown, err := pack(on, scratch, pattern, c.off)
		if err != nil {
			return err
		}
		c.bits, c.off, whole = append(c.bits, on), off, unknown == 0
	}
	if !whole {
		unit := kernel.FirstNotFinite(pattern)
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

func (c *contents) pattern(p int) []float32 {
	if c.options.Rule.Real() {
		return slices.Clone(c.reals[p])
	}
	return c.bits[p].values(c.units, c.off)
}
