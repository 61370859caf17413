package vecfile

import (
	"io"

	"github.com/flymem/flymem/internal/input"
	"github.com/flymem/flymem/internal/raw"
)

// bandSize is how many bytes a transposer reads for each pass over the columns.
const bandSize = 4 << 20

// transposer reads rows from an array that is stored column by column. It holds a band of
// consecutive rows at a time, fetched with one read for each column.
type transposer struct {
	data  io.ReaderAt
	shape []int
	size  int // bytes in a value

	band       []byte // rows [start, end), column by column
	start, end int
	next       int
	row        []byte
}

func newTransposer(data io.ReaderAt, shape []int, size, rowSize int) *transposer {
	// An odd height keeps the values of a row from all falling in one cache set.
	height := min(bandSize/rowSize|1, shape[0])
	return &transposer{
		data: data, shape: shape, size: size,
		band: raw.Make[byte](height * rowSize),
		row:  raw.Make[byte](rowSize),
	}
}

func (t *transposer) nextRow() ([]byte, error) {
	if t.next == t.end {
		if err := t.readBand(); err != nil {
			return nil, err
		}
	}
	first, stride := t.next-t.start, t.end-t.start
	switch t.size {
	case 1:
		gather[uint8](t.row, t.band, first, stride)
	case 2:
		gather[uint16](t.row, t.band, first, stride)
	case 4:
		gather[uint32](t.row, t.band, first, stride)
	case 8:
		gather[uint64](t.row, t.band, first, stride)
	}
	t.next++
	return t.row, nil
}

func (t *transposer) readBand() error {
	rows := t.shape[0]
	t.start, t.end = t.next, min(t.next+len(t.band)/len(t.row), rows)
	length := (t.end - t.start) * t.size
	for stored := range len(t.row) / t.size {
		part := t.band[t.column(stored)*length:][:length]
		if n, err := t.data.ReadAt(part, int64((stored*rows+t.start)*t.size)); n < length {
			return input.Truncation(err)
		}
	}
	return nil
}

// column returns where in a row a stored column belongs. The two differ when a row has several
// axes: they are stored with the first varying fastest, and flattened with the last.
func (t *transposer) column(stored int) int {
	column := 0
	for _, length := range t.shape[1:] {
		column = column*length + stored%length
		stored /= length
	}
	return column
}

func gather[T raw.Number](dst, src []byte, first, stride int) {
	to, from := raw.As[T](dst), raw.As[T](src)
	for i := range to {
		to[i] = from[first+i*stride]
	}
}
