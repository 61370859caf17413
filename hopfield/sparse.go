package hopfield

import (
	"math"
	"slices"

	"github.com/flymem/flymem/internal/kernel"
)

// sparse is weights that depend on how many patterns have two units on together. It counts that
// when asked, since a sparse state needs few columns.
type sparse struct {
	*table
	on     []float32 // for each unit, the number of patterns that have it on
	joint  []float32 // the part of a weight that depends on the count for the pair
	single []float32 // and the part that each of its units takes off
}

func newSparse(t *table, rule Rule) *pairwise {
	s := &sparse{t, make([]float32, kernel.Pad(t.units)), make([]float32, t.count+1), make([]float32, t.units)}
	t.byUnit.AddDiffering(s.on, newBitset(t.count), 0, 1)
	if rule == Willshaw {
		for count := 1; count <= t.count; count++ {
			s.joint[count] = 1
		}
		return &pairwise{weights: s}
	}
	floor, patterns := 1/float64(t.count+1), float64(max(t.count, 1))
	s.joint = s.joint[:int(kernel.MaxAbs(s.on))+1] // no pair is on more often than a unit is
	for count := range s.joint {
		s.joint[count] = float32(math.Log(max(float64(count)/patterns, floor*floor)))
	}
	logs := slices.Clone(s.joint) // for one unit, whose floor is higher
	logs[0] = float32(math.Log(floor))
	thresholds, single := make([]float32, t.units), s.single
	for unit, count := range s.on[:t.units] {
		single[unit], thresholds[unit] = logs[int(count)], -logs[int(count)]
	}
	return &pairwise{weights: s, thresholds: thresholds}
}

func (s *sparse) bytes() int { return 4 * (len(s.on) + len(s.joint) + len(s.single)) }

func (s *sparse) addColumn(d *descent, unit int, scale float32) {
	// Two units are on together in (onᵢ + onⱼ − differing)/2 patterns.
	d.column, d.spare = s.across(d.column, unit), append(d.spare[:0], s.on...)
	s.byUnit.AddDiffering(d.spare, d.column, s.on[unit], -1)
	for i, single := range s.single {
		d.fields[i] += scale * (s.joint[int(d.spare[i])>>1] - single - s.single[unit])
	}
}

// meanOn returns how many units the patterns have on, on average and at least 1.
func meanOn(patterns []bitset) int {
	total := len(patterns) / 2
	for _, pattern := range patterns {
		total += pattern.count()
	}
	return max(total/max(len(patterns), 1), 1)
}

// findLosers is findUnstable for a sparse rule: it marks what must flip for just the units with the
// strongest fields to be on. Among equals, one that is on already wins, and then the lowest.
func (d *descent) findLosers() {
	winners := d.taken.Winners
	d.spare, d.candidates = d.spare[:0], d.candidates[:0]
	for _, on := range []bool{true, false} {
		for unit, field := range d.fields[:d.units] {
			switch {
			case d.state.has(unit) != on:
			case d.free.has(unit):
				d.spare, d.candidates = append(d.spare, -field), append(d.candidates, unit)
			case on:
				winners--
			}
		}
	}
	for w, word := range d.state {
		d.unstable[w] = word & d.free[w]
	}
	if winners = min(winners, len(d.spare)); winners > 0 {
		for _, place := range d.selector.Smallest(d.spare, winners).IDs {
			d.unstable.flip(d.candidates[place])
		}
	}
}
