package flyhash

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
)

// Responses is the length of the rows that [Receptors] give.
const Responses = 1024

// mostSampled is enough rows to measure a column's spread.
const mostSampled = 2048

// Receptors stand before a circuit, so that its tags tell how far apart rows
// are, whatever the units of their columns. A circuit alone sees only directions.
//
// Each column is divided by its spread, and the whole so that a typical row lies 1
// from the centre. The responses are random Fourier features (Rahimi and Recht 2007):
// those of two rows a distance r apart have a cosine near exp(−r²/2).
//
// Receptors never change, and are safe for concurrent use.
type Receptors struct {
	phases     *Circuit
	directions *Circuit // the phases before each column is scaled; nil if they were loaded
}

// NewReceptors tunes receptors to a sample of rows. The same sample and seed give the same receptors.
func NewReceptors(sample [][]float32, seed uint64) (*Receptors, error) {
	if len(sample) == 0 {
		return nil, errors.New("the sample has no rows")
	}
	inputs, options := len(sample[0]), Options{Cells: Responses / 2, Winners: 1, Seed: seed}
	if err := cmp.Or(options.checkSizes(inputs), checkConnections(options.Cells, float64(inputs))); err != nil {
		return nil, err
	}
	random, weights := rand.New(rand.NewPCG(seed, 4)), make([]float32, inputs)
	return tune(sample, weighted(inputs, options, nil, func(int) []float32 {
		for i := range weights {
			weights[i] = float32(random.NormFloat64())
		}
		return weights
	}))
}

// Retune returns what [NewReceptors] gives for another sample and the same seed, and is much faster
// for a small one. It suits a stream whose units drift.
func (r *Receptors) Retune(sample [][]float32) (*Receptors, error) {
	switch {
	case !r.phases.made():
		return nil, errUnwired
	case r.directions == nil || len(sample) == 0 || len(sample[0]) != r.phases.inputs:
		return NewReceptors(sample, r.phases.options.Seed)
	}
	return tune(sample, r.directions)
}

func tune(sample [][]float32, directions *Circuit) (*Receptors, error) {
	for r, row := range sample {
		if err := checkRow(row, directions.inputs, math.MaxFloat32); err != nil {
			return nil, &RowError{Row: r, Err: err}
		}
	}
	if all := sample; len(all) > mostSampled {
		sample = nil
		for _, r := range rand.New(rand.NewPCG(directions.options.Seed, 5)).Perm(len(all))[:mostSampled] {
			sample = append(sample, all[r])
		}
	}
	centre, spreads := measureColumns(sample)
	radius, factors := typicalDistance(sample, centre, spreads), make([]float32, len(spreads))
	for i, spread := range spreads {
		const finest = 1e-20 // keeps a weight finite
		factors[i] = float32(1 / max(spread*radius, finest))
	}
	phases := &Circuit{
		inputs: directions.inputs, options: directions.options, centre: centre,
		weights: directions.weights.Scaled(factors), gain: directions.gain * float64(slices.Max(factors)),
	}
	return &Receptors{phases, directions}, nil
}

// measureColumns returns each column's median, and the range of the middle nine tenths of its
// different values, which neither a few outliers nor a mass of zeros can distort.
func measureColumns(sample [][]float32) (medians []float32, spreads []float64) {
	column := make([]float32, len(sample))
	for i := range sample[0] {
		for r, row := range sample {
			column[r] = row[i]
		}
		slices.Sort(column)
		medians = append(medians, column[len(column)/2])
		values := slices.Compact(column)
		trim := len(values) / 20
		spreads = append(spreads, float64(values[len(values)-1-trim])-float64(values[trim]))
	}
	// A constant column among many is most likely a pixel like the others, and among few a flag or a count.
	unknown := 1.0
	if len(spreads) >= fewInputs {
		unknown = cmp.Or(slices.Max(spreads), 1)
	}
	for i := range spreads {
		spreads[i] = cmp.Or(spreads[i], unknown)
	}
	return medians, spreads
}

// typicalDistance is the median distance, in spreads, of the rows that are not at the centre.
func typicalDistance(sample [][]float32, centre []float32, spreads []float64) float64 {
	var squares []float64
	for _, row := range sample {
		var square float64
		for i, v := range row {
			gap := (float64(v) - float64(centre[i])) / spreads[i]
			square += gap * gap
		}
		if square > 0 {
			squares = append(squares, square)
		}
	}
	if len(squares) == 0 {
		return 0.25 // so that a whole spread is far
	}
	slices.Sort(squares)
	return math.Sqrt(squares[len(squares)/2])
}

// Respond returns [Responses] numbers for each row, on at most so many threads, or on all cores for 0.
func (r *Receptors) Respond(ctx context.Context, rows [][]float32, threads int) ([][]float32, error) {
	return projectRows(ctx, r.phases, rows, threads, Responses, func(w *workspace) []float32 {
		responses := make([]float32, 0, Responses)
		for _, phase := range w.keys {
			sin, cos := math.Sincos(float64(phase))
			responses = append(responses, float32(sin), float32(cos))
		}
		return responses
	})
}
