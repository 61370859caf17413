package hopfield

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/progress"
)

const (
	projectionSlack = 1e-4
	// dependent is the share of its squared length below which a pattern adds nothing to the span.
	dependent = 1e-9
)

// learnProjection returns W = QᵀQ for an orthonormal basis Q of the patterns' span. Gram-Schmidt runs
// in float64 on the patterns' exact overlaps, and yields each row of Q as a mix of patterns.
func learnProjection(ctx context.Context, t *table, patterns []bitset) (weights, error) {
	most := float64(min(t.count, t.units))
	if err := checkRoom(t.units, 2*most*(most+float64(t.units))); err != nil {
		return nil, err
	}
	advance := progress.Start(ctx, "learning", t.count)
	var (
		basis    []bitset
		places   []int
		mixes    [][]float64
		against  []float64
		overlaps = make([]float32, kernel.Pad(t.count))
	)
	for p, pattern := range patterns {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if advance(1); len(basis) == t.units {
			continue
		}
		t.overlaps(overlaps, pattern)
		against = against[:0]
		for _, place := range places {
			against = append(against, float64(overlaps[place]))
		}
		mix, rest := make([]float64, len(basis)+1), float64(t.units)
		for _, earlier := range mixes {
			along := floats.Dot(earlier, against[:len(earlier)])
			floats.AddScaled(mix[:len(earlier)], -along, earlier)
			rest -= along * along
		}
		if rest > dependent*float64(t.units) {
			mix[len(basis)] = 1
			floats.Scale(1/math.Sqrt(rest), mix)
			basis, places, mixes = append(basis, pattern), append(places, p), append(mixes, mix)
		}
	}
	if len(basis) == 0 || len(basis) == t.units { // W is zero or the identity
		return outerSum(t.units, nil, nil)
	}
	shares := newMatrix(len(basis), kernel.Pad(len(basis)))
	for k, mix := range mixes {
		for p, share := range mix {
			shares.row(p)[k] = float32(share)
		}
	}
	q := newMatrix(shares.width, kernel.Pad(t.units))
	new(kernel.Multiplier).Product(q.values, shares.rows(), signs(t.units, basis))
	rows := q.rows()[:len(basis)]
	return outerSum(t.units, rows, rows)
}
