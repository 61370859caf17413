package hopfield

import (
	"fmt"
	"slices"

	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/raw"
)

// matrix holds rows of one width. As weights, row j is what unit j sends to the others, and both
// sides are padded to a multiple of kernel.Align.
type matrix struct {
	values []float32
	width  int
}

func newMatrix(rows, width int) matrix { return matrix{raw.MakeHot[float32](rows * width), width} }

func newSquare(units int) (matrix, error) {
	if err := checkRoom(units, float64(units)*float64(units)); err != nil {
		return matrix{}, err
	}
	return newMatrix(kernel.Pad(units), kernel.Pad(units)), nil
}

func (m matrix) row(i int) []float32 { return m.values[i*m.width:][:m.width:m.width] }

func (m matrix) rows() [][]float32 { return slices.Collect(slices.Chunk(m.values, m.width)) }

func (m matrix) bytes() int { return 4 * len(m.values) }

func (m matrix) addColumn(d *descent, unit int, scale float32) {
	kernel.AddMultiple(d.fields, m.row(unit), scale)
}

func givenWeights(given [][]float32) (matrix, error) {
	for i, row := range given {
		switch {
		case len(row) != len(given):
			return matrix{}, fmt.Errorf("weights: row %d has %d values, want %d", i, len(row), len(given))
		case !finite(kernel.SumSquares(row)):
			return matrix{}, fmt.Errorf("weights: row %d has a value that is not finite", i)
		case row[i] != 0:
			return matrix{}, fmt.Errorf("weights: row %d has %v on the diagonal, want 0", i, row[i])
		}
	}
	m, err := newSquare(len(given))
	if err != nil {
		return m, err
	}
	for i, row := range given {
		for j, weight := range row {
			m.row(j)[i] = weight
		}
	}
	return m, nil
}

// lowRank is the symmetric weights Σ leftₖ rightₖᵀ, less their diagonal.
type lowRank struct {
	left, right [][]float32
	diagonal    []float32
}

// maxFormed is the most units, 64 MiB of weights, for which speed counts for more than room.
const maxFormed = 4096

// outerSum returns the weights of a lowRank, formed in full unless that is wasteful. left and right
// hold the same rows, in some order.
func outerSum(units int, left, right [][]float32) (weights, error) {
	if len(left) == 0 || units > maxFormed && len(left) < units/2 {
		diagonal := make([]float32, kernel.Pad(units))
		for k := range left {
			for unit, v := range left[k] {
				diagonal[unit] += v * right[k][unit]
			}
		}
		return lowRank{left, right, diagonal}, nil
	}
	m, err := newSquare(units)
	if err == nil {
		new(kernel.Multiplier).Symmetric(m.values, left, right)
	}
	return m, err
}

func (l lowRank) bytes() int { return 4 * (len(l.left) + 1) * len(l.diagonal) }

func (l lowRank) addColumn(d *descent, unit int, scale float32) {
	for k, row := range l.left {
		kernel.AddMultiple(d.fields, row, scale*l.right[k][unit])
	}
}

func (l lowRank) multiply(d *descent, off float32) {
	l.times(d.fields, d.state.values(d.units, off))
}

// times sets dst to the weights times x.
func (l lowRank) times(dst, x []float32) {
	clear(dst)
	for k, row := range l.left {
		kernel.AddMultiple(dst, row, kernel.Inner(x, l.right[k]))
	}
	for unit, v := range x {
		dst[unit] -= l.diagonal[unit] * v
	}
}
