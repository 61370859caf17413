package hopfield

import (
	"context"
	"fmt"
	"slices"
	"strconv"
)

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
		words, bits := len(scratch), make(bitset, len(patterns)*len(scratch))
		c.ids, c.bits = slices.Grow(c.ids, len(patterns)), slices.Grow(c.bits, len(patterns))
		for i, pattern := range patterns {
			if err := c.add(pattern, bits[i*words:][:words], scratch); err != nil {
				return &InputError{"pattern", i, err}
			}
			if len(ids) > 0 && ids[i] != "" {
				c.ids = append(c.ids, ids[i])
				continue
			}
			c.ids = append(c.ids, c.freeID(used))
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

// freeID takes the next number that is not used.
func (c *contents) freeID(used map[string]bool) string {
	for {
		id := strconv.Itoa(c.next)
		if c.next++; !used[id] {
			return id
		}
	}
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
