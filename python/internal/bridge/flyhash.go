package bridge

import (
	"errors"
	"fmt"
	"slices"

	"github.com/flymem/flymem/flyhash"
	"github.com/flymem/flymem/internal/parallel"
)

func init() {
	register(map[string]operation{
		"circuit.new": func(c *call) ([]any, error) {
			return asObject(flyhash.New(next[int](c), decoded[flyhash.Options](c)))
		},
		"circuit.learn": func(c *call) ([]any, error) {
			return asObject(flyhash.Learn(c.ctx, c.rows(), decoded[flyhash.LearnOptions](c)))
		},
		"circuit.from_matrix": func(c *call) ([]any, error) { return asObject(flyhash.FromMatrix(c.rows(), next[int](c))) },
		"circuit.load":        func(c *call) ([]any, error) { return asObject(flyhash.Load(c.path())) },
		"circuit.inverse":     func(c *call) ([]any, error) { return asObject(c.circuit().Inverse(c.ctx)) },
		"circuit.sizes": func(c *call) ([]any, error) {
			circuit := c.circuit()
			return []any{circuit.Inputs(), circuit.Options().Cells, circuit.Options().Winners}, nil
		},
		"circuit.centre": func(c *call) ([]any, error) {
			return []any{column("f4", itself, c.circuit().Centre())}, nil
		},
		"circuit.matrix": circuitMatrix,
		"circuit.hash":   hash,
		"circuit.expand": expand,
		"inverse.rank":   func(c *call) ([]any, error) { return []any{c.inverse().Rank()}, nil },
		"inverse.solve":  solve,
		"inverse.guess":  guess,
	})
}

func (c *call) circuit() *flyhash.Circuit { return next[*flyhash.Circuit](c) }

func (c *call) inverse() *flyhash.Inverse { return next[*flyhash.Inverse](c) }

// inSteps calls work on ranges that cover n rows, in parallel, so that what a batch allocates is
// little, and still in the cache when it is copied out.
func (c *call) inSteps(threads, n, step int, work func(lo, hi int) error) error {
	return parallel.For(c.ctx, threads, n, step, func(_, lo, hi int) error {
		err := work(lo, hi)
		if bad, ok := errors.AsType[*flyhash.RowError](err); ok {
			bad.Row += lo
		}
		return err
	})
}

// hashStep is a multiple of the rows that a circuit projects side by side.
const hashStep = 32

func circuitMatrix(c *call) ([]any, error) {
	circuit, out := c.circuit(), flat[float32](c)
	for weights := range circuit.Matrix() {
		out = out[copy(out, weights):]
	}
	return nil, nil
}

// sparseRows takes the three arrays of a CSR matrix.
func (c *call) sparseRows() []flyhash.SparseRow {
	starts, columns, values := flat[int64](c), flat[uint32](c), flat[float32](c)
	if len(starts) == 0 {
		return nil
	}
	if !slices.IsSorted(starts) || starts[0] < 0 || starts[len(starts)-1] > int64(len(columns)) || values != nil && len(values) != len(columns) {
		panic(badArgument{errors.New("the parts of the sparse matrix do not fit together")})
	}
	rows := make([]flyhash.SparseRow, len(starts)-1)
	for i := range rows {
		rows[i].Inputs = columns[starts[i]:starts[i+1]]
		if values != nil {
			rows[i].Values = values[starts[i]:starts[i+1]]
		}
	}
	return rows
}

// hash writes the tags of dense or else sparse rows to a matrix of cells, and perhaps one of values.
func hash(c *call) ([]any, error) {
	circuit, dense, sparse, cells, values := c.circuit(), c.rows(), c.sparseRows(), matrix[uint32](c), c.rows()
	options := flyhash.HashOptions{Values: len(values) > 0, Threads: next[int](c)}
	tags := make([]flyhash.Tag, len(cells))
	for i := range tags {
		if tags[i].Cells = cells[i]; options.Values {
			tags[i].Values = values[i]
		}
	}
	if sparse == nil {
		return nil, circuit.HashBatchInto(c.ctx, tags, dense, options)
	}
	return nil, c.inSteps(options.Threads, len(tags), hashStep, func(lo, hi int) error {
		made, err := circuit.HashSparseBatch(c.ctx, sparse[lo:hi], flyhash.HashOptions{Values: options.Values, Threads: 1})
		for i, tag := range made {
			copy(tags[lo+i].Cells, tag.Cells)
			copy(tags[lo+i].Values, tag.Values)
		}
		return err
	})
}

func expand(c *call) ([]any, error) {
	circuit, rows, out := c.circuit(), c.rows(), c.rows()
	return nil, c.inSteps(next[int](c), len(rows), hashStep, func(lo, hi int) error {
		sums, err := circuit.ExpandBatch(c.ctx, rows[lo:hi], 1)
		for i := range sums {
			copy(out[lo+i], sums[i])
		}
		return err
	})
}

// invert takes a matrix and a number of threads, and fills each row with what restore gives for it.
func (c *call) invert(restore func(i int) ([]float32, error)) ([]any, error) {
	out := c.rows()
	return nil, c.inSteps(next[int](c), len(out), 1, func(i, _ int) error {
		row, err := restore(i)
		if err != nil {
			return fmt.Errorf("row %d: %w", i, err)
		}
		copy(out[i], row)
		return nil
	})
}

func solve(c *call) ([]any, error) {
	inverse, sums := c.inverse(), c.rows()
	return c.invert(func(i int) ([]float32, error) { return inverse.Solve(sums[i]) })
}

func guess(c *call) ([]any, error) {
	inverse, tags := c.inverse(), c.sparseRows()
	return c.invert(func(i int) ([]float32, error) {
		return inverse.Guess(flyhash.Tag{Cells: tags[i].Inputs, Values: tags[i].Values})
	})
}
