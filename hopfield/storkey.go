package hopfield

import (
	"context"
	"fmt"

	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/progress"
)

const (
	storkeySlack = 1e-5
	// maxStorkeyLoad is far past the rule's capacity. Its weights grow as exp(2·load).
	maxStorkeyLoad = 8
)

// learnStorkey applies Δw_ij = (xᵢxⱼ − xᵢh_ji − xⱼh_ij)/N for each pattern. With h = Wx, that is
//
//	W ← (1 + 2/N)·W + (xuᵀ + uxᵀ)/N,  u = x/2 − h
//
// off the diagonal, so W is a sum of outer products, and is formed only at the end.
func learnStorkey(ctx context.Context, t *table, patterns []bitset) (weights, error) {
	if t.count > maxStorkeyLoad*t.units {
		return nil, fmt.Errorf("the rule storkey takes at most %d patterns for %d units", maxStorkeyLoad*t.units, t.units)
	}
	if err := checkRoom(t.units, 2*float64(t.count)*float64(t.units)); err != nil {
		return nil, err
	}
	advance := progress.Start(ctx, "learning", t.count)
	n, width := float64(t.units), kernel.Pad(t.units)
	us, sum, growth := newMatrix(t.count, width), lowRank{diagonal: make([]float32, width)}, 1.0 // W = growth·sum
	for p, x := range signs(t.units, patterns) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		u, next := us.row(p), growth*(1+2/n)
		sum.times(u, x)
		ofX, ofSum := float32(0.5/n/next), float32(growth/n/next)
		for unit, v := range x {
			u[unit] = ofX*v - ofSum*u[unit]
			sum.diagonal[unit] += 2 * v * u[unit]
		}
		sum.left, sum.right, growth = append(sum.left, x, u), append(sum.right, u, x), next
		advance(1)
	}
	kernel.Scale(us.values, float32(growth))
	return outerSum(t.units, sum.left, sum.right)
}
