package kernel

import "github.com/flymem/flymem/internal/raw"

// Wiring is a sparse matrix of zeros and ones: each cell adds up the same number of inputs.
// A cell adds them one by one in the order given to Connect, so every tier gives the same bits,
// and so do Project and ProjectBlock.
type Wiring struct {
	inputs, fanIn int
	// For each group of Lanes cells there are fanIn lines, each naming one input of every cell.
	// An input is named by its offset in a block, which is its number times Lanes.
	offsets []uint32
}

// NewWiring returns cells that each take input 0, fanIn times. inputs is below 2²⁸.
func NewWiring(cells, inputs, fanIn int) Wiring {
	require(inputs > 0 && inputs < 1<<28 && fanIn > 0)
	groups := (cells + Lanes - 1) / Lanes
	return Wiring{inputs, fanIn, raw.Make[uint32](groups * fanIn * Lanes)}
}

// Len returns the number of cells, padded to a multiple of Lanes.
func (w *Wiring) Len() int { return len(w.offsets) / w.fanIn }

// Connect sets the inputs of a cell.
func (w *Wiring) Connect(cell int, inputs []uint32) {
	require(len(inputs) == w.fanIn)
	column := w.column(cell)
	for i, input := range inputs {
		require(input < uint32(w.inputs))
		column[i*Lanes] = input * Lanes
	}
}

// Input returns the i-th input of a cell.
func (w *Wiring) Input(cell, i int) int { return int(w.column(cell)[i*Lanes] / Lanes) }

func (w *Wiring) column(cell int) []uint32 { return w.offsets[cell/Lanes*Lanes*w.fanIn+cell%Lanes:] }

// Project writes to out the Len sums of one row.
func (w *Wiring) Project(out, x []float32) {
	projectOne(out[:w.Len()], w.offsets, w.fanIn, x[:w.inputs])
}

// ProjectBlock writes to out the Len sums of each of Lanes rows, row after row. The rows lie side
// by side in block: input i of row r is block[i*Lanes+r].
func (w *Wiring) ProjectBlock(out, block []float32) {
	projectBlock(out[:Lanes*w.Len()], w.offsets, w.fanIn, block[:Lanes*w.inputs])
}

func projectOneGo(out []float32, offsets []uint32, fanIn int, x []float32) {
	clear(out)
	for group := 0; group < len(out); group += Lanes {
		sums := (*[Lanes]float32)(out[group:])
		for i := range fanIn {
			for c, offset := range (*[Lanes]uint32)(offsets[group*fanIn+i*Lanes:]) {
				sums[c] += x[offset/Lanes]
			}
		}
	}
}

func projectBlockGo(out []float32, offsets []uint32, fanIn int, x []float32) {
	w, cells := Wiring{fanIn: fanIn, offsets: offsets}, len(out)/Lanes
	for cell := range cells {
		var sums [Lanes]float32
		column := w.column(cell)
		for i := range fanIn {
			for r, v := range (*[Lanes]float32)(x[column[i*Lanes]:]) {
				sums[r] += v
			}
		}
		for r, sum := range sums {
			out[r*cells+cell] = sum
		}
	}
}
