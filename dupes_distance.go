package flymem

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/flymem/flymem/internal/index"
)

const (
	spacingRows, spacingNeighbours = 500, 48
	// A row's copies end where the next neighbour is this many times farther.
	copyGap = 4
	// Copies are never farther apart than this share of the usual spacing.
	copyShare = 0.25
	// chancePairs is how many pairs of distinct rows, in a whole store, may pass for copies.
	chancePairs = 0.001
	// cosineTrace is what rounding to float32 can put between two vectors of one direction.
	cosineTrace = 1e-13
)

// copyDistance returns the distance within which rows are too near to be distinct.
//
// A sample of rows shows the spacing s from a row to the nearest that is not its copy, and the
// number of dimensions n in which rows spread there. A row has a distinct one within t·s with a chance
// of about tⁿ, which gives the t at which hardly any row of the store does.
func (d *dupes) copyDistance(ctx context.Context, distinct []place) (*float64, error) {
	count, random := len(distinct), rand.New(rand.NewPCG(2, 2))
	for i := range min(count, spacingRows) {
		j := i + random.IntN(count-i)
		distinct[i], distinct[j] = distinct[j], distinct[i]
	}
	near := make([][]float64, min(count, spacingRows))
	err := d.near(ctx, distinct[:len(near)], spacingNeighbours, func(i int, found []index.Neighbour) error {
		near[i] = d.lengths(found)
		return nil
	})
	if err != nil {
		return nil, err
	}
	var spacings, growths []float64
	for _, lengths := range near {
		others := withoutCopies(lengths, max(count/10, 3))
		if len(others) > 0 {
			spacings = append(spacings, others[0])
		}
		if len(others) > 1 { // Levina and Bickel's estimate of 1/n
			others = others[:min(len(others), 10)]
			var sum float64
			for _, length := range others {
				sum += math.Log(others[len(others)-1] / length)
			}
			growths = append(growths, sum/float64(len(others)-1))
		}
	}
	within, growth := 0.0, 1/float64(d.dim)
	if len(growths) > 0 {
		growth = max(growth, percentile(growths, 0.5))
	}
	if len(spacings) > 0 {
		within = percentile(spacings, 0.25) * min(math.Pow(chancePairs/float64(count), growth), copyShare)
	}
	if d.metric == Cosine {
		within = max(within*within, cosineTrace)
	}
	return &within, nil
}

// lengths returns the different distances of some rows, above 0, as lengths: Cosine is like a square.
func (d *dupes) lengths(found []index.Neighbour) []float64 {
	lengths := make([]float64, 0, len(found))
	for _, n := range found {
		if n.Distance > cosineTrace || d.metric != Cosine && n.Distance > 0 {
			lengths = append(lengths, math.Sqrt(n.Distance))
		}
	}
	return slices.Compact(lengths)
}

// withoutCopies drops the ascending lengths before the last wide gap, up to most of them. More than
// that are a cluster.
func withoutCopies(lengths []float64, most int) []float64 {
	for i := min(most, len(lengths)-1); i > 0; i-- {
		if lengths[i] > copyGap*lengths[i-1] {
			return lengths[i:]
		}
	}
	return lengths
}
