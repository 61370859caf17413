package store

import (
	"github.com/flymem/flymem/internal/format"
	"github.com/flymem/flymem/internal/raw"
)

// The offsets of an entry's fields, and the sizes of things in a rowTable.
const (
	entryVectorSum = 4
	entryIDAndMeta = 8
	entryID        = 16
	entrySize      = 32
	inlineIDSize   = entrySize - entryID
	blobHeaderSize = 8
)

// rowTable holds all of some rows but their vectors, in the same form in memory as in a segment.
// It only grows, so a copy stays valid while rows are added to the original.
type rowTable struct {
	path    string // for error messages
	entries []byte
	heap    []byte
}

func (t *rowTable) len() int { return len(t.entries) / entrySize }

func (t *rowTable) uncheckedEntry(row int) []byte { return t.entries[row*entrySize:][:entrySize] }

// add appends a row. If id is empty, the row cannot be read until setID has been called.
func (t *rowTable) add(id []byte, vectorSum uint32, meta []byte) {
	row := t.len()
	t.entries = append(reserve(t.entries, entrySize), make([]byte, entrySize)...)
	entry := t.uncheckedEntry(row)
	le.PutUint32(entry[entryVectorSum:], vectorSum)
	if len(meta) > 0 {
		le.PutUint64(entry[entryIDAndMeta:], t.addBlob(meta)<<16)
	}
	if len(id) > 0 {
		t.setID(row, id)
	}
}

func (t *rowTable) setID(row int, id []byte) {
	entry := t.uncheckedEntry(row)
	le.PutUint16(entry[entryIDAndMeta:], uint16(len(id)))
	if len(id) <= inlineIDSize {
		copy(entry[entryID:], id)
	} else {
		le.PutUint64(entry[entryID:], t.addBlob(id))
	}
	le.PutUint32(entry, entrySum(row, entry))
}

func entrySum(row int, entry []byte) uint32 {
	return format.Checksum(uint32(row), entry[entryVectorSum:])
}

func (t *rowTable) addBlob(data []byte) (place uint64) {
	start := len(t.heap)
	t.heap = le.AppendUint32(reserve(t.heap, blobHeaderSize+len(data)), 0)
	t.heap = append(le.AppendUint32(t.heap, uint32(len(data))), data...)
	le.PutUint32(t.heap[start:], format.Checksum(0, t.heap[start+4:]))
	return uint64(start) + 1
}

func (t *rowTable) entry(row int) ([]byte, error) {
	entry := t.uncheckedEntry(row)
	if le.Uint32(entry) != entrySum(row, entry) {
		return nil, damaged(t.path, "the entry of row %d fails its checksum", row)
	}
	return entry, nil
}

func (t *rowTable) blob(row int, place uint64) ([]byte, error) {
	if size := uint64(len(t.heap)); size >= blobHeaderSize && place-1 <= size-blobHeaderSize {
		b := t.heap[place-1:]
		end := blobHeaderSize + uint64(le.Uint32(b[4:]))
		if end <= uint64(len(b)) && le.Uint32(b) == format.Checksum(0, b[4:end]) {
			return b[blobHeaderSize:end:end], nil
		}
	}
	return nil, damaged(t.path, "the id or metadata of row %d fails its checksum", row)
}

func (t *rowTable) id(row int) ([]byte, error) {
	entry, err := t.entry(row)
	if err != nil {
		return nil, err
	}
	return t.idIn(row, entry)
}

func (t *rowTable) idIn(row int, entry []byte) ([]byte, error) {
	if size := le.Uint16(entry[entryIDAndMeta:]); size <= inlineIDSize {
		return entry[entryID:][:size:size], nil
	}
	return t.blob(row, le.Uint64(entry[entryID:]))
}

// storedRow is a row as it is copied from one table to another.
type storedRow struct {
	id, meta  []byte
	vectorSum uint32
}

func (t *rowTable) row(row int) (r storedRow, err error) {
	entry, err := t.entry(row)
	if err != nil {
		return r, err
	}
	r.vectorSum = le.Uint32(entry[entryVectorSum:])
	r.id, err = t.idIn(row, entry)
	if place := le.Uint64(entry[entryIDAndMeta:]) >> 16; place != 0 && err == nil {
		r.meta, err = t.blob(row, place)
	}
	return r, err
}

// reserve returns s with room for n more, in aligned memory that at least doubles when it moves.
func reserve[T raw.Number](s []T, n int) []T {
	if len(s)+n <= cap(s) {
		return s
	}
	return append(raw.Make[T](max(len(s)+n, 2*cap(s)))[:0], s...)
}
