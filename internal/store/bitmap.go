package store

import "math/bits"

// bitmap is a set of rows. It is only as long as its last row needs.
type bitmap []uint64

func (b bitmap) has(row int) bool { return row/64 < len(b) && b[row/64]>>(row%64)&1 != 0 }

// with adds row, in place if there is room.
func (b bitmap) with(row int) bitmap {
	if missing := row/64 + 1 - len(b); missing > 0 {
		b = append(b, make(bitmap, missing)...)
	}
	b[row/64] |= 1 << (row % 64)
	return b
}

func (b bitmap) count() (n int) {
	for _, word := range b {
		n += bits.OnesCount64(word)
	}
	return n
}

// below reports whether b fits a part of this many rows.
func (b bitmap) below(rows int) bool {
	return len(b) == 0 || (len(b)-1)*64+max(1, bits.Len64(b[len(b)-1])) <= rows
}
