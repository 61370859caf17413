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

// borrow takes from c.workspaces one with room for the given number of rows.
func (c *Circuit) borrow(rows int) *workspace {
	w, ok := c.workspaces.Get().(*workspace)
	if !ok {
		w = new(workspace)
	}
	w.rows = raw.Resize(w.rows, rows*(c.inputs+1))
	if c.wiring != nil {
		w.sums = raw.Resize(w.sums, rows*c.wiring.Len())
	} else if c.weights != nil {
		w.sums = raw.Resize(w.sums, rows*c.weights.Len())
	}
	return w
}

// multiply sets w.keys to the matrix times the one row in w.rows.
func (c *Circuit) multiply(w *workspace) {
	if c.wiring != nil {
		c.wiring.Project(w.sums, w.rows)
	} else {
		c.weights.Project(w.sums, w.rows)
	}
	w.keys = w.sums[:c.options.Cells]
}

// place puts a row in w.rows, as one of those that lie side by side.
func place[R anyRow](c *Circuit, w *workspace, lane, lanes int, row R) error {
	dense, err := densify(row, c.inputs, &w.dense)
	if err != nil {
		return err
	}
	return c.recentre(w.rows[lane:], lanes, dense)
}

// projectRow calls use with the keys of a row.
func projectRow[R anyRow](c *Circuit, row R, use func(*workspace)) error {
	if !c.made() {
		return errUnwired
	}
	w := c.borrow(1)
	defer c.workspaces.Put(w)
	if err := place(c, w, 0, 1, row); err != nil {
		return err
	}
	c.multiply(w)
	use(w)
	return nil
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
	if err := projectEach(ctx, c, rows, threads, func(r int, w *workspace) { results[r] = result(w) }); err != nil {
		return nil, err
	}
	return results, nil
}

// projectEach calls use with the number and the keys of each row.
func projectEach[R anyRow](ctx context.Context, c *Circuit, rows []R, threads int, use func(int, *workspace)) error {
	return parallel.For(ctx, threads, len(rows), kernel.Lanes, func(_, lo, hi int) error {
		const fewest = 4 // rows that are worth a block
		if c.wiring != nil && hi-lo >= fewest {
			return projectBlock(c, rows[lo:hi], lo, use)
		}
		for r := lo; r < hi; r++ {
			if err := projectRow(c, rows[r], func(w *workspace) { use(r, w) }); err != nil {
				return &RowError{Row: r, Err: err}
			}
		}
		return nil
	})
}

// projectBlock projects up to kernel.Lanes rows side by side. first is the
// number of rows[0] in its batch.
func projectBlock[R anyRow](c *Circuit, rows []R, first int, use func(int, *workspace)) error {
	w := c.borrow(kernel.Lanes)
	defer c.workspaces.Put(w)
	for r, row := range rows {
		if err := place(c, w, r, kernel.Lanes, row); err != nil {
			return &RowError{Row: first + r, Err: err}
		}
	}
	c.wiring.ProjectBlock(w.sums, w.rows)
	for r := range rows {
		w.keys = w.sums[r*c.wiring.Len():][:c.options.Cells]
		use(first+r, w)
	}
	return nil
}
