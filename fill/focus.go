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
	focusRows    = 2000
	noBin        = -1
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
	focuses := make([][]int, len(l.columns))
	return focuses, parallel.For(ctx, l.options.Threads, len(focuses), 1, func(_, j, _ int) error {
		var related []int
		strengths := make([]float64, len(binned))
		for k := range binned {
			if k != j && binned[k].count > 0 {
				if strengths[k] = dependence(binned[j], binned[k], math.Log(20*float64(varying))); strengths[k] > 0 {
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
	of    []int32 // each row's class, or noBin
	count int
}

func (c *column) bin(rows [][]float64, j int) bins {
	var values []float64
	for _, row := range rows {
		if !math.IsNaN(row[j]) {
			values = append(values, row[j])
		}
	}
	slices.Sort(values)
	var edges []float64
	if classes := min(2+len(values)/60, 8); c.kind == Category {
		edges = slices.Compact(values)
	} else if len(values) > 0 {
		for i := 1; i < classes; i++ {
			edges = append(edges, values[i*(len(values)-1)/classes])
		}
	}
	b := bins{make([]int32, len(rows)), len(edges) + 1}
	for i, row := range rows {
		class, _ := slices.BinarySearch(edges, row[j])
		if b.of[i] = int32(class); math.IsNaN(row[j]) {
			b.of[i] = noBin
		}
	}
	return b
}

// dependence returns Pearson's χ² for each row that two columns share, beyond what chance gives,
// or 0 unless chance would give as much less than once in exp(surprise), by Laurent and Massart's bound.
func dependence(a, b bins, surprise float64) float64 {
	joint, inA, inB, n := make([]int32, a.count*b.count), make([]float64, a.count), make([]float64, b.count), 0.0
	for i, x := range a.of {
		if y := b.of[i]; x != noBin && y != noBin {
			joint[int(x)*b.count+int(y)]++
			inA[x], inB[y], n = inA[x]+1, inB[y]+1, n+1
		}
	}
	sum := 0.0
	for cell, count := range joint {
		if count > 0 {
			sum += float64(count) * float64(count) / (inA[cell/b.count] * inB[cell%b.count])
		}
	}
	used := func(counts []float64) float64 {
		return float64(len(slices.DeleteFunc(counts, func(count float64) bool { return count == 0 })))
	}
	freedom := (used(inA) - 1) * (used(inB) - 1)
	if excess := n*(sum-1) - freedom; n > 0 && freedom > 0 && excess > 2*math.Sqrt(freedom*surprise)+2*surprise {
		return excess / n
	}
	return 0
}
