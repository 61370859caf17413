package fill

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/flymem/flymem/internal/parallel"
)

// Rows that are alike over many columns are seldom alike in the one or two that matter to a gap. A
// column's focus is the few that it depends on most, in any way. A cue can be narrowed to those.
const (
	focusColumns = 4
	focusRows    = 4096
	noBin        = 0
)

// findFocuses returns the focus of each column, which is nil if it would be none or all of the others.
func (l *lesson) findFocuses(ctx context.Context) ([][]int, error) {
	rows := l.rows[:min(len(l.rows), focusRows)]
	binned, varying := make([]bins, len(l.columns)), 0
	for j := range binned {
		if col := &l.columns[j]; col.lo < col.hi {
			binned[j], varying = col.bin(rows, j), varying+1
		}
	}
	focuses, surprise := make([][]int, len(l.columns)), math.Log(20*float64(varying))
	return focuses, parallel.For(ctx, l.options.Threads, len(focuses), 1, func(_, j, _ int) error {
		var related []int
		strengths, counts := make([]float64, len(binned)), make([]int, binned[j].count+1)
		for k := range binned {
			if k != j && binned[j].count > 0 {
				if strengths[k] = dependence(binned[j], binned[k], surprise, counts); strengths[k] > 0 {
					related = append(related, k)
				}
			}
		}
		slices.SortStableFunc(related, func(a, b int) int { return cmp.Compare(strengths[b], strengths[a]) })
		for _, k := range related[:min(len(related), focusColumns)] {
			if strengths[k] >= strengths[related[0]]/5 {
				focuses[j] = append(focuses[j], k)
			}
		}
		if len(focuses[j]) == varying-1 {
			focuses[j] = nil
		}
		return nil
	})
}

// bins puts the cells of a column in classes: its categories, or ranges of about equal count.
type bins struct {
	of    []int32 // each row's class from 1, or noBin
	order []int32 // the rows that know the column, by its value
	count int
}

func (c *column) bin(rows [][]float64, j int) bins {
	b := bins{of: make([]int32, len(rows))}
	for i, row := range rows {
		if !math.IsNaN(row[j]) {
			b.order = append(b.order, int32(i))
		}
	}
	slices.SortStableFunc(b.order, func(x, y int32) int { return cmp.Compare(rows[x][j], rows[y][j]) })
	size, least := 0, len(b.order)/min(2+len(b.order)/60, 8)
	for at, i := range b.order {
		if at == 0 || rows[i][j] != rows[b.order[at-1]][j] && (c.kind == Category || size >= least) {
			b.count, size = b.count+1, 0
		}
		b.of[i], size = int32(b.count), size+1
	}
	return b
}

// dependence goes through the rows in the order of a cause, and returns how much more often than by
// chance the effect's class is the same as in the row before. That shows a curve of any shape. It
// is 0 unless chance would give as much less than once in exp(surprise), by Bernstein's bound.
// counts is room for one more than the effect's classes.
func dependence(effect, cause bins, surprise float64, counts []int) float64 {
	clear(counts)
	same, last := 0, int32(-1)
	for _, row := range cause.order {
		class := effect.of[row]
		counts[class]++
		if class == last {
			same++
		}
		if class != noBin {
			last = class
		}
	}
	var n, pairs float64
	for _, count := range counts[1:] {
		n, pairs = n+float64(count), pairs+float64(count*(count-1)/2)
	}
	chance := 2 * pairs / n
	if excess := float64(same) - chance; n > 0 && excess > math.Sqrt(2*chance*(1-chance/n)*surprise)+surprise {
		return excess / n
	}
	return 0
}
