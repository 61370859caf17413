package hopfield

import (
	"slices"

	"github.com/flymem/flymem/internal/kernel"
)

// weights join pairs of units, in whatever form is smallest or fastest.
type weights interface {
	// addColumn adds to each of d.fields its weight from one unit, times scale. It may spoil the
	// unit's own field.
	addColumn(d *descent, unit int, scale float32)
	bytes() int
}

// factored weights give all the fields of a state for less than the sum of their columns costs.
type factored interface {
	// multiply sets d.fields to the weights times d.state, whose units are off or 1.
	multiply(d *descent, off float32)
}

// pairwise is the model with the energy −½ Σ T_ij VᵢVⱼ + Σ UᵢVᵢ.
type pairwise struct {
	weights
	thresholds []float32 // or none
	off        float32
	slack      float32 // how far rounding may move a field from zero
}

// spread adds to the fields the effect of a change in one unit's value.
func (p *pairwise) spread(d *descent, unit int, change float32) {
	own := d.fields[unit]
	p.addColumn(d, unit, change)
	d.fields[unit] = own
}

func (p *pairwise) value(d *descent, unit int) float32 {
	if d.state.has(unit) {
		return 1
	}
	return p.off
}

func (p *pairwise) refresh(d *descent) {
	d.slack = p.slack
	if f, ok := p.weights.(factored); ok {
		f.multiply(d, p.off)
	} else {
		clear(d.fields)
		for unit := range d.units {
			if v := p.value(d, unit); v != 0 {
				p.spread(d, unit, v)
			}
		}
	}
	kernel.AddMultiple(d.fields, p.thresholds, -1)
}

func (p *pairwise) flip(d *descent, units ...int) {
	const columnsPerProduct = 6
	if _, ok := p.weights.(factored); ok && len(units) > columnsPerProduct {
		d.flipBits(units)
		p.refresh(d)
		return
	}
	for _, unit := range units {
		before := p.value(d, unit)
		d.state.flip(unit)
		p.spread(d, unit, p.value(d, unit)-before)
	}
}

// guess takes an unknown unit as 0, which for ±1 states is half way between off and on.
func (p *pairwise) guess(d *descent, unknown bitset) {
	p.refresh(d)
	if p.off == 0 {
		return
	}
	allOff, units := slices.Clone(d.fields), slices.Collect(unknown.all())
	p.flip(d, units...)
	d.flipBits(units)
	for unit, v := range allOff {
		d.fields[unit] = (d.fields[unit] + v) / 2
	}
}

func (p *pairwise) energy(d *descent) float64 {
	var twice float64
	for unit, threshold := range p.thresholds {
		twice += float64(p.value(d, unit) * threshold)
	}
	if h, ok := p.weights.(*hebb); ok {
		return twice - h.pairSum(d, p.off)/2
	}
	for unit, field := range d.fields[:d.units] {
		twice -= float64(p.value(d, unit) * field)
	}
	return twice / 2
}

func (p *pairwise) gap(d *descent, unit int) float64 { return float64((1 - p.off) * d.fields[unit]) }
