package kernel

import (
	"iter"
	"math"

	"github.com/flymem/flymem/internal/raw"
)

// Tile is the number of rows that Panel.Score handles in one pass over the panel.
const Tile = 4

// Panel holds the rows of a Matrix as columns, laid out for scoring many at once: for each group
// of 16 columns and each four dimensions, 16 × 4 bytes, every one 128 more than its value.
type Panel struct {
	weights        []uint8
	scales, biases []float32
}

// Fill makes a column of each row of m. Where distance is true, a row x scores |c|² - 2x·c against
// column c, which is their squared distance less |x|²; otherwise it scores -x·c.
func (p *Panel) Fill(m *Matrix, distance bool) {
	columns := Pad(m.Len())
	p.weights = raw.Resize(p.weights, columns*m.Width)
	p.scales, p.biases = raw.Resize(p.scales, columns), raw.Resize(p.biases, columns)
	words := raw.As[uint32](p.weights)
	for c := range m.Len() {
		column := words[c/Lanes*Lanes*m.Width/4+c%Lanes:]
		for j, four := range raw.As[uint32](raw.Bytes(m.Row(c))) {
			column[j*Lanes] = four ^ 0x80808080
		}
		p.scales[c], p.biases[c] = -m.Scales[c], 0
		if distance {
			p.scales[c], p.biases[c] = -2*m.Scales[c], m.Squares[c]
		}
	}
	for c := m.Len(); c < columns; c++ {
		p.scales[c], p.biases[c] = 0, float32(math.Inf(1))
	}
}

// AddBiases adds biases[c]*factor to every score of column c.
func (p *Panel) AddBiases(biases []float32, factor float32) {
	for c, bias := range biases {
		p.biases[c] += bias * factor
	}
}

// Close makes a column score +Inf.
func (p *Panel) Close(column int) { p.biases[column] = float32(math.Inf(1)) }

// Len returns the number of columns, padded to a multiple of Align with ones that score +Inf.
func (p *Panel) Len() int { return len(p.scales) }

// Score writes Len scores to out for each row of m from lo to hi. Every tier gives the same bits.
func (p *Panel) Score(out []float32, m *Matrix, lo, hi int) {
	require(m.Width > 0 && m.Width%Align == 0 && len(p.weights) == p.Len()*m.Width && len(out) >= (hi-lo)*p.Len())
	for ; lo+Tile <= hi; lo, out = lo+Tile, out[Tile*p.Len():] {
		scoreFour(out, p.weights, p.scales, p.biases, m.Values[lo*m.Width:][:Tile*m.Width], m.Scales[lo:lo+Tile], m.Sums[lo:lo+Tile])
	}
	for ; lo < hi; lo, out = lo+1, out[p.Len():] {
		scoreOne(out, p.weights, p.scales, p.biases, m.Row(lo), m.Scales[lo:lo+1], m.Sums[lo:lo+1])
	}
}

// ScoreSome fills out with the scores of a row of m, from the column first on. Both that and
// len(out) are multiples of Lanes.
func (p *Panel) ScoreSome(out []float32, m *Matrix, row, first int) {
	require(m.Width > 0 && m.Width%Align == 0 && len(p.weights) == p.Len()*m.Width && (first|len(out))%Lanes == 0)
	end := first + len(out)
	scoreOne(out, p.weights[first*m.Width:end*m.Width], p.scales[first:end], p.biases[first:end], m.Row(row), m.Scales[row:row+1], m.Sums[row:row+1])
}

// Scores yields each row of m from lo to hi with its scores, which it keeps in scratch until the next.
func (p *Panel) Scores(scratch *[]float32, m *Matrix, lo, hi int) iter.Seq2[int, []float32] {
	return func(yield func(int, []float32) bool) {
		*scratch = raw.Resize(*scratch, Tile*p.Len())
		for ; lo < hi; lo += Tile {
			n := min(Tile, hi-lo)
			p.Score(*scratch, m, lo, lo+n)
			for i := range n {
				if !yield(lo+i, (*scratch)[i*p.Len():][:p.Len()]) {
					return
				}
			}
		}
	}
}

func scoreOneGo(out []float32, weights []uint8, scales, biases []float32, x []int8, xScales []float32, xSums []int32) {
	for group := 0; group < len(scales); group += Lanes {
		var dots [Lanes]int32
		for j := 0; j < len(x); j += 4 {
			x0, x1, x2, x3 := int32(x[j]), int32(x[j+1]), int32(x[j+2]), int32(x[j+3])
			w := (*[4 * Lanes]uint8)(weights[group*len(x)+j*Lanes:])
			for c := range dots {
				dots[c] += int32(w[4*c])*x0 + int32(w[4*c+1])*x1 + int32(w[4*c+2])*x2 + int32(w[4*c+3])*x3
			}
		}
		for c, dot := range dots {
			out[group+c] = float32(float32(dot-128*xSums[0])*xScales[0]*scales[group+c]) + biases[group+c]
		}
	}
}

func scoreFourGo(out []float32, weights []uint8, scales, biases []float32, x []int8, xScales []float32, xSums []int32) {
	width := len(x) / Tile
	for r := range Tile {
		scoreOneGo(out[r*len(scales):], weights, scales, biases, x[r*width:][:width], xScales[r:], xSums[r:])
	}
}
