package flyhash

import (
	"context"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
)

// cellReader adds cells' rows of the matrix A to vectors. It is not safe for concurrent use.
type cellReader struct {
	circuit *Circuit
	inputs  []uint32
	weights []float32
}

func (c *Circuit) newCellReader() *cellReader {
	return &cellReader{circuit: c, weights: make([]float32, c.inputs)}
}

// add adds factor times a cell's weights to sum.
func (r *cellReader) add(sum []float64, cell int, factor float64) {
	if factor == 0 {
		return
	}
	if r.circuit.wiring != nil {
		r.inputs = r.circuit.wiring.AppendInputs(r.inputs[:0], cell)
		for _, input := range r.inputs {
			sum[input] += factor
		}
		return
	}
	r.circuit.weights.Get(cell, r.weights)
	for i, weight := range r.weights {
		sum[i] += factor * float64(weight)
	}
}

// gram returns the upper triangle of AᵀA, which it sums a cell at a time.
func (c *Circuit) gram(ctx context.Context) ([]float64, error) {
	d, reader := c.inputs, c.newCellReader()
	gram, weights := make([]float64, d*d), make([]float64, d)
	for cell := 0; cell < c.options.Cells && ctx.Err() == nil; cell++ {
		clear(weights)
		reader.add(weights, cell, 1)
		if c.wiring == nil {
			blas64.Syr(1, vector(weights), upper(gram, d))
		}
		for i, input := range reader.inputs {
			row := gram[int(input)*d:][:d]
			for _, other := range reader.inputs[i:] {
				row[other]++
			}
		}
	}
	return gram, ctx.Err()
}

func vector(x []float64) blas64.Vector { return blas64.Vector{N: len(x), Inc: 1, Data: x} }

func upper(values []float64, n int) blas64.Symmetric {
	return blas64.Symmetric{Uplo: blas.Upper, N: n, Stride: n, Data: values}
}
