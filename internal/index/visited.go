package index

import "github.com/flymem/flymem/internal/store"

// visited is the set of rows that a search has scored. Each is filed twice, and must count once.
type visited struct {
	words []uint64
	rows  []uint32
}

// reset empties the set, in time that follows its size, and makes room for n rows.
func (v *visited) reset(n int) {
	for _, row := range v.rows {
		v.words[row/64] = 0
	}
	v.rows = v.rows[:0]
	if n > 64*len(v.words) {
		v.words = make([]uint64, n/64+1)
	}
}

// fresh copies to dst the live rows that are not yet in the set, adds them, and counts them.
func (v *visited) fresh(dst, rows []uint32, part *store.Part) (n int) {
	for _, row := range rows {
		if row == noRow || part.IsDead(int(row)) {
			continue
		}
		word := v.words[row/64]
		v.words[row/64] = word | 1<<(row%64)
		dst[n] = row
		n += int(^word >> (row % 64) & 1)
	}
	v.rows = append(v.rows, dst[:n]...)
	return n
}
