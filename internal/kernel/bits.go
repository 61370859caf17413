package kernel

import (
	"math/bits"

	"github.com/flymem/flymem/internal/raw"
)

// BitPanel holds strings of bits side by side, so that a register takes one word of many strings.
// Bit i of a string is bit i%32 of its word i/32.
type BitPanel struct {
	words  int      // in a string
	values []uint32 // by block of Align strings, then by word, then by string
}

// NewBitPanel returns Pad(count) strings of zeros.
func NewBitPanel(count, words int) BitPanel {
	return BitPanel{words, raw.Make[uint32](Pad(count) * words)}
}

// Words returns the number of words in a string.
func (p BitPanel) Words() int { return p.words }

// Bytes returns the memory that the panel takes.
func (p BitPanel) Bytes() int { return 4 * len(p.values) }

// Run returns the memory of one word of string i, and of the strings after it in its block.
func (p BitPanel) Run(i, word int) []uint32 {
	return p.values[(i/Align*p.words+word)*Align:][i%Align : Align]
}

// AddDiffering adds base + scale·d to dst[i], where string i and query differ in d bits.
// dst has a value for each string, padding included.
func (p BitPanel) AddDiffering(dst []float32, query []uint32, base, scale float32) {
	require(len(dst)%Align == 0 && len(dst)*p.words == len(p.values))
	addDiffering(dst, p.values, query[:p.words], base, scale)
}

func addDifferingGo(dst []float32, panel, query []uint32, base, scale float32) {
	for first := 0; first < len(dst); first += Align {
		var counts [Align]int
		for _, word := range query {
			for i, other := range panel[:Align] {
				counts[i] += bits.OnesCount32(word ^ other)
			}
			panel = panel[Align:]
		}
		for i, count := range counts {
			dst[first+i] += base + scale*float32(count)
		}
	}
}

// SumPicked sets dst[i] to the sum, over the bits b of string i, of set[b] if the bit is set and
// unset[b] if not. Both have 32·Words finite values, and scratch has four times as many.
func (p BitPanel) SumPicked(dst, unset, set, scratch []float32) {
	require(len(dst)%Align == 0 && len(dst)*p.words == len(p.values))
	n := 32 * p.words
	pickTables(scratch[:4*n], unset[:n], set[:n])
	sumPicked(dst, p.values, scratch[:4*n])
}

// pickTablesGo lists the 16 sums that each four bits can pick. A tier may lay its tables out otherwise.
func pickTablesGo(tables, unset, set []float32) {
	for i := range tables {
		tables[i] = 0
		for b := range 4 {
			tables[i] += [2][]float32{unset, set}[i>>b&1][i/16*4+b]
		}
	}
}

func sumPickedGo(dst []float32, panel []uint32, tables []float32) {
	clear(dst)
	for first := 0; first < len(dst); first += Align {
		for rest := tables; len(rest) > 0; rest, panel = rest[128:], panel[Align:] {
			t := (*[128]float32)(rest)
			for i, w := range panel[:Align] {
				dst[first+i] += t[w&15] + t[16+w>>4&15] + t[32+w>>8&15] + t[48+w>>12&15] +
					t[64+w>>16&15] + t[80+w>>20&15] + t[96+w>>24&15] + t[112+w>>28]
			}
		}
	}
}

// PackWithin sets bit i of dst if lo ≤ x[i] ≤ hi, and clears all its other bits.
func PackWithin(dst []uint32, x []float32, lo, hi float32) {
	require(32*len(dst) >= len(x))
	clear(dst[len(x)/32:])
	packWithin(dst, x, lo, hi)
}

func packWithinGo(dst []uint32, x []float32, lo, hi float32) {
	clear(dst)
	for i, v := range x {
		if lo <= v && v <= hi {
			dst[i/32] |= 1 << (i % 32)
		}
	}
}

// AddByBit adds set to dst[i] if bit i is set, and unset if not.
func AddByBit(dst []float32, bits []uint32, unset, set float32) {
	require(32*len(bits) >= len(dst))
	addByBit(dst, bits, unset, set)
}

func addByBitGo(dst []float32, bits []uint32, unset, set float32) {
	values := [2]float32{unset, set}
	for i := range dst {
		dst[i] += values[bits[i/32]>>(i%32)&1]
	}
}

// NegateWhereUnset sets dst[i] to -x[i] if bit i is unset, and leaves the rest.
func NegateWhereUnset(dst, x []float32, bits []uint32) {
	require(32*len(bits) >= len(dst))
	negateWhereUnset(dst, x[:len(dst)], bits)
}

func negateWhereUnsetGo(dst, x []float32, bits []uint32) {
	for i, v := range x {
		dst[i] = [2]float32{-v, dst[i]}[bits[i/32]>>(i%32)&1]
	}
}

// SumSigned returns the sum of x[i] where bit i is set and -x[i] where not. x has 32 values a word.
func SumSigned(x []float32, bits []uint32) float32 { return sumSigned(x[:32*len(bits)], bits) }

func sumSignedGo(x []float32, bits []uint32) (sum float32) {
	for i, v := range x {
		sum += [2]float32{-v, v}[bits[i/32]>>(i%32)&1]
	}
	return sum
}

// TransposeBits sets bit j of dst[i] to bit i of src[j], for the first 32 words of each.
func TransposeBits(dst, src []uint32) { transposeBits(dst[:32], src[:32]) }

// transposeBitsGo swaps ever smaller blocks across the diagonal.
func transposeBitsGo(dst, src []uint32) {
	copy(dst, src)
	for size, mask := 16, uint32(0xffff); size > 0; size, mask = size/2, mask^mask<<(size/2) {
		for i := 0; i < 32; i = (i + size + 1) &^ size {
			swap := (dst[i]>>size ^ dst[i+size]) & mask
			dst[i] ^= swap << size
			dst[i+size] ^= swap
		}
	}
}
