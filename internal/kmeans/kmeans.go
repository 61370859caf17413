// Package kmeans learns cells by competition: each row goes to the cell whose weights are nearest,
// and a cell's weights move to the mean of the rows that it won. This is the fly's circuit with
// Hebbian learning (Pehlevan, Genkin and Chklovskii 2017), run in batches on int8 values.
//
// With weights of unit length and a push on each row's runner-up, it is BioHash (Ryali et al. 2020),
// whose rule ΔW ∝ g·(x − (W·x)W) comes to rest where W points along the sum of g·x.
package kmeans

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/parallel"
	"github.com/flymem/flymem/internal/progress"
)

// Options say what to learn.
type Options struct {
	Cells   int // at most the number of rows
	Passes  int
	Threads int
	Seed    uint64
	// Spherical keeps the centres at unit length, so that a row's winner has the largest product with it.
	Spherical bool
	// Repulsion is how hard a row pushes its runner-up away, as a share of the pull on its winner.
	// It needs Spherical.
	Repulsion float32
	// Grouped orders the cells for a Router, and lets a row compete only in the groups near it where
	// that is quicker. Cells is then a multiple of GroupSize, and Spherical is not set.
	Grouped bool
}

// Cells are what was learned.
type Cells struct {
	Centres *kernel.Matrix
	// Spreads holds the mean squared distance of the rows that each cell won in the last pass.
	// It means nothing under Spherical.
	Spreads []float32
}

// Learn returns the cells of some rows. The rows must be in random order: the first ones are the
// starting centres, and the early passes, which only need to be rough, see the first quarter or
// half. The result does not depend on Threads.
func Learn(ctx context.Context, rows *kernel.Matrix, o Options) (Cells, error) {
	centres := kernel.NewMatrix(o.Cells, rows.Width)
	l := learner{rows: rows, centres: &centres, Options: o, sums: make([]float32, o.Cells*rows.Width)}
	for cell := range o.Cells {
		l.restart(cell, cell)
	}
	advance := progress.Start(ctx, "learning cells", o.Passes)
	random := rand.New(rand.NewPCG(o.Seed, 0))
	for pass := range o.Passes {
		if err := l.prepare(ctx, pass); err != nil {
			return Cells{}, err
		}
		seen := rows.Len() >> (2 - 3*pass/o.Passes)
		winners, err := l.compete(ctx, min(max(seen, 8*o.Cells), rows.Len()))
		if err != nil {
			return Cells{}, err
		}
		counts, err := l.move(ctx, winners)
		if err != nil {
			return Cells{}, err
		}
		for cell, count := range counts {
			if count == 0 { // a random row is likely to be in a crowded cell
				l.restart(cell, random.IntN(rows.Len()))
			}
		}
		advance(1)
	}
	return Cells{l.centres, l.spreads}, nil
}

type learner struct {
	Options
	rows, centres *kernel.Matrix
	router        Router
	sums          []float32
	squares       []float32 // of each row's distance from its winner
	runnersUp     []int32   // of each row, under Repulsion
	spreads       []float32
}

func (l *learner) sum(cell int) []float32 { return l.sums[cell*l.rows.Width:][:l.rows.Width] }

// restart puts a cell's centre on a row.
func (l *learner) restart(cell, row int) {
	l.rows.Get(row, l.sum(cell))
	l.settle(cell)
}

// settle makes a cell's sum its centre.
func (l *learner) settle(cell int) {
	if l.Spherical {
		Normalise(l.sum(cell))
	}
	l.centres.Set(cell, l.sum(cell))
}

// Normalise scales x to unit length, unless it is zero. It gives the same bits on every CPU.
func Normalise(x []float32) {
	var squares float64
	for _, v := range x {
		squares += float64(v) * float64(v) // exact, so fusing changes nothing
	}
	if length := math.Sqrt(squares); length > 0 {
		for i, v := range x {
			x[i] = float32(float64(v) / length)
		}
	}
}

// prepare readies the router for a pass.
func (l *learner) prepare(ctx context.Context, pass int) error {
	if l.Grouped {
		means := groupMeans(l.centres)
		if pass == 0 { // the cells are in no order yet, so their groups' means are all alike
			// This is too quick to report progress or be stopped.
			first, err := Learn(context.Background(), l.centres, Options{Cells: l.Cells / GroupSize, Passes: 6, Threads: l.Threads})
			if err != nil {
				return err
			}
			means = first.Centres
		}
		order, err := regroup(ctx, l.centres, means)
		if err != nil {
			return err
		}
		l.centres = reordered(l.centres, order)
	}
	if l.router.Cells.Fill(l.centres, !l.Spherical); l.Grouped {
		l.router.Group(l.centres)
		l.router.Aim(l.rows)
	}
	return nil
}

// compete returns the nearest cell to each of the first n rows.
func (l *learner) compete(ctx context.Context, n int) ([]int32, error) {
	winners := make([]int32, n)
	l.squares = make([]float32, n)
	if l.Repulsion > 0 && l.Cells > 1 {
		l.runnersUp = make([]int32, n)
	}
	scratch := make([]Shortlist, parallel.Workers(l.Threads))
	return winners, parallel.For(ctx, l.Threads, n, 256, func(worker, lo, hi int) error {
		for row, cells := range l.router.Route(&scratch[worker], l.rows, lo, hi) {
			best := kernel.ArgMin(cells.Keys)
			winners[row], l.squares[row] = int32(cells.IDs[best]), max(cells.Keys[best]+l.rows.Squares[row], 0)
			if l.runnersUp != nil {
				cells.Keys[best] = infinity
				l.runnersUp[row] = int32(cells.IDs[kernel.ArgMin(cells.Keys)])
			}
		}
		return nil
	})
}

// move puts each centre at the mean of the rows that it won, and returns their numbers.
func (l *learner) move(ctx context.Context, winners []int32) ([]int, error) {
	counts, pushes := l.count(winners), l.count(l.runnersUp)
	clear(l.sums)
	l.spreads = make([]float32, len(counts))
	share := 1 + len(counts)/parallel.Workers(l.Threads)
	return counts, parallel.For(ctx, l.Threads, len(counts), share, func(_, lo, hi int) error {
		for row, winner := range winners {
			if cell := int(winner); lo <= cell && cell < hi {
				kernel.AddScaled(l.sum(cell), l.rows.Row(row), l.rows.Scales[row]/float32(counts[cell]))
				l.spreads[cell] += l.squares[row] / float32(counts[cell])
			}
		}
		// Where pushes outnumber pulls they are weakened, so that they cannot turn a cell round.
		for row, runnerUp := range l.runnersUp {
			if cell := int(runnerUp); lo <= cell && cell < hi {
				share := l.Repulsion / float32(max(counts[cell], pushes[cell]))
				kernel.AddScaled(l.sum(cell), l.rows.Row(row), -share*l.rows.Scales[row])
			}
		}
		for cell := lo; cell < hi; cell++ {
			l.settle(cell)
		}
		return nil
	})
}

// count returns how often each cell is listed.
func (l *learner) count(cells []int32) []int {
	counts := make([]int, l.Cells)
	for _, cell := range cells {
		counts[cell]++
	}
	return counts
}
