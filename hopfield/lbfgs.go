package hopfield

import (
	"context"
	"math"
	"slices"

	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/progress"
	"github.com/flymem/flymem/internal/raw"
)

const (
	history       = 5
	maxIterations = 1000
	maxHalvings   = 30
	leastGain     = 1e-7 // as a share of the value
)

// A stride is one step of L-BFGS, and the change that it made in the gradient.
type stride struct {
	step, change []float32
	curvature    float32 // their inner product
}

// minimise runs L-BFGS from point, which it takes over, until the convex function f is below enough
// or falls no further. It works in float32 with SIMD kernels, since a point has millions of values.
func minimise(ctx context.Context, point []float32, enough float64, f func(at, gradient []float32) float64) ([]float32, error) {
	advance := progress.Start(ctx, "learning", maxIterations)
	fresh := func() []float32 { return raw.MakeHot[float32](len(point)) }
	gradient, direction := fresh(), fresh()
	value := f(point, gradient)
	var strides []stride
	for range maxIterations {
		if value < enough || ctx.Err() != nil {
			break
		}
		uphill(direction, gradient, strides)
		var s stride
		if len(strides) == history {
			s, strides = strides[0], strides[1:]
		} else {
			s = stride{step: fresh(), change: fresh()}
		}
		slope, before, length := float64(kernel.Inner(direction, gradient)), value, float32(1)
		for halvings := 0; ; halvings, length = halvings+1, length/2 {
			if halvings == maxHalvings || !(slope > 0) {
				return point, nil
			}
			copy(s.step, point)
			kernel.AddMultiple(s.step, direction, -length)
			if value = f(s.step, s.change); value <= before-1e-4*float64(length)*slope {
				break
			}
		}
		// The stride is kept backwards, from the new point to the old, which makes no difference.
		point, s.step, gradient, s.change = s.step, point, s.change, gradient
		kernel.AddMultiple(s.step, point, -1)
		kernel.AddMultiple(s.change, gradient, -1)
		if s.curvature = kernel.Inner(s.step, s.change); s.curvature <= 0 || before-value < leastGain*before {
			break
		}
		strides = append(strides, s)
		advance(1)
	}
	return point, ctx.Err()
}

// uphill sets direction to the gradient times the inverse Hessian that the strides suggest.
func uphill(direction, gradient []float32, strides []stride) {
	if len(strides) == 0 {
		clear(direction)
		kernel.AddMultiple(direction, gradient, float32(1/math.Sqrt(kernel.SumSquares(gradient))))
		return
	}
	copy(direction, gradient)
	var shares [history]float32
	for i, s := range slices.Backward(strides) {
		shares[i] = kernel.Inner(s.step, direction) / s.curvature
		kernel.AddMultiple(direction, s.change, -shares[i])
	}
	last := strides[len(strides)-1]
	kernel.Scale(direction, last.curvature/kernel.Inner(last.change, last.change))
	for i, s := range strides {
		kernel.AddMultiple(direction, s.step, shares[i]-kernel.Inner(s.change, direction)/s.curvature)
	}
}
