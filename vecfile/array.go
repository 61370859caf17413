package vecfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

// maxArrayBytes leaves room to add a header's length without overflow.
const maxArrayBytes = math.MaxInt / 2

var (
	errNoAxes    = errors.New("holds a single number, not rows")
	errNoRows    = errors.New("holds no rows")
	errNoColumns = errors.New("its rows hold no values")

	errUnnamedColumns = errors.New("--columns applies to tables, and this is an array")
)

// arrayHeader describes numbers that are packed without gaps.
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
	// asStored says that what is left of the source is the rows that are left, as float32.
	asStored bool
}

// openArray opens an array that fills the rest of src.
func openArray(src *source, h arrayHeader) (decoder, error) {
	return openArrayIn(src, h, src.expect)
}

// openArrayIn opens the array that comes next in src. Like source.expect, holds compares the
// array's size with the room that there is for it.
func openArrayIn(src *source, h arrayHeader, holds func(size int64) (bool, error)) (*array, error) {
	size, err := h.size()
	if err != nil {
		return nil, err
	}
	confirmed, err := holds(int64(size))
	if err != nil {
		return nil, fmt.Errorf("the header claims %d rows of %d values, but %w", h.shape[0], size/h.shape[0]/h.number.size, err)
	}
	if confirmed && src.compressed {
		confirmed = plausible(float64(size/h.number.size), src.stored.Size())
	}
	if h, err = h.with(src.options); err != nil {
		return nil, err
	}
	rows, rowSize := h.shape[0], size/h.shape[0]
	a := &array{
		Layout:    Layout{Format: h.format, Rows: rows, Dim: rowSize / h.number.size, Confirmed: confirmed},
		converter: converter{number: h.number, bigEndian: h.bigEndian},
		left:      rows,
		nextRow:   func() ([]byte, error) { return src.take(rowSize) },
		asStored:  h.number.ready && !h.bigEndian && !h.columnMajor,
	}
	if a.Dim > MaxDim {
		_, err := src.take(MaxDim) // in a pipe, the header may be what is wrong
		return nil, cmp.Or(err, tooWide(a.Dim))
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

// with returns the header as the options would have the array read.
func (h arrayHeader) with(options Options) (arrayHeader, error) {
	switch {
	case len(options.Columns) > 0:
		return h, errUnnamedColumns
	case !options.Transpose:
	case len(h.shape) > 2:
		return h, fmt.Errorf("--transpose needs an array with two axes, not the shape %v", h.shape)
	case len(h.shape) == 1:
		h.shape = []int{1, h.shape[0]}
	default:
		h.shape, h.columnMajor = []int{h.shape[1], h.shape[0]}, !h.columnMajor
	}
	return h, nil
}

// plausible reports whether it is safe to set memory aside for n values that a compressed file of
// this size claims, where there is no exact length to compare with.
func plausible(n float64, size int64) bool {
	const valuesPerByte = 8
	return n <= valuesPerByte*float64(size)
}

// namedArray is one of the arrays in a file that may hold several.
type namedArray struct {
	name  string
	shape []int // nil if it is not known
}

// chooseArray returns the position of the array with this name, or of the only one.
func chooseArray(arrays []namedArray, name string) (int, error) {
	const mostListed = 20
	if len(arrays) == 0 {
		return 0, errors.New("holds no arrays")
	}
	if name == "" && len(arrays) == 1 {
		return 0, nil
	}
	var listed []string
	for i, a := range arrays {
		switch {
		case name != "" && a.name == name:
			return i, nil
		case i < mostListed && a.shape != nil:
			listed = append(listed, fmt.Sprintf("%.200q %.80s", a.name, strings.ReplaceAll(fmt.Sprint(a.shape), " ", " × ")))
		case i < mostListed:
			listed = append(listed, fmt.Sprintf("%.200q", a.name))
		case i == mostListed:
			listed = append(listed, fmt.Sprintf("and %d more", len(arrays)-mostListed))
		}
	}
	if name == "" {
		return 0, fmt.Errorf("holds %d arrays; choose one with --array: %s", len(arrays), strings.Join(listed, ", "))
	}
	return 0, fmt.Errorf("no array is named %s; choose one with --array: %s", quote(name), strings.Join(listed, ", "))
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
