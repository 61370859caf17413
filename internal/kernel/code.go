package kernel

import (
	"encoding/binary"
	"math"

	"github.com/flymem/flymem/internal/raw"
)

// A block holds the sign codes of BlockRows rows. Byte j of row r's code is at j*BlockRows + r.
// After the codes comes a 32-bit word for each row. Read as a float32 it is the row's offset, and
// shifted left by 16 bits it is the row's slope.

// BlockRows is the number of rows in a block.
const BlockRows = 16

// BlockSize returns the bytes in a block whose codes have width bits.
func BlockSize(width int) int { return BlockRows * (width/8 + 4) }

// Signs sets bit i of code to the sign of r[i], where r = y - centre. With s[i] = ±1 for those
// signs, it returns r·r, s·r and s·centre. len(y) is a multiple of Align.
func Signs(code []byte, y, centre []float32) (squares, sizes, along float32) {
	require(len(y)%Align == 0)
	return signs(code[:len(y)/8], y, centre[:len(y)])
}

func signsGo(code []byte, y, centre []float32) (squares, sizes, along float32) {
	clear(code)
	for i, v := range y {
		r := v - centre[i]
		bit := math.Float32bits(r) >> 31
		code[i/8] |= byte(bit) << (i % 8)
		sign := 1 - 2*float32(bit)
		squares += r * r
		sizes += sign * r
		along += sign * centre[i]
	}
	return squares, sizes, along
}

// RoundSlope returns the nearest slope that a block can hold.
func RoundSlope(slope float32) float32 {
	return math.Float32frombits((math.Float32bits(slope) + 0x8000) &^ 0xffff)
}

// Factors packs a slope from RoundSlope with an offset, which keeps eight significant bits.
func Factors(slope, offset float32) uint32 {
	low := math.Float32bits(slope) >> 16
	bits := math.Float32bits(offset)
	size := max(bits&math.MaxInt32+0x8000, low) - low
	return bits&(1<<31) | size&^0xffff | low
}

// NoRow is the factors of a place that holds no row. Its key is +Inf.
const NoRow = 0x7f800000

// SetCode writes a code and its factors to place r of a block.
func SetCode(block []byte, r int, code []byte, factors uint32) {
	for j, b := range code {
		block[j*BlockRows+r] = b
	}
	binary.LittleEndian.PutUint32(block[len(code)*BlockRows+4*r:], factors)
}

// Tables holds, for each four dimensions of a query, its 16 signed sums rounded to seven bits,
// so that the two which a byte of code picks add up within a byte.
// The zero value is ready to Fill.
type Tables struct {
	// For every 32 dimensions: the four tables of the low halves of code bytes, then of the high.
	entries []byte
	step    float32
}

// Fill makes the tables of a query, whose length is a multiple of Align.
func (t *Tables) Fill(query []float32) {
	require(len(query)%Align == 0)
	t.entries = raw.Resize(t.entries, 4*len(query))
	t.step = tables(t.entries, query)
}

// Noise returns what rounding seldom adds more than to s·query: three deviations of the tables' own,
// and half as much again for that of the query and the offsets.
func (t *Tables) Noise() float32 {
	return 4.5 * t.step * float32(math.Sqrt(float64(len(t.entries)/16)/12))
}

// An entry stands for its excess over tableZero, which is at most tableMost either way.
const tableZero, tableMost = 64, 63

// tableAt returns where the table of dimensions 4*nibble and up starts.
func tableAt(nibble int) int { return nibble/8*128 + nibble%2*64 + nibble%8/2*16 }

func tablesGo(dst []byte, query []float32) (step float32) {
	largest := float32(1e-30)
	for i := 0; i < len(query); i += 4 {
		q := query[i : i+4]
		largest = max(largest, max(q[0], -q[0])+max(q[1], -q[1])+(max(q[2], -q[2])+max(q[3], -q[3])))
	}
	for nibble := range len(query) / 4 {
		for bits := range 16 {
			var sum float32
			for bit, v := range query[4*nibble:][:4] {
				sum += v * float32(1-2*(bits>>bit&1))
			}
			dst[tableAt(nibble)+bits] = byte(tableZero + math.RoundToEven(float64(sum*(tableMost/largest))))
		}
	}
	return largest / tableMost
}

// Shift returns the shift that makes Scan add extra to s·query.
func (t *Tables) Shift(extra float32) float32 {
	return extra - tableZero*float32(len(t.entries)/16)*t.step
}

// Scan appends to found each row of the listed blocks whose key is at most limit. The key of a row
// with signs s in block which[i] is
//
//	bases[i] + offset + slope*(s·query + extra), where shifts[i] = t.Shift(extra),
//
// and its id is which[i]*BlockRows plus its place in the block.
func (t *Tables) Scan(found *List, blocks []byte, which []uint32, bases, shifts []float32, limit float32) {
	had, n := found.Len(), len(which)
	found.Resize(had + n*BlockRows)
	ahead := gathering(which, len(blocks), BlockSize(len(t.entries)/4), 1)
	found.Resize(had + scan(found.Keys[had:], found.IDs[had:], t.entries, blocks, which, bases[:n], shifts[:n], t.step, limit, ahead))
}

func scanGo(keys []float32, slots []uint32, tables, rows []byte, which []uint32, bases, shifts []float32, step, limit float32, _ int) (n int) {
	width := len(tables) / 4
	for i, number := range which {
		block := rows[int(number)*BlockSize(width):]
		var sums [BlockRows]int32
		for j := range width / 8 {
			low, high := (*[16]byte)(tables[tableAt(2*j):]), (*[16]byte)(tables[tableAt(2*j+1):])
			for r, b := range (*[BlockRows]byte)(block[j*BlockRows:]) {
				sums[r] += int32(low[b&15]) + int32(high[b>>4])
			}
		}
		for r, sum := range sums {
			factors := binary.LittleEndian.Uint32(block[width/8*BlockRows+4*r:])
			offset, slope := math.Float32frombits(factors), math.Float32frombits(factors<<16)
			dot := float32(float64(sum)*float64(step) + float64(shifts[i]))
			if key := dot*slope + offset + bases[i]; key <= limit {
				keys[n], slots[n] = key, number*BlockRows+uint32(r)
				n++
			}
		}
	}
	return n
}
