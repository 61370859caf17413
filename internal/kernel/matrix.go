package kernel

import (
	"math"

	"github.com/flymem/flymem/internal/raw"
)

// Matrix holds rows rounded to int8, each with a scale of its own. No value is -128.
type Matrix struct {
	Width   int       // values in a row, a multiple of Align
	Values  []int8    // row after row
	Scales  []float32 // a row stands for its values times its scale
	Sums    []int32   // the sum of a row's values
	Squares []float32 // the squared length of a row as rounded
	Errors  []float32 // the distance that rounding moved a row
}

// NewMatrix returns rows of zeros.
func NewMatrix(rows, width int) (m Matrix) {
	m.Resize(rows, width)
	return m
}

// Resize gives m another shape, in its own memory if that is enough. Its rows are then undefined.
func (m *Matrix) Resize(rows, width int) {
	m.Width, m.Values, m.Sums = width, raw.Resize(m.Values, rows*width), raw.Resize(m.Sums, rows)
	m.Scales, m.Squares, m.Errors = raw.Resize(m.Scales, rows), raw.Resize(m.Squares, rows), raw.Resize(m.Errors, rows)
}

// Len returns the number of rows.
func (m *Matrix) Len() int { return len(m.Scales) }

// Row returns the values of row i.
func (m *Matrix) Row(i int) []int8 { return m.Values[i*m.Width:][:m.Width] }

// Set rounds x, which has Width finite values, into row i.
func (m *Matrix) Set(i int, x []float32) {
	scale := max(MaxAbs(x), 1e-30) / math.MaxInt8
	sum, squares, lost := Round(m.Row(i), x[:m.Width], 1/scale)
	m.Scales[i], m.Sums[i], m.Squares[i] = scale, int32(sum), squares*scale*scale
	m.Errors[i] = float32(math.Sqrt(float64(lost))) * scale
}

// Copy makes row i the same as a row of another Matrix.
func (m *Matrix) Copy(i int, from *Matrix, row int) {
	copy(m.Row(i), from.Row(row))
	m.Scales[i], m.Sums[i], m.Squares[i], m.Errors[i] = from.Scales[row], from.Sums[row], from.Squares[row], from.Errors[row]
}

// Get sets x to row i as rounded.
func (m *Matrix) Get(i int, x []float32) {
	clear(x[:m.Width])
	AddScaled(x, m.Row(i), m.Scales[i])
}
