package bridge

import (
	"errors"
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
	options := flyhash.HashOptions{Values: len(values) > 0, Threads: 1}
	return nil, c.inSteps(next[int](c), len(cells), hashStep, func(lo, hi int) (err error) {
		var tags []flyhash.Tag
		if sparse == nil {
			tags, err = circuit.HashBatch(c.ctx, dense[lo:hi], options)
		} else {
			tags, err = circuit.HashSparseBatch(c.ctx, sparse[lo:hi], options)
		}
		for i, tag := range tags {
			if copy(cells[lo+i], tag.Cells); options.Values {
				copy(values[lo+i], tag.Values)
			}
		}
		return err
	})
}

func expand(c *call) ([]any, error) {
	circuit, rows, out := c.circuit(), c.rows(), c.rows()
	return nil, c.inSteps(next[int](c), len(rows), hashStep, func(lo, hi int) error {
		sums, err := circuit.ExpandBatch(c.ctx, rows[lo:hi], 1)
		copyRows(out[lo:], sums)
		return err
	})
}

func solve(c *call) ([]any, error) {
	inverse, sums, out := c.inverse(), c.rows(), c.rows()
	return nil, parallel.For(c.ctx, next[int](c), len(sums), 1, func(_, i, _ int) error {
		row, err := inverse.Solve(sums[i])
		if err != nil {
			return &flyhash.RowError{Row: i, Err: err}
		}
		copy(out[i], row)
		return nil
	})
}

// guessStep is how many guesses are in memory at a time.
const guessStep = 4096

func guess(c *call) ([]any, error) {
	inverse, rows, out, threads := c.inverse(), c.sparseRows(), c.rows(), next[int](c)
	tags := make([]flyhash.Tag, len(rows))
	for i, row := range rows {
		tags[i] = flyhash.Tag{Cells: row.Inputs, Values: row.Values}
	}
	return nil, c.inSteps(1, len(tags), guessStep, func(lo, hi int) error {
		guesses, err := inverse.GuessBatch(c.ctx, tags[lo:hi], threads)
		copyRows(out[lo:], guesses)
		return err
	})
}

func copyRows[T any](to, from [][]T) {
	for i, row := range from {
		copy(to[i], row)
	}
}
