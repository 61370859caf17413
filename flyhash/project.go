package flyhash

import (
	"context"
	"fmt"

	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/parallel"
	"github.com/flymem/flymem/internal/raw"
)

// workspace is the memory that one goroutine hashes in.
type workspace struct {
	dense    []float32 // a sparse row, filled in
	rows     []float32 // centred and negated, for rows side by side
	sums     []float32 // the keys of those rows
	keys     []float32 // −y for the row in hand, so that the winners are the smallest
	selector kernel.Selector
}

// fewestInBlock is how many rows it takes for projecting them side by side to pay.
const fewestInBlock = 4

// project multiplies up to kernel.Lanes rows by the matrix, and calls use with the keys of each. put
// writes row r, centred and negated, to every stride-th value of dst.
func (c *Circuit) project(count int, put func(w *workspace, r int, dst []float32, stride int) error, use func(r int, w *workspace)) error {
	w, ok := c.workspaces.Get().(*workspace)
	if !ok {
		w = new(workspace)
	}
	defer c.workspaces.Put(w)
	lanes := 1
	if c.wiring != nil && count >= fewestInBlock {
		lanes = kernel.Lanes
	}
	w.rows = raw.Resize(w.rows, lanes*(c.inputs+1))
	clear(w.rows[lanes*c.inputs:]) // what a wiring adds in place of an input
	for first := 0; first < count; first += lanes {
		rows := min(lanes, count)
		for lane := range rows {
			if err := put(w, first+lane, w.rows[lane:], lanes); err != nil {
				return err
			}
		}
		c.multiply(w, lanes)
		for lane := range rows {
			w.keys = w.sums[lane*len(w.sums)/lanes:][:c.options.Cells]
			use(first+lane, w)
		}
	}
	return nil
}

// multiply sets w.sums to the matrix times each of the rows that lie side by side in w.rows.
func (c *Circuit) multiply(w *workspace, lanes int) {
	if c.wiring == nil {
		w.sums = raw.Resize(w.sums, c.weights.Len())
		c.weights.Project(w.sums, w.rows)
		return
	}
	w.sums = raw.Resize(w.sums, lanes*c.wiring.Len())
	if lanes == 1 {
		c.wiring.Project(w.sums, w.rows)
	} else {
		c.wiring.ProjectBlock(w.sums, w.rows)
	}
}

// place checks a row, and writes it as project needs it.
func place[R anyRow](c *Circuit, w *workspace, dst []float32, stride int, row R) error {
	dense, err := densify(row, c.inputs, &w.dense)
	if err != nil {
		return err
	}
	return c.recentre(dst, stride, dense)
}

// projectRow calls use with the keys of a row.
func projectRow[R anyRow](c *Circuit, row R, use func(*workspace)) error {
	if !c.made() {
		return errUnwired
	}
	put := func(w *workspace, _ int, dst []float32, stride int) error { return place(c, w, dst, stride, row) }
	return c.project(1, put, func(_ int, w *workspace) { use(w) })
}

// maxBatchWords bounds the results of one batch to 16 GiB.
const maxBatchWords = 1 << 32

// projectRows returns what result makes of each row's keys, which takes so many words of four bytes.
func projectRows[R anyRow, T any](ctx context.Context, c *Circuit, rows []R, threads, words int, result func(*workspace) T) ([]T, error) {
	if !c.made() {
		return nil, errUnwired
	}
	if int64(len(rows))*int64(words) > maxBatchWords {
		return nil, fmt.Errorf("%d rows of %d results each are too many for one batch", len(rows), words)
	}
	results := make([]T, len(rows))
	err := parallel.For(ctx, threads, len(rows), kernel.Lanes, func(_, lo, hi int) error {
		put := func(w *workspace, r int, dst []float32, stride int) error {
			if err := place(c, w, dst, stride, rows[lo+r]); err != nil {
				return &RowError{Row: lo + r, Err: err}
			}
			return nil
		}
		return c.project(hi-lo, put, func(r int, w *workspace) { results[lo+r] = result(w) })
	})
	if err != nil {
		return nil, err
	}
	return results, nil
}
