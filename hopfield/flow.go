package hopfield

import (
	"context"
	"math"
	"slices"

	"github.com/flymem/flymem/internal/kernel"
)

// enoughFlow ends the fit. Patterns that can all be stored have no minimum, as the flow falls for
// ever while the weights grow. Below 1, every unit of every pattern is stable.
const enoughFlow = 0.1

// learnFlow minimises the probability flow Σ_x Σᵢ exp(−½xᵢ(hᵢ − θᵢ)) over symmetric weights and thresholds.
func learnFlow(ctx context.Context, units int, patterns []bitset) (weights, []float32, error) {
	width := kernel.Pad(units)
	if err := checkRoom(units, float64(width)*float64((2*history+6)*width+8*len(patterns))); err != nil {
		return nil, nil, err
	}
	point := newMatrix(width+1, width) // the weights, and then the thresholds
	split := func(values []float32) (matrix, []float32) {
		return matrix{values[:width*width], width}, values[width*width:]
	}
	if len(patterns) == 0 {
		w, thresholds := split(point.values)
		return w, thresholds[:units], nil
	}
	xs, byUnit := signs(units, patterns), newMatrix(units, kernel.Pad(len(patterns)))
	for p, x := range xs {
		for unit, v := range x[:units] {
			byUnit.row(unit)[p] = v
		}
	}
	// pulls holds the fields of the patterns, and then the slope of the flow along each.
	pulls := newMatrix(byUnit.width, width)
	pullRows := pulls.rows()[:len(xs)]
	left, right := slices.Concat(xs, pullRows), slices.Concat(pullRows, xs)
	var multiplier kernel.Multiplier
	best, err := minimise(ctx, point.values, enoughFlow, func(at, gradient []float32) (flow float64) {
		w, thresholds := split(at)
		alongW, alongThresholds := split(gradient)
		multiplier.Product(pulls.values, byUnit.rows(), w.rows()[:units])
		clear(alongThresholds)
		for p, x := range xs {
			pull := pullRows[p]
			for unit, v := range x[:units] {
				// The floor keeps clear of subnormal numbers, which are slow.
				term := math.Exp(max(float64(v*(thresholds[unit]-pull[unit])/2), -40))
				flow += term
				pull[unit] = -v * float32(term) / 4 // halved, as each weight is held twice
			}
			kernel.AddMultiple(alongThresholds, pull, -2)
		}
		multiplier.Symmetric(alongW.values, left, right)
		for unit := range units {
			alongW.row(unit)[unit] = 0
		}
		return flow
	})
	w, thresholds := split(best)
	return w, thresholds[:units], err
}
