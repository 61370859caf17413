package kernel

import "github.com/flymem/flymem/internal/raw"

// Weights is a dense matrix. A cell rounds each product and adds them in the order of the inputs,
// so every tier gives the same bits.
type Weights struct {
	inputs int
	values []float32 // for each span of cells and each input, a weight for each cell
}

// NewWeights returns cells whose weights are zero.
func NewWeights(cells, inputs int) *Weights {
	require(inputs > 0)
	return &Weights{inputs, raw.Make[float32](spans(cells) * span * inputs)}
}

// Len returns the room that one row's sums need.
func (w *Weights) Len() int { return len(w.values) / w.inputs }

func (w *Weights) column(cell int) []float32 { return w.values[cell/span*span*w.inputs+cell%span:] }

// Set sets the weights of a cell.
func (w *Weights) Set(cell int, weights []float32) {
	column := w.column(cell)
	for i, weight := range weights[:w.inputs] {
		column[i*span] = weight
	}
}

// Get copies the weights of a cell to dst.
func (w *Weights) Get(cell int, dst []float32) {
	column := w.column(cell)
	for i := range w.inputs {
		dst[i] = column[i*span]
	}
}

// Scaled returns a copy in which the weights of each input are multiplied by its factor.
func (w *Weights) Scaled(factors []float32) *Weights {
	scaled := NewWeights(w.Len(), w.inputs)
	for run := range len(w.values) / span {
		AddMultiple(scaled.values[run*span:], w.values[run*span:][:span], factors[run%w.inputs])
	}
	return scaled
}

// Project writes the Len sums of one row to out.
func (w *Weights) Project(out, x []float32) { projectWeighted(out[:w.Len()], w.values, x[:w.inputs]) }

func projectWeightedGo(out, weights, x []float32) {
	clear(out)
	for first := 0; first < len(out); first += span {
		sums := (*[span]float32)(out[first:])
		for i, v := range x {
			for c, weight := range (*[span]float32)(weights[first*len(x)+i*span:]) {
				sums[c] += float32(weight * v)
			}
		}
	}
}
