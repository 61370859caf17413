package kernel

import (
	"slices"
	"sync"

	"github.com/flymem/flymem/internal/raw"
)

// span is the number of cells whose sums a single row keeps in AVX-512 registers at once.
const span = 8 * Lanes

func spans(cells int) int { return (cells + span - 1) / span }

// Wiring is a sparse matrix of zeros and ones. A cell adds its inputs one by one in ascending
// order, so every tier gives the same bits, and so do Project and ProjectBlock. A row has one more
// value than there are inputs, which must be zero. Once connected, it is safe for concurrent use.
type Wiring struct {
	inputs int
	fanIns []uint32
	// Each group of Lanes cells has lines, from starts[group] to starts[group+1]. A line names one
	// input of every cell, or the zero if the cell has no more. An input is named by its offset in a
	// block, which is its number times Lanes.
	offsets, starts []uint32
	// masks holds, for each span of cells and each input, a bit for each cell that takes the input.
	masks     []uint16
	makeMasks sync.Once
}

// NewWiring returns cells with the given numbers of inputs, and keeps fanIns. Every cell must then
// be connected. inputs is below 2²⁸, and the sum of fanIns below 2³².
func NewWiring(inputs int, fanIns []uint32) *Wiring {
	require(inputs > 0 && inputs < 1<<28)
	w := &Wiring{inputs: inputs, fanIns: fanIns, starts: []uint32{0}}
	var lines uint32
	for group := range slices.Chunk(fanIns, Lanes) {
		lines += slices.Max(group)
		w.starts = append(w.starts, lines)
	}
	w.offsets = raw.Make[uint32](int(lines) * Lanes)
	return w
}

// Len returns the room that one row's sums need. It is an odd number of cache lines, so that the
// rows of a block do not compete for the same ones.
func (w *Wiring) Len() int { return spans(len(w.fanIns))*span + Lanes }

// Connect sets the inputs of a cell, which ascend. Different cells may be connected at once.
func (w *Wiring) Connect(cell int, inputs []uint32) {
	require(len(inputs) == int(w.fanIns[cell]) && (len(inputs) == 0 || slices.Max(inputs) < uint32(w.inputs)))
	lines, i := w.lines(cell/Lanes), cell%Lanes
	for _, input := range inputs {
		lines[i] = input * Lanes
		i += Lanes
	}
	for ; i < len(lines); i += Lanes {
		lines[i] = uint32(w.inputs) * Lanes
	}
}

// AppendInputs appends the inputs of a cell to dst.
func (w *Wiring) AppendInputs(dst []uint32, cell int) []uint32 {
	lines := w.lines(cell / Lanes)
	for i := range int(w.fanIns[cell]) {
		dst = append(dst, lines[i*Lanes+cell%Lanes]/Lanes)
	}
	return dst
}

func (w *Wiring) lines(group int) []uint32 {
	return w.offsets[int(w.starts[group])*Lanes : int(w.starts[group+1])*Lanes]
}

// Project writes the sums of one row to out, which has room for Len. Its first call may allocate.
func (w *Wiring) Project(out, x []float32) {
	// A gather takes about as long as this many masked additions.
	const gatherCost = 24
	if active != AVX512 || w.inputs*(len(w.starts)-1) > gatherCost*len(w.offsets)/Lanes {
		projectOne(out[:w.Len()], w.offsets, w.starts, x[:w.inputs+1])
		return
	}
	w.makeMasks.Do(w.fillMasks)
	projectMasked(out[:w.Len()-Lanes], w.masks, x[:w.inputs])
}

func (w *Wiring) fillMasks() {
	const words = span / Lanes
	w.masks = raw.Make[uint16](spans(len(w.fanIns)) * w.inputs * words)
	var inputs []uint32
	for cell := range w.fanIns {
		inputs = w.AppendInputs(inputs[:0], cell)
		for _, input := range inputs {
			w.masks[(cell/span*w.inputs+int(input))*words+cell%span/Lanes] |= 1 << (cell % Lanes)
		}
	}
}

// ProjectBlock writes to out the sums of each of Lanes rows, Len apart. The rows lie side by side
// in block: input i of row r is block[i*Lanes+r].
func (w *Wiring) ProjectBlock(out, block []float32) {
	projectBlock(out[:Lanes*w.Len()], w.offsets, w.starts, block[:Lanes*(w.inputs+1)])
}

func projectOneGo(out []float32, offsets, starts []uint32, x []float32) {
	for group, end := range starts[1:] {
		var sums [Lanes]float32
		for line := int(starts[group]); line < int(end); line++ {
			for c, offset := range (*[Lanes]uint32)(offsets[line*Lanes:]) {
				sums[c] += x[offset/Lanes]
			}
		}
		copy(out[group*Lanes:], sums[:])
	}
}

func projectMaskedGo(out []float32, masks []uint16, x []float32) {
	clear(out)
	for cell := range out {
		for i, v := range x {
			if masks[((cell/span*len(x)+i)*span+cell%span)/Lanes]>>(cell%Lanes)&1 == 1 {
				out[cell] += v
			}
		}
	}
}

func projectBlockGo(out []float32, offsets, starts []uint32, x []float32) {
	stride := len(out) / Lanes
	for cell := range (len(starts) - 1) * Lanes {
		var sums [Lanes]float32
		for line := int(starts[cell/Lanes]); line < int(starts[cell/Lanes+1]); line++ {
			for r, v := range (*[Lanes]float32)(x[offsets[line*Lanes+cell%Lanes]:]) {
				sums[r] += v
			}
		}
		for r, sum := range sums {
			out[r*stride+cell] = sum
		}
	}
}
