package kernel

import "github.com/flymem/flymem/internal/raw"

// AddMultiple adds x[i]*factor to dst[i].
func AddMultiple(dst, x []float32, factor float32) { addMultiple(dst[:len(x)], x, factor) }

func addMultipleGo(dst, x []float32, factor float32) {
	for i, v := range x {
		dst[i] += v * factor
	}
}

// Inner returns the inner product of a and b.
func Inner(a, b []float32) float32 { return inner(a, b[:len(a)]) }

func innerGo(a, b []float32) float32 {
	var sum float64
	for i, v := range a {
		sum += float64(v) * float64(b[i])
	}
	return float32(sum)
}

// Multiplier computes AᵀB for matrices given as lists of rows: at least one, as many in A as in B,
// of lengths that are multiples of Align. The zero value is ready to use. It is not safe for
// concurrent use.
type Multiplier struct{ a, b, tile []float32 }

// Product sets dst to AᵀB, row after row.
func (m *Multiplier) Product(dst []float32, a, b [][]float32) { m.multiply(dst, a, b, false) }

// Symmetric is Product, in half the time, for a product that is known to be symmetric.
func (m *Multiplier) Symmetric(dst []float32, a, b [][]float32) { m.multiply(dst, a, b, true) }

func (m *Multiplier) multiply(dst []float32, a, b [][]float32, symmetric bool) {
	const part = 64 * Align // of a strip: two of them stay in the first-level cache
	height, width, strip := len(a[0]), len(b[0]), len(a)*Align
	require(len(a) == len(b) && height%Align == 0 && width%Align == 0 && len(dst) == height*width)
	m.a, m.b, m.tile = inStrips(m.a, a), inStrips(m.b, b), raw.Resize(m.tile, Align*Align)
	tile := (*[Align * Align]float32)(m.tile)
	for i := 0; i < height; i += Align {
		for j := 0; j < width && (!symmetric || j <= i); j += Align {
			clear(m.tile)
			left, right := m.a[i*len(a):][:strip], m.b[j*len(a):][:strip]
			for k := 0; k < strip; k += part {
				addOuters(m.tile, left[k:min(k+part, strip)], right[k:min(k+part, strip)])
			}
			for r := range Align {
				copy(dst[(i+r)*width+j:], tile[r*Align:][:Align])
			}
			if symmetric {
				mirror(dst[j*width+i:], width, tile, i == j)
			}
		}
	}
}

// mirror writes the transpose of tile to dst, or on the diagonal just its upper half.
func mirror(dst []float32, width int, tile *[Align * Align]float32, diagonal bool) {
	for r := range Align {
		row, first := (*[Align]float32)(dst[r*width:]), 0
		if diagonal {
			first = r
		}
		for c := first; c < Align; c++ {
			row[c] = tile[c*Align+r]
		}
	}
}

// inStrips copies rows to buffer, Align columns at a time.
func inStrips(buffer []float32, rows [][]float32) []float32 {
	buffer = raw.Resize(buffer, len(rows)*len(rows[0]))
	for k, row := range rows {
		for j := 0; j < len(row); j += Align {
			copy(buffer[j*len(rows)+k*Align:], row[j:j+Align])
		}
	}
	return buffer
}

// addOutersGo adds to a square tile the outer product of each Align values of a with those of b.
func addOutersGo(tile, a, b []float32) {
	for k, v := range a {
		addMultipleGo(tile[k%Align*Align:], b[k/Align*Align:][:Align], v)
	}
}

// Scale multiplies x by factor.
func Scale(x []float32, factor float32) { scaleAll(x, factor) }

func scaleAllGo(x []float32, factor float32) {
	for i := range x {
		x[i] *= factor
	}
}
