package hopfield

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/flymem/flymem/internal/kernel"
)

// denseSlack is the share of the forces on a unit that float32 sums may get wrong.
const denseSlack = 1e-6

// farOff is an overlap too low to count under an exponential.
const farOff = -4 * maxUnits

// dense is the model with the energy −Σ F(x·s), where F is a power or an exponential.
type dense struct {
	*table
	degree  int       // or 0 for an exponential
	beta    float64   // of an exponential
	curve   []float64 // exp(−beta·z), for z from 0 until it is negligible
	repeats []int     // patterns that do not count
	// nearestOnly lets only the nearest patterns pull. Otherwise two that are one flip further off
	// can together draw a state away from the nearest. Each flip still lowers the energy.
	nearestOnly bool
}

func newExponential(t *table, beta float64) *dense {
	m := &dense{table: t, beta: beta}
	for z := 0; z < 2*t.units+5 && beta*float64(z-4) < 50; z++ {
		m.curve = append(m.curve, math.Exp(-beta*float64(z)))
	}
	return m
}

func (m *dense) bytes() int { return 8 * len(m.curve) }

// height returns F(z) for a power, and F(z)/F(top + 2) for an exponential, which cannot overflow.
func (m *dense) height(z, top float32) float64 {
	if m.degree != 0 {
		power := 1.0
		for range m.degree {
			power *= float64(z)
		}
		return power
	}
	if below := int(top + 2 - z); below < len(m.curve) {
		return m.curve[below]
	}
	return 0
}

// measure returns the overlaps of d.state. A repeat is put too far off to count.
func (m *dense) measure(d *descent) []float32 {
	m.overlaps(d.overlaps, d.state)
	for _, p := range m.repeats {
		d.overlaps[p] = farOff
	}
	return d.overlaps[:m.count]
}

// scale returns the largest overlap, and a factor that brings the heights near it to about 1.
func (m *dense) scale(overlaps []float32) (top float32, factor float64) {
	switch {
	case m.degree != 0:
		return 0, 1 / m.height(kernel.MaxAbs(overlaps)+2, 0)
	case len(overlaps) == 0:
		return -infinity, 1
	}
	return overlaps[argMax(overlaps)], 1 / m.curve[2]
}

// argMax returns the place of the first largest value.
func argMax(values []float32) int {
	kernel.Scale(values, -1)
	defer kernel.Scale(values, -1)
	return kernel.ArgMin(values)
}

// counting marks the patterns whose height is not zero at the state or a flip from it. Under an
// exponential they are few.
func (m *dense) counting(d *descent, top float32) bitset {
	least := -infinity
	if m.degree == 0 {
		least = top - float32(len(m.curve))
	}
	kernel.PackWithin(d.near, d.overlaps[:m.count], least, infinity)
	return d.near
}

// refresh weighs, for each unit, what a flip would lose with the patterns that agree with it against
// what it would gain with the others. Keeping the two apart avoids a difference of large numbers.
func (m *dense) refresh(d *descent) {
	overlaps := m.measure(d)
	top, factor := m.scale(overlaps)
	var losses float64
	var last int // of the patterns that pull
	d.pulling = 0
	clear(d.set)
	clear(d.unset)
	for p := range m.counting(d, top).all() {
		z := overlaps[p]
		if m.nearestOnly && z < top {
			continue
		}
		here := m.height(z, top)
		loss, gain := factor*(here-m.height(z-2, top)), factor*(m.height(z+2, top)-here)
		d.set[p], d.unset[p] = float32(loss), float32(-gain)
		if losses += math.Abs(loss); gain != 0 {
			d.pulling, last = d.pulling+1, p
		}
	}
	d.slack = float32(denseSlack * losses)
	if d.spare == nil {
		d.spare = make([]float32, len(d.fields))
	}
	// The fields are right for the units that are on, and the spare ones, negated, for those that are off.
	if m.alone(d) {
		d.column = appendString(d.column[:0], m.byPattern, last)
		clear(d.fields)
		clear(d.spare)
		kernel.AddByBit(d.fields, d.column, d.unset[last], d.set[last])
		kernel.AddByBit(d.spare, d.column, d.set[last], d.unset[last])
	} else {
		m.byUnit.SumPicked(d.fields, d.unset, d.set, d.tables)
		m.byUnit.SumPicked(d.spare, d.set, d.unset, d.tables)
	}
	kernel.NegateWhereUnset(d.fields, d.spare, d.state)
}

// alone reports whether just one pattern pulls, under an exponential.
func (m *dense) alone(d *descent) bool { return m.degree == 0 && d.pulling == 1 }

// flip leaves the fields while one pattern pulls alone. A step towards it only
// widens its lead, so they keep their signs, and nothing reads their sizes.
func (m *dense) flip(d *descent, units ...int) {
	d.flipBits(units)
	against := func(unit int) bool { return d.state.has(unit) != (d.fields[unit] > 0) }
	if !m.alone(d) || slices.ContainsFunc(units, against) {
		m.refresh(d)
	}
}

func (m *dense) guess(d *descent, unknown bitset) {
	allOff, units := slices.Clone(m.measure(d)), slices.Collect(unknown.all())
	d.flipBits(units)
	overlaps := m.measure(d)
	d.flipBits(units)
	for p, z := range allOff {
		overlaps[p] = (overlaps[p] + z) / 2
	}
	top, factor := m.scale(overlaps)
	if m.nearestOnly {
		keepOneOf(d.random, overlaps, top)
	}
	d.slack = 0
	for p, z := range overlaps {
		pull := float32(factor * (m.height(z+1, top) - m.height(z-1, top)))
		d.set[p], d.unset[p] = pull, -pull
		d.slack += denseSlack * max(pull, -pull)
	}
	m.byUnit.SumPicked(d.fields, d.unset, d.set, d.tables)
}

// keepOneOf puts all the overlaps far off but one of those equal to top, picked at random. A mix of
// the patterns that fit a cue equally well may be nearer to one that fits it worse.
func keepOneOf(random *rand.Rand, overlaps []float32, top float32) {
	kept, equals := 0, 0
	for p, z := range overlaps {
		if overlaps[p] = farOff; z != top {
			continue
		}
		if equals++; random.IntN(equals) == 0 {
			kept = p
		}
	}
	if equals > 0 {
		overlaps[kept] = top
	}
}

// energy leaves the overlaps of d.state in d.overlaps.
func (m *dense) energy(d *descent) float64 {
	overlaps := m.measure(d)
	top, factor := m.scale(overlaps)
	var sum float64
	for p := range m.counting(d, top).all() {
		sum += m.height(overlaps[p], top)
	}
	if m.degree != 0 || m.count == 0 {
		return -sum
	}
	return -float64(top) - math.Log(sum*factor)/m.beta
}

func (m *dense) gap(d *descent, unit int) float64 {
	here := m.energy(d)
	d.state.flip(unit)
	there := m.energy(d)
	if d.state.flip(unit); d.state.has(unit) {
		return there - here
	}
	return here - there
}
