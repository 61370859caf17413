package vecfile

import (
	"errors"
	"io"
	"slices"

	"github.com/flymem/flymem/internal/input"
	"github.com/flymem/flymem/internal/raw"
)

// ReadMatrix returns the vectors that are left, one after another, without their ids and metadata.
func (r *Reader) ReadMatrix() ([]float32, error) {
	var matrix []float32
	if l := r.Layout(); l.Confirmed && r.err == nil {
		matrix = raw.MakeHot[float32]((l.Rows - r.row) * l.Dim)[:0]
		if a, ok := r.decoder.(*array); ok && a.asStored {
			matrix = matrix[:cap(matrix)]
			n, err := io.ReadFull(r.source.content, raw.Bytes(matrix))
			r.row += n / a.size / l.Dim
			a.left = 0
			if err != nil {
				r.err = errorAt(r.name, r.row, input.Truncation(err))
			}
		}
	}
	for {
		record, err := r.Read()
		if errors.Is(err, io.EOF) {
			return matrix, nil
		} else if err != nil {
			return nil, err
		}
		if n := len(matrix) + len(record.Vector); n > cap(matrix) {
			matrix = append(raw.MakeHot[float32](r.roomFor(n))[:0], matrix...)
		}
		matrix = append(matrix, record.Vector...)
	}
}

// roomFor returns how many values to make room for, now that n have been read. Once there are enough
// to judge by, it allows for the rest of the file, which saves moving them again.
func (r *Reader) roomFor(n int) int {
	const enough, margin = 1 << 21, 1.5
	if done, total := r.Progress(); n >= enough && done > 0 {
		if all := margin * float64(n) * float64(total) / float64(done); plausible(all, total) {
			return max(2*n, int(all))
		}
	}
	return 2 * n
}

// ReadRows returns all the vectors of the file at path, which lie side by side in memory.
func ReadRows(path string, options Options) ([][]float32, error) {
	reader, err := Open(path, options)
	if err != nil {
		return nil, err
	}
	defer func() { _ = reader.Close() }() // only read from
	values, err := reader.ReadMatrix()
	if err != nil {
		return nil, err
	}
	return slices.Collect(slices.Chunk(values, reader.Layout().Dim)), nil
}
