package flyhash

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"
)

// Inverse maps expansions and tags back to rows. What centring took from a row
// is lost, so it gives x − mean(x), or for a learned circuit x less its
// [Circuit.Centre]. Make one with [Circuit.Inverse]. It is safe for concurrent use.
type Inverse struct {
	circuit *Circuit
	factors factors
	rough   func() *rough // the factors in float32, made for the first guess
}

// maxInverseInputs bounds AᵀA to 512 MiB.
const maxInverseInputs = 1 << 13

// Inverse factorises AᵀA, once, in float64. It takes 8 × inputs² bytes however
// many cells there are, and a quarter more to guess. It refuses more than 8,192 inputs.
func (c *Circuit) Inverse(ctx context.Context) (*Inverse, error) {
	if !c.made() {
		return nil, errUnwired
	}
	if c.inputs > maxInverseInputs {
		return nil, fmt.Errorf("the circuit has %d inputs, and at most %d can be inverted", c.inputs, maxInverseInputs)
	}
	gram, err := c.gram(ctx)
	if err != nil {
		return nil, err
	}
	factors, ok := factorise(gram, c.inputs)
	if !ok {
		return nil, errors.New("the circuit's matrix is too ill-conditioned to invert")
	}
	return &Inverse{c, factors, sync.OnceValue(factors.rounded)}, nil
}

// Rank returns the rank of the circuit's matrix. If that is below the number of
// inputs, many rows have the same expansion, and Solve gives the shortest.
func (v *Inverse) Rank() int { return v.factors.u.Rows }

// Solve returns A⁺y, the row whose expansion is nearest to y. At full rank it
// undoes [Circuit.Expand] exactly, but for rounding.
func (v *Inverse) Solve(y []float32) ([]float32, error) {
	if v.circuit == nil {
		return nil, errUnwired
	}
	if err := checkRow(y, v.circuit.options.Cells, math.MaxFloat32); err != nil {
		return nil, fmt.Errorf("not an expansion of this circuit: %w", err)
	}
	x, reader := make([]float64, v.circuit.inputs), v.circuit.newCellReader()
	for cell, sum := range y {
		reader.add(x, cell, float64(sum))
	}
	v.factors.solve(x)
	return rounded(x, 1)
}

func rounded(x []float64, factor float64) ([]float32, error) {
	if !(floats.Norm(x, math.Inf(1))*factor <= math.MaxFloat32) {
		return nil, errors.New("the row is too large for float32")
	}
	return scaled(x, factor), nil
}
