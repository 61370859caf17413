package vecfile

import (
	"errors"
	"io"

	"github.com/flymem/flymem/internal/raw"
)

// ReadMatrix returns the vectors that are left, one after another, without their ids and metadata.
func (r *Reader) ReadMatrix() ([]float32, error) {
	const blockValues = 1 << 22
	var full [][]float32
	var block []float32
	if l := r.Layout(); l.Confirmed && r.err == nil {
		block = raw.MakeHot[float32]((l.Rows - r.row) * l.Dim)[:0]
		if a, ok := r.decoder.(*array); ok && a.asStored {
			n, err := io.ReadFull(r.source.content, raw.Bytes(block[:cap(block)]))
			r.row += n / a.size / l.Dim
			if block, a.left = block[:cap(block)], 0; err != nil {
				r.err = errorAt(r.name, r.row, truncation(err))
			}
		}
	}
	total := len(block)
	for {
		record, err := r.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		total += len(record.Vector)
		if len(block)+len(record.Vector) > cap(block) {
			full, block = append(full, block), raw.MakeHot[float32](min(total, blockValues))[:0]
		}
		block = append(block, record.Vector...)
	}
	if len(block) == total {
		return block, nil
	}
	matrix := raw.MakeHot[float32](total)[:0]
	for _, part := range append(full, block) {
		matrix = append(matrix, part...)
	}
	return matrix, nil
}
