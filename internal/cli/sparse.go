package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/flymem/flymem/flyhash"
	"github.com/flymem/flymem/internal/format"
	"github.com/flymem/flymem/vecfile"
)

// sparseTags are tags as the rows of a sparse matrix. It holds no ids.
type sparseTags struct{ vecfile.Sparse }

func isSparsePath(path string) bool { return strings.EqualFold(filepath.Ext(path), ".npz") }

func (s *sparseTags) add(_ context.Context, _ *chunk, tags []flyhash.Tag) error {
	for _, tag := range tags {
		s.Starts = append(s.Starts, int64(len(s.Indices)))
		s.Indices, s.Values = append(s.Indices, tag.Cells...), append(s.Values, tag.Values...)
		for cell := uint32(0); len(s.Indices) < len(s.Values); cell++ { // a full expansion
			s.Indices = append(s.Indices, cell)
		}
		for len(s.Values) < len(s.Indices) {
			s.Values = append(s.Values, 1)
		}
	}
	return nil
}

func (s *sparseTags) save(path string, cells int) error {
	s.Columns, s.Starts = cells, append(s.Starts, int64(len(s.Indices)))
	return format.Save(path, s.Write)
}

// readSparseRows passes each row of a sparse matrix to use, with a value for every cell.
func readSparseRows(path string, cells int, use func(name string, row []float32) error) error {
	s, err := vecfile.ReadSparse(path)
	if err != nil {
		return err
	}
	if s.Columns != cells {
		return fmt.Errorf("%s: the tags have %d cells, and the circuit %d", path, s.Columns, cells)
	}
	for r := 0; r+1 < len(s.Starts) && err == nil; r++ {
		row := make([]float32, cells)
		for i := s.Starts[r]; i < s.Starts[r+1]; i++ {
			row[s.Indices[i]] += s.Values[i]
		}
		err = use(strconv.Itoa(r), row)
	}
	return err
}
