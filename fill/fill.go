// Package fill fills the gaps in a table of numbers and categories. NaN is a gap.
//
// Two associative memories learn from the table, incomplete rows included. One is a network of
// linear units with pairwise weights: hold a row's known values, and the others settle where the
// columns' correlations put them. The other holds the rows, in a [flymem.Memory] if they are many:
// those nearest to a row over its known columns are blended by the modern Hopfield update, which
// follows curves, clusters and look-ups that correlations miss. Where a column depends on just a few
// others, the cue is narrowed to those.
//
// Known cells are then hidden and filled again. That decides how each column mixes the two, gives
// its error, and shows which columns nothing explains. Their gaps stay gaps.
package fill

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/parallel"
	"github.com/flymem/flymem/internal/progress"
)

// Kind says which values are valid in a column.
type Kind int

const (
	// Number is any finite value.
	Number Kind = iota
	// Integer is a whole number. A column that repeats a few, such as 4, 6 and 8, gets one of those.
	Integer
	// Category is one of the values that the column had, which are labels with no order.
	Category
)

// String returns "number", "integer" or "category".
func (k Kind) String() string {
	if k < Number || k > Category {
		return fmt.Sprintf("Kind(%d)", int(k))
	}
	return [...]string{"number", "integer", "category"}[k]
}

// MaxColumns is the most columns that a table may have. A category column counts once for each of
// its values, up to 32.
const MaxColumns = 2048

// Options say how to learn a table.
type Options struct {
	// Kinds has the kind of each column. If it is empty, all are Number.
	Kinds []Kind
	// All fills even a gap that nothing explains, with little more than the column's mean or its
	// commonest category. A column with no known value still stays empty.
	All bool
	// Threads bounds the cores used. Zero means all. The result does not depend on it.
	Threads int
}

// Report says how one column was filled.
type Report struct {
	// Filled and Left count the gaps that got a value and those that did not.
	Filled, Left int
	// Explained says that the other columns predict this one better than chance would.
	Explained bool
	// Error is that of filling known cells that were hidden: the root of the mean square, or for a
	// Category the share that were wrong. It is NaN if too few cells are known.
	Error float64
	// Baseline is the same for the valid value nearest the mean, or for the commonest category.
	Baseline float64
}

// Model is what was learned from a table. It is safe for concurrent use.
type Model struct {
	options Options
	coding
	network *network
	donors  *donors // nil if like rows add nothing to the network
	plans   []plan  // one a column
}

// Learn learns from rows of equal length, in which NaN is a gap. A bad row gives a *flymem.RowError.
func Learn(ctx context.Context, rows [][]float64, options Options) (*Model, error) {
	if len(rows) == 0 || len(rows[0]) == 0 {
		return nil, errors.New("the table is empty")
	}
	if options.Threads < 0 {
		return nil, fmt.Errorf("the number of threads is %d, and cannot be negative", options.Threads)
	}
	kinds := options.Kinds
	if len(kinds) == 0 {
		kinds = make([]Kind, len(rows[0]))
	}
	if j := slices.IndexFunc(kinds, func(k Kind) bool { return k < Number || k > Category }); j >= 0 {
		return nil, fmt.Errorf("column %d has the unknown kind %d", j, int(kinds[j]))
	}
	if err := checkRows(rows, kinds); err != nil {
		return nil, err
	}
	rows = shuffled(rows)
	coding, err := newCoding(rows, slices.Clone(kinds))
	if err != nil {
		return nil, err
	}
	m := &Model{options: options, coding: coding}
	err = m.learn(ctx, rows)
	// Sums show in the values themselves, and ratios in their logarithms.
	if bent, differs := coding.bent(); differs && err == nil {
		other := &Model{options: options, coding: bent}
		if err = other.learn(ctx, rows); err == nil && slipScore(other.plans) < slipScore(m.plans) {
			m, other = other, m
		}
		err = errors.Join(err, other.Close())
	}
	if err != nil {
		return nil, errors.Join(err, m.Close())
	}
	return m, nil
}

// Fill returns a copy of rows with their gaps filled, and a report for each column. The rows may be
// those that were learned, or others with the same columns. A bad row gives a *flymem.RowError.
func (m *Model) Fill(ctx context.Context, rows [][]float64) ([][]float64, []Report, error) {
	if err := checkRows(rows, m.kinds); err != nil {
		return nil, nil, err
	}
	n := len(m.columns)
	filled, values := make([][]float64, len(rows)), make([]float64, len(rows)*n)
	advance := progress.Start(ctx, "filling", len(rows))
	guessers := m.newGuessers()
	err := parallel.For(ctx, len(guessers), len(rows), 32, func(worker, lo, hi int) error {
		for i := lo; i < hi; i++ {
			filled[i] = append(values[i*n:i*n:(i+1)*n], rows[i]...)
			if err := guessers[worker].fill(ctx, filled[i]); err != nil {
				return err
			}
		}
		advance(hi - lo)
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	reports := make([]Report, n)
	for j, plan := range m.plans {
		reports[j] = plan.Report
	}
	for i, row := range rows {
		for j, value := range row {
			if math.IsNaN(filled[i][j]) {
				reports[j].Left++
			} else if math.IsNaN(value) {
				reports[j].Filled++
			}
		}
	}
	return filled, reports, nil
}

// Close releases the memory that holds the rows. Fill must not be called after it.
func (m *Model) Close() error { return m.donors.close() }

func checkRows(rows [][]float64, kinds []Kind) error {
	for i, row := range rows {
		if len(row) != len(kinds) {
			return &flymem.RowError{Row: i, Err: fmt.Errorf("has %d columns, not %d", len(row), len(kinds))}
		}
		for j, value := range row {
			if math.IsInf(value, 0) || kinds[j] == Integer && value != math.Trunc(value) && !math.IsNaN(value) {
				return &flymem.RowError{Row: i, Err: fmt.Errorf("column %d is %v, which is no %v", j, value, kinds[j])}
			}
		}
	}
	return nil
}
