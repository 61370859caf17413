package vecfile

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
)

// maxArrayBytes leaves room to add a header's length without overflow.
const maxArrayBytes = math.MaxInt / 2

var (
	errNoAxes    = errors.New("holds a single number, not rows")
	errNoRows    = errors.New("holds no rows")
	errNoColumns = errors.New("its rows hold no values")
)

// arrayHeader describes numbers that are packed without gaps up to the end of a file.
type arrayHeader struct {
	format      string
	number      number
	bigEndian   bool
	columnMajor bool  // the first axis varies fastest, not the last
	shape       []int // the first axis counts rows
}

// array decodes every format that is a header followed by packed numbers.
type array struct {
	Layout
	converter
	left    int
	nextRow func() ([]byte, error)
}

func openArray(src *source, h arrayHeader) (decoder, error) {
	size, err := h.size()
	if err != nil {
		return nil, err
	}
	rows, rowSize := h.shape[0], size/h.shape[0]
	a := &array{
		Layout:    Layout{Format: h.format, Rows: rows, Dim: rowSize / h.number.size},
		converter: converter{number: h.number, bigEndian: h.bigEndian},
		left:      rows,
		nextRow:   func() ([]byte, error) { return src.take(rowSize) },
	}
	if a.Confirmed, err = src.expect(int64(size)); err != nil {
		return nil, fmt.Errorf("the header claims %d rows of %d values, but %w", a.Rows, a.Dim, err)
	}
	if h.columnMajor {
		data, err := src.takeAt(size)
		if err != nil {
			return nil, err
		}
		a.nextRow = newTransposer(data, h.shape, h.number.size, rowSize).nextRow
	}
	return a, nil
}

// size returns the length of the array in bytes, which is not zero.
func (h arrayHeader) size() (int, error) {
	switch {
	case len(h.shape) == 0:
		return 0, errNoAxes
	case h.shape[0] == 0:
		return 0, errNoRows
	case slices.Contains(h.shape, 0):
		return 0, errNoColumns
	}
	size := h.number.size
	for _, length := range h.shape {
		if length < 0 || length > maxArrayBytes/size {
			return 0, fmt.Errorf("the header claims the shape %v, which no file can hold", h.shape)
		}
		size *= length
	}
	return size, nil
}

func (a *array) layout() Layout { return a.Layout }

func (a *array) next() (Record, error) {
	if a.left == 0 {
		return Record{}, io.EOF
	}
	a.left--
	row, err := a.nextRow()
	if err != nil {
		return Record{}, err
	}
	vector, err := a.vectorOf(row)
	return Record{Vector: vector}, err
}
