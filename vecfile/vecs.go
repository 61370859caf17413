package vecfile

import (
	"encoding/binary"
	"fmt"
	"io"

	"github.com/flymem/flymem/internal/input"
)

// The files of the TEXMEX corpus are little-endian, and only the extension tells the type. Each row is:
//
//	values in the row, an int32 | values

const vecsPrefix = 4

func vecsFormat(name, kind string) format {
	open := func(src *source) (decoder, error) { return openVecs(src, name, numbers[kind]) }
	return format{name: name, extensions: []string{"." + name}, open: open}
}

type vecs struct {
	Layout
	converter
	src     *source
	rowSize int // with the prefix
}

func openVecs(src *source, name string, number number) (decoder, error) {
	head, err := src.head()
	switch {
	case err != nil:
		return nil, err
	case len(head) < vecsPrefix:
		return nil, input.ErrTruncated
	case len(src.options.Columns) > 0:
		return nil, errUnnamedColumns
	case src.options.Transpose:
		return nil, fmt.Errorf("--transpose does not apply to %s, whose rows are always vectors", name)
	}
	dim := vecsDim(head)
	if dim < 1 || dim > MaxDim {
		return nil, fmt.Errorf("the first row claims %d values, which is not from 1 to the limit of %d", dim, MaxDim)
	}
	v := &vecs{Layout: Layout{Format: name, Dim: dim}, converter: converter{number: number}, src: src, rowSize: vecsPrefix + dim*number.size}
	if src.direct() {
		size := src.stored.Size()
		if size%int64(v.rowSize) != 0 {
			return nil, fmt.Errorf("%w, or its rows differ in length: %d bytes are no whole number of rows of %d values", input.ErrTruncated, size, dim)
		}
		v.Rows, v.Confirmed = int(size/int64(v.rowSize)), true
	}
	return v, nil
}

func vecsDim(row []byte) int { return int(int32(binary.LittleEndian.Uint32(row))) }

func (v *vecs) layout() Layout { return v.Layout }

func (v *vecs) next() (Record, error) {
	switch head, err := v.src.head(); {
	case err != nil:
		return Record{}, err
	case len(head) == 0:
		return Record{}, io.EOF
	case len(head) >= vecsPrefix && vecsDim(head) != v.Dim:
		return Record{}, fmt.Errorf("has %d values, but the first row has %d", vecsDim(head), v.Dim)
	}
	row, err := v.src.take(v.rowSize)
	if err != nil {
		return Record{}, err
	}
	vector, err := v.vectorOf(row[vecsPrefix:])
	return Record{Vector: vector}, err
}
