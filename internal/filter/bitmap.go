package filter

import "math/bits"

// A bitmap is a set of rows, in the form of store.Part.Dead.
type bitmap []uint64

func newBitmap(rows int) bitmap { return make(bitmap, (rows+63)/64) }

func (b bitmap) set(rows []uint32) {
	for _, row := range rows {
		b[row/64] |= 1 << (row % 64)
	}
}

func (b bitmap) invert() {
	for i := range b {
		b[i] = ^b[i]
	}
}

func (b bitmap) and(other bitmap) {
	for i, word := range other {
		b[i] &= word
	}
}

func (b bitmap) or(other bitmap) {
	for i, word := range other {
		b[i] |= word
	}
}

// count returns the size of a set that has room for the given rows, and no more words.
func (b bitmap) count(rows int) (n int) {
	for i, word := range b {
		n += bits.OnesCount64(word << max(64*(i+1)-rows, 0))
	}
	return n
}
