package parquet

import (
	"errors"
	"io"
	"slices"

	"github.com/flymem/flymem/internal/raw"
)

// ErrLongList is the error for a list with more items than the caller allows.
var ErrLongList = errors.New("the list is too long")

// Batch is a series of values from one column. Its memory is reused by each read.
type Batch struct {
	Len int
	// Packed holds values of one size, little-endian and aligned. A null is zeros.
	Packed []byte
	// Nulls lists the values that are null, in order.
	Nulls []int
	// NoList says that the row which ReadList read is null, and not merely empty.
	NoList bool

	strings []string
	indexes []uint32
}

func (b *Batch) reset() {
	b.Len, b.Packed, b.Nulls, b.NoList, b.strings = 0, b.Packed[:0], b.Nulls[:0], false, b.strings[:0]
	if b.Packed == nil {
		b.Packed = raw.Make[byte](64)[:0] // append keeps larger ones aligned
	}
}

// Cursor reads one column from its first row to its last.
type Cursor struct {
	file   *File
	column *Column

	groups     []rowGroup // those not begun
	rows       int64      // left in this group
	chunk      chunk      // its Size and Entries count what is left
	offset     int64
	dictionary values

	data []byte // the page, decompressed
	page
}

// Cursor starts to read a column of f.
func (f *File) Cursor(column *Column) *Cursor {
	return &Cursor{file: f, column: column, groups: f.groups}
}

// ready steps to the next page, and the next row group, as needed. A row must be left.
func (c *Cursor) ready() error {
	for c.rows == 0 {
		if len(c.groups) == 0 {
			return errFooter
		}
		group := c.groups[0]
		c.groups, c.rows, c.chunk = c.groups[1:], group.Rows, group.Columns[c.column.index].Chunk
		c.offset, c.dictionary = c.chunk.start(), values{packed: c.dictionary.packed[:0]}
	}
	err := c.nextPage()
	if errors.Is(err, io.EOF) {
		return errPage
	}
	return err
}

// Read fills b with the next rows of a column that is not a List.
func (c *Cursor) Read(b *Batch, rows int) error {
	for b.reset(); b.Len < rows; {
		if err := c.ready(); err != nil {
			return err
		}
		n := min(rows-b.Len, c.entries)
		if err := c.take(b, n); err != nil {
			return err
		}
		c.rows -= int64(n)
	}
	return nil
}

// ReadList fills b with the items in the next row of a List, of which there may be limit.
func (c *Cursor) ReadList(b *Batch, limit int) error {
	b.reset()
	if err := c.ready(); err != nil {
		return err
	}
	n := c.repetitions.skipWithin(0, 0, 1)
	if n == 0 {
		return errPage
	}
	for {
		n += c.repetitions.skipWithin(1, c.column.repetitions, min(c.entries, limit+1)-n)
		if limit -= n; limit < 0 {
			return ErrLongList
		}
		if err := c.take(b, n); err != nil {
			return err
		}
		if c.entries > 0 || c.chunk.Entries == 0 {
			break
		}
		if err := c.ready(); err != nil { // the row may go on in the next page
			return err
		}
		n = 0
	}
	if c.rows--; c.rows == 0 && c.entries > 0 {
		return errPage
	}
	return nil
}

// take moves n entries of the page to b.
func (c *Cursor) take(b *Batch, n int) error {
	column := c.column
	for c.entries -= n; n > 0; n-- {
		count := c.definitions.skipWithin(column.valueLevel, column.valueLevel, n)
		if !c.takeValues(b, count) {
			return errPage
		}
		if n -= count; n == 0 {
			break
		}
		if !c.definitions.ready() || c.definitions.peek() > column.valueLevel {
			return errPage
		}
		level := c.definitions.peek()
		c.definitions.skip(1)
		if level < column.itemLevel {
			b.NoList = b.Len == 0 && level+1 < column.itemLevel
			continue
		}
		if column.size == 0 {
			b.strings = append(b.strings, "")
		} else if len(b.Packed)+column.size > maxPage {
			return errLarge
		}
		b.Packed, b.Nulls = append(b.Packed, make([]byte, column.size)...), append(b.Nulls, b.Len)
		b.Len++
	}
	return nil
}

// takeValues moves n values of the page to b, and reports whether there were that many.
func (c *Cursor) takeValues(b *Batch, n int) bool {
	v, size := &c.values, c.column.size
	b.Len += n
	if c.indexed {
		b.indexes = raw.Resize(b.indexes, n)
		return c.indexes.read(b.indexes) && b.lookUp(v, size)
	}
	if size == 0 && n <= len(v.strings) {
		b.strings, v.strings = append(b.strings, v.strings[:n]...), v.strings[n:]
		return true
	}
	if size > 0 && n*size <= len(v.packed) {
		b.Packed, v.packed = append(b.Packed, v.packed[:n*size]...), v.packed[n*size:]
		return true
	}
	return false
}

// lookUp appends the values that b.indexes picks, and reports whether the dictionary has them.
func (b *Batch) lookUp(dictionary *values, size int) (ok bool) {
	switch size {
	case 0:
		start := len(b.strings)
		b.strings = append(b.strings, make([]string, len(b.indexes))...)
		return gather(b.strings[start:], dictionary.strings, b.indexes)
	case 4:
		return gather(raw.As[uint32](b.extend(size)), raw.As[uint32](dictionary.packed), b.indexes)
	case 8:
		return gather(raw.As[uint64](b.extend(size)), raw.As[uint64](dictionary.packed), b.indexes)
	}
	for _, index := range b.indexes {
		if int(index) >= len(dictionary.packed)/size || len(b.Packed) > maxPage {
			return false
		}
		b.Packed = append(b.Packed, dictionary.packed[int(index)*size:][:size]...)
	}
	return true
}

// extend makes room in Packed for a value for each index, and returns the room.
func (b *Batch) extend(size int) []byte {
	start, n := len(b.Packed), size*len(b.indexes)
	b.Packed = slices.Grow(b.Packed, n)[:start+n]
	return b.Packed[start:]
}

func gather[T any](dst, dictionary []T, indexes []uint32) bool {
	for i, index := range indexes {
		if int(index) >= len(dictionary) {
			return false
		}
		dst[i] = dictionary[index]
	}
	return true
}
