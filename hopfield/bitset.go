package hopfield

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"math/bits"

	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/raw"
)

// bitset has a bit for each unit, and zeros up to a multiple of kernel.Align.
type bitset []uint32

func newBitset(units int) bitset { return make(bitset, kernel.Pad(units)/32) }

// wide returns the same memory as half as many words.
func (b bitset) wide() []uint64 { return raw.As[uint64](raw.Bytes(b)) }

func (b bitset) has(unit int) bool { return b[unit>>5]>>(unit&31)&1 == 1 }

func (b bitset) flip(unit int) { b[unit>>5] ^= 1 << (unit & 31) }

func (b bitset) count() (n int) {
	for _, word := range b.wide() {
		n += bits.OnesCount64(word)
	}
	return n
}

// all yields the units whose bits are set.
func (b bitset) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for w, word := range b {
			for ; word != 0; word &= word - 1 {
				if !yield(32*w + bits.TrailingZeros32(word)) {
					return
				}
			}
		}
	}
}

// nth returns the unit of the set bit that has n others before it.
func (b bitset) nth(n int) int {
	words, w := b.wide(), 0
	for ; n >= bits.OnesCount64(words[w]); w++ {
		n -= bits.OnesCount64(words[w])
	}
	word := words[w]
	for range n {
		word &= word - 1
	}
	return 64*w + bits.TrailingZeros64(word)
}

// values writes out the first units bits, as off and 1.
func (b bitset) values(units int, off float32) []float32 {
	values := make([]float32, units)
	kernel.AddByBit(values, b, off, 1)
	return values
}

// ErrNotBinary means that a rule for two values was given others.
var ErrNotBinary = errors.New("values must be 0 and 1, or -1 and 1")

// pack marks the units of values that are on and those that are known, and returns how off is
// written (as usual, unless values show otherwise) and how many units are unknown.
func pack(on, known bitset, values []float32, usual float32) (off float32, unknown int, err error) {
	kernel.PackWithin(on, values, 1, 1)
	unknown = len(values) - on.count()
	for _, off = range [2]float32{usual, -1 - usual} {
		kernel.PackWithin(known, values, off, off)
		if count := known.count(); count > 0 {
			unknown -= count
			usual = off
			break
		}
	}
	for w, word := range on {
		known[w] |= word
	}
	if unknown == 0 {
		return usual, 0, nil
	}
	for unit, v := range values {
		switch {
		case known.has(unit) || math.IsNaN(float64(v)):
		case v == 0 || v == -1:
			return 0, 0, fmt.Errorf("has both 0 and -1: %w, with NaN for unknown", ErrNotBinary)
		default:
			return 0, 0, fmt.Errorf("unit %d is %v: %w", unit, v, ErrNotBinary)
		}
	}
	return usual, unknown, nil
}
