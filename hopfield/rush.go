package hopfield

import "github.com/flymem/flymem/internal/kernel"

// rush makes the first random updates under Hebb's rule, while many units are unstable. Keeping
// every field costs N·P for each flip. Keeping XV instead, and working out a field only when its
// unit is picked, costs P for each pick, which is less until most picks change nothing.
func (d *descent) rush(limit int) {
	const (
		rare       = 32   // one unit in this many
		leastUnits = 2048 // below which the fields are cheap enough
	)
	p, _ := d.model.(*pairwise)
	if p == nil || d.units < leastUnits || d.how.Order != Random || d.how.Tie != TieStay {
		return
	}
	h, _ := p.weights.(*hebb)
	if h == nil || d.findUnstable()*rare < d.units {
		return
	}
	h.project(d, p.off)
	words, unitRows := h.byUnit.Words(), h.unitRows()
	sums := d.set[:32*words]
	copy(sums, d.overlaps)
	for misses := 0; misses < 4*d.units/rare && d.steps < limit; misses++ {
		unit := d.random.IntN(d.units)
		value, across := p.value(d, unit), unitRows[unit*words:][:words]
		field := kernel.SumSigned(sums, across) - float32(h.count)*value
		if len(p.thresholds) > 0 {
			field -= p.thresholds[unit]
		}
		if change := 1 + p.off - 2*value; change*field > 0 && d.free.has(unit) {
			kernel.AddByBit(sums[:h.count], across, -change, change)
			d.state.flip(unit)
			d.steps, misses = d.steps+1, 0
			d.report(unit)
		}
	}
	p.refresh(d)
}
