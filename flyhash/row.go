package flyhash

import (
	"fmt"
	"math"

	"github.com/flymem/flymem/internal/raw"
)

// SparseRow is a row given by the values that are not zero. The inputs may come
// in any order, and the values of one that is repeated add up.
type SparseRow struct {
	Inputs []uint32
	Values []float32
}

// denseRow and SparseRow are the two forms of a row.
type (
	denseRow = []float32
	anyRow   interface{ denseRow | SparseRow }
)

// densify returns row as a slice, which may lie in scratch.
func densify[R anyRow](row R, inputs int, scratch *[]float32) ([]float32, error) {
	sparse, ok := any(row).(SparseRow)
	if !ok {
		return any(row).(denseRow), nil
	}
	if len(sparse.Inputs) != len(sparse.Values) {
		return nil, fmt.Errorf("a sparse row has %d inputs and %d values", len(sparse.Inputs), len(sparse.Values))
	}
	*scratch = raw.Resize(*scratch, inputs)
	clear(*scratch)
	for i, input := range sparse.Inputs {
		if input >= uint32(inputs) {
			return nil, fmt.Errorf("no input %d in a row of %d", input, inputs)
		}
		(*scratch)[input] += sparse.Values[i]
	}
	return *scratch, nil
}

func checkRow(row []float32, inputs int, limit float32) error {
	if len(row) != inputs {
		return fmt.Errorf("got %d inputs, want %d", len(row), inputs)
	}
	const sign = 1 << 31
	for i, v := range row {
		if math.Float32bits(v)&^sign > math.Float32bits(limit) { // as NaN is
			return fmt.Errorf("input %d is %v, want a number within ±%.2g", i, v, limit)
		}
	}
	return nil
}

// limit is the largest magnitude in a row that cannot overflow a sum. Centring
// can double a magnitude, and so can the rounding of a long sum.
func limit(gain float64) float32 { return float32(math.MaxFloat32 / (4 * max(gain, 1))) }

// recentre checks a row and sets dst[i*stride] to its centre less row[i]. The sign
// is reversed here, where it costs nothing, because selection keeps the smallest.
func (c *Circuit) recentre(dst []float32, stride int, row []float32) error {
	if err := checkRow(row, c.inputs, limit(c.gain)); err != nil {
		return err
	}
	if c.centre != nil {
		for i, v := range row {
			dst[i*stride] = c.centre[i] - v
		}
		return nil
	}
	mean := meanOf(row)
	for i, v := range row {
		dst[i*stride] = float32(mean - float64(v))
	}
	return nil
}

func meanOf[F float32 | float64](row []F) float64 {
	var sum float64
	for _, v := range row {
		sum += float64(v)
	}
	return sum / float64(len(row))
}
