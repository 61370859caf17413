package kmeans

import (
	"cmp"
	"context"
	"slices"

	"github.com/flymem/flymem/internal/kernel"
)

// GroupSize is the number of cells in a group. Cell c is in group c/GroupSize.
const GroupSize = kernel.Align

// regroup returns the cells in an order that makes each run of GroupSize lie close together.
// It is k-means over the centres with groups of equal size, started from means.
func regroup(ctx context.Context, centres, means *kernel.Matrix) (order []int32, err error) {
	const rounds = 2
	var (
		panel   kernel.Panel
		scratch []float32
		scores  []float32
	)
	order, regrets := make([]int32, centres.Len()), make([]float32, centres.Len())
	queue := make([]int32, centres.Len())
	for round := 0; round < rounds && err == nil; round++ {
		if round > 0 {
			means = groupMeans(reordered(centres, order))
		}
		// The cells that lose most by their second choice choose first.
		panel.Fill(means, true)
		for cell, scores := range panel.Scores(&scratch, centres, 0, centres.Len()) {
			best := kernel.ArgMin(scores)
			first := scores[best]
			scores[best] = infinity
			queue[cell], regrets[cell] = int32(cell), scores[kernel.ArgMin(scores)]-first
		}
		slices.SortFunc(queue, func(a, b int32) int { return cmp.Or(cmp.Compare(regrets[b], regrets[a]), int(a-b)) })
		sizes := make([]int, means.Len())
		scores = append(scores[:0], make([]float32, panel.Len())...)
		for _, cell := range queue {
			panel.Score(scores, centres, int(cell), int(cell)+1)
			group := kernel.ArgMin(scores)
			order[group*GroupSize+sizes[group]] = cell
			if sizes[group]++; sizes[group] == GroupSize {
				panel.Close(group)
			}
		}
		err = ctx.Err()
	}
	return order, err
}

// reordered returns the listed rows of m.
func reordered(m *kernel.Matrix, order []int32) *kernel.Matrix {
	to := kernel.NewMatrix(len(order), m.Width)
	for i, row := range order {
		to.Copy(i, m, int(row))
	}
	return &to
}

// groupMeans returns the mean of each group's centres.
func groupMeans(centres *kernel.Matrix) *kernel.Matrix {
	means, sum := kernel.NewMatrix(centres.Len()/GroupSize, centres.Width), make([]float32, centres.Width)
	for group := range means.Len() {
		clear(sum)
		for cell := group * GroupSize; cell < (group+1)*GroupSize; cell++ {
			kernel.AddScaled(sum, centres.Row(cell), centres.Scales[cell]/GroupSize)
		}
		means.Set(group, sum)
	}
	return &means
}
