// Package index finds the rows of a store that are nearest to a query, or to the known part of a cue.
//
// Each large segment has an Index. It narrows a search in four steps, each dearer for a row than
// the last and applied to fewer:
//
//  1. Cells. Rows are centred and rotated, and filed under two of a few thousand learned cells.
//     A query scores the cells, or those of the groups nearest to it, and probes the winners.
//  2. Sign codes. For r = row - cell, a filing holds the signs s of r, a slope f = -2|r|²/|r|₁ and
//     an offset g = |r|² - f·(s·cell). Then |q - row|² ≈ |q - cell|² + g + f·(s·q), so one table of
//     the query's partial sums serves every cell (RaBitQ, Gao and Long 2024).
//  3. The grid, a copy of the rows in a byte a value, scores what the codes' error leaves in doubt.
//  4. The float32 rows score what the grid's error leaves in doubt. Only these distances are returned.
//
// How far the first two steps go is an effort, which the index calibrates for each accuracy against
// exact answers for some of its own rows. Where an estimate is poor the effort comes out high, and
// where the accuracy is beyond what was measured every cell is probed: slower, but as right.
package index

import (
	"math"

	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/kmeans"
)

// Metric is a way to measure distance.
type Metric string

// The metrics. Within the package an L2 distance is squared.
const (
	L2     Metric = "l2"
	Cosine Metric = "cosine"
	Dot    Metric = "dot"
)

// Index is the index of one segment. It never changes, and is safe for concurrent use.
type Index struct {
	space    space
	rotation rotation
	grid     grid
	ladder   ladder
	front    int // how many cells make up a front

	centres *kernel.Matrix // rotated
	router  kmeans.Router  // the same, for scoring
	spreads []float32      // each cell's mean squared distance from the rows that it learned from
	radii   []float32      // and its distance from the farthest that it holds
	gridded []int8         // the centres on the grid, for cues

	starts []uint32 // the first block of each cell, and then the number of blocks
	blocks []byte
	rows   []uint32 // the row in each slot of each block, or noRow
}

const noRow = math.MaxUint32

var infinity = float32(math.Inf(1))

// sqrt takes what rounding has put below zero as zero.
func sqrt(x float32) float32 {
	if x < 0 {
		return 0
	}
	return float32(math.Sqrt(float64(x)))
}

func (x *Index) cells() int { return x.centres.Len() }

// slots returns the rows filed under a cell, and perhaps some noRow.
func (x *Index) slots(cell uint32) []uint32 {
	return x.rows[x.starts[cell]*kernel.BlockRows : x.starts[cell+1]*kernel.BlockRows]
}

// lean is the share of a cell's spread that is added to its key, since a wide cell holds fewer of a
// query's neighbours than a tight one as near.
const lean = 0.4

// finish derives what searches need from the centres and their spreads.
func (x *Index) finish() {
	width := x.space.width()
	x.router.Cells.Fill(x.centres, x.space.Metric != Dot)
	if x.space.Metric != Dot {
		x.router.Cells.AddBiases(x.spreads, lean)
	}
	x.router.Group(x.centres)
	x.gridded = make([]int8, x.cells()*width)
	centre := make([]float32, width)
	for cell := range x.cells() {
		x.centres.Get(cell, centre)
		x.rotation.undo(centre)
		for j, mean := range x.space.Mean {
			centre[j] += mean
		}
		x.grid.encode(x.gridded[cell*width:], centre, centre, 1)
	}
}
