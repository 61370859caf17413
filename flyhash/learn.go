package flyhash

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/kmeans"
)

// LearnOptions describe a learned circuit.
type LearnOptions struct {
	// Cells is at most the number of rows. The default is 20 for each winner, as
	// far as the rows allow.
	Cells int
	// Winners is the number of cells in a tag. The default is a twentieth of
	// the cells, or 16 if they are left to their default too.
	Winners int
	// Repulsion is BioHash's Δ, from 0 to below 1: how hard a row pushes its
	// runner-up away, as a share of the pull on its winner. At 0 the circuit is
	// spherical k-means.
	Repulsion float64
	// Passes is the number of times that the rows are presented. The default is 45.
	Passes int
	// Seed picks the order of the rows, and so the starting weights.
	Seed uint64
	// Threads bounds the cores used, and does not change the result. The default is all of them.
	Threads int
}

const (
	defaultLearnedWinners = 16
	defaultPasses         = 45
	// maxLearnedInputs keeps the learner's integer products from overflowing.
	maxLearnedInputs = 1 << 16
)

// Learn returns a circuit whose cells have competed for the rows, by the rule
// of BioHash (Ryali et al. 2020). Each cell has a weight for every input, of unit
// length in all. The circuit subtracts the mean of these rows, its
// [Circuit.Centre], in place of a row's own mean.
func Learn(ctx context.Context, rows [][]float32, o LearnOptions) (*Circuit, error) {
	if len(rows) == 0 {
		return nil, errors.New("there are no rows to learn from")
	}
	inputs := len(rows[0])
	options, err := o.resolve(len(rows), inputs)
	if err != nil {
		return nil, err
	}
	centre, err := columnMeans(rows)
	if err != nil {
		return nil, err
	}
	shuffled, x := kernel.NewMatrix(len(rows), kernel.Pad(inputs)), make([]float32, kernel.Pad(inputs))
	for to, from := range rand.New(rand.NewPCG(o.Seed, 2)).Perm(len(rows)) {
		for i, v := range rows[from] {
			x[i] = v - centre[i]
		}
		shuffled.Set(to, x)
	}
	cells, err := kmeans.Learn(ctx, &shuffled, kmeans.Options{
		Cells: options.Cells, Passes: cmp.Or(o.Passes, defaultPasses), Threads: o.Threads, Seed: o.Seed,
		Spherical: true, Repulsion: float32(o.Repulsion),
	})
	if err != nil {
		return nil, err
	}
	return weighted(inputs, options, centre, func(cell int) []float32 {
		cells.Centres.Get(cell, x)
		kmeans.Normalise(x)
		return x
	}), nil
}

func (o LearnOptions) resolve(rows, inputs int) (Options, error) {
	options := Options{Cells: cmp.Or(o.Cells, min(cellsPerWinner*max(min(cmp.Or(o.Winners, defaultLearnedWinners), rows), 1), rows)), Seed: o.Seed}
	options.Winners = cmp.Or(o.Winners, defaultWinners(options.Cells))
	switch {
	case inputs > maxLearnedInputs:
		return options, fmt.Errorf("%d inputs, and at most %d can be learned", inputs, maxLearnedInputs)
	case options.Cells > rows:
		return options, fmt.Errorf("%d cells cannot be learned from only %d rows", options.Cells, rows)
	case !(o.Repulsion >= 0 && o.Repulsion < 1):
		return options, fmt.Errorf("repulsion %v, want from 0 to below 1", o.Repulsion)
	case o.Passes < 0:
		return options, fmt.Errorf("%d passes, want 1 or more", o.Passes)
	}
	return options, cmp.Or(options.checkSizes(inputs), checkConnections(options.Cells, float64(inputs)))
}

// columnMeans checks the rows and returns their mean.
func columnMeans(rows [][]float32) ([]float32, error) {
	sums := make([]float64, len(rows[0]))
	for r, row := range rows {
		if err := checkRow(row, len(sums), limit(float64(len(sums)))); err != nil {
			return nil, &RowError{Row: r, Err: err}
		}
		for i, v := range row {
			sums[i] += float64(v)
		}
	}
	return scaled(sums, 1/float64(len(rows))), nil
}

// scaled returns x times factor, rounded.
func scaled(x []float64, factor float64) []float32 {
	rounded := make([]float32, len(x))
	for i, v := range x {
		rounded[i] = float32(v * factor)
	}
	return rounded
}
