package hopfield

import (
	"sync"

	"github.com/flymem/flymem/internal/kernel"
)

// hebb is the weights T = XᵀX − P·I, which it never forms. A column of T is the number of patterns
// in which two units agree less the number in which they differ, and TV = Xᵀ(XV) − P·V.
type hebb struct {
	*table
	allOff   []float32     // the overlaps of the state in which no unit is on
	unitRows func() bitset // byUnit again, with each unit's words together; only random updates need it
}

func newHebb(t *table, pairs *pairwise) *pairwise {
	h := &hebb{table: t, allOff: make([]float32, kernel.Pad(t.count))}
	h.unitRows = sync.OnceValue(func() bitset {
		rows := make(bitset, t.units*t.byUnit.Words())
		for unit := range t.units {
			t.across(rows[unit*t.byUnit.Words():], unit)
		}
		return rows
	})
	t.overlaps(h.allOff, newBitset(t.units))
	pairs.weights = h
	return pairs
}

func (h *hebb) bytes() int { return 4 * (len(h.allOff) + h.units*h.byUnit.Words()) }

func (h *hebb) addColumn(d *descent, unit int, scale float32) {
	d.column = h.across(d.column, unit)
	h.byUnit.AddDiffering(d.fields, d.column, scale*float32(h.count), -2*scale)
}

// project sets d.overlaps to XV.
func (h *hebb) project(d *descent, off float32) {
	h.overlaps(d.overlaps, d.state)
	if off == 0 {
		for p, v := range h.allOff {
			d.overlaps[p] = (d.overlaps[p] - v) / 2
		}
	}
}

func (h *hebb) multiply(d *descent, off float32) {
	h.project(d, off)
	clear(d.unset)
	kernel.AddMultiple(d.unset, d.overlaps, -1)
	h.byUnit.SumPicked(d.fields, d.unset, d.overlaps, d.tables)
	kernel.AddByBit(d.fields, d.state, -off*float32(h.count), -float32(h.count))
}

// pairSum returns Σ T_ij VᵢVⱼ.
func (h *hebb) pairSum(d *descent, off float32) float64 {
	h.project(d, off)
	squares := h.units
	if off == 0 {
		squares = d.state.count()
	}
	return kernel.SumSquares(d.overlaps) - float64(h.count*squares)
}

func clippedHebb(t *table) (weights, error) {
	w, err := newSquare(t.units)
	if err != nil {
		return nil, err
	}
	var column bitset
	for unit := range t.units {
		row := w.row(unit)
		column = t.across(column, unit)
		t.byUnit.AddDiffering(row, column, float32(t.count), -2)
		above, below := newBitset(t.units), newBitset(t.units)
		kernel.PackWithin(above, row, 1, infinity)
		kernel.PackWithin(below, row, -infinity, -1)
		clear(row)
		kernel.AddByBit(row, above, 0, 1)
		kernel.AddByBit(row, below, 0, -1)
	}
	return w, nil
}
