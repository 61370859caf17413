package hopfield

import "github.com/flymem/flymem/internal/kernel"

// table holds binary patterns twice: to compare a state with every pattern, and a unit with every unit.
type table struct {
	units, count      int
	byPattern, byUnit kernel.BitPanel
}

func newTable(units int, patterns []bitset) *table {
	words, groups := kernel.Pad(units)/32, (len(patterns)+31)/32
	t := &table{units, len(patterns), kernel.NewBitPanel(len(patterns), words), kernel.NewBitPanel(units, groups)}
	for group := range groups {
		members := patterns[32*group : min(32*group+32, len(patterns))]
		for w := range words {
			square := t.byPattern.Run(32*group, w)
			for i, pattern := range members {
				square[i] = pattern[w]
			}
			kernel.TransposeBits(t.byUnit.Run(32*w, group), square)
		}
	}
	return t
}

func (t *table) bytes() int { return t.byPattern.Bytes() + t.byUnit.Bytes() }

// overlaps sets dst, which has kernel.Pad(t.count) values, to x·s for each pattern x, all read as ±1.
func (t *table) overlaps(dst []float32, state bitset) {
	clear(dst)
	t.byPattern.AddDiffering(dst, state, float32(t.units), -2)
	clear(dst[t.count:])
}

// across returns a unit's bit in each pattern, in the memory of buffer.
func (t *table) across(buffer bitset, unit int) bitset {
	return appendString(buffer[:0], t.byUnit, unit)
}

func appendString(buffer bitset, panel kernel.BitPanel, i int) bitset {
	for w := range panel.Words() {
		buffer = append(buffer, panel.Run(i, w)[0])
	}
	return buffer
}

// signs returns patterns as rows of ±1, padded with zeros.
func signs(units int, patterns []bitset) [][]float32 {
	rows := newMatrix(len(patterns), kernel.Pad(units)).rows()
	for p, pattern := range patterns {
		kernel.AddByBit(rows[p][:units], pattern, -1, 1)
	}
	return rows
}
