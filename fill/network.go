package fill

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/raw"
)

// A network has linear units and the energy xᵀWx. With W the inverse of the states' second moments,
// the least energy that a cue's known units allow is the linear regression of the others on them.
type network struct {
	units     int
	weights   [][]float32
	variances []float32 // of each unit when no other is known
}

// newNetwork returns a network in which no unit says anything of another.
func newNetwork(units int) *network {
	width := kernel.PadLanes(units)
	n := &network{units, slices.Collect(slices.Chunk(raw.Make[float32](units*width), width)), make([]float32, units)}
	for unit, row := range n.weights {
		row[unit], n.variances[unit] = 1, 1
	}
	return n
}

// settled is how little the moments move, as a share of the ridge, when learning them is over.
const settled = 0.05

// refine returns the network after at most some rounds of expectation-maximisation: settle every cue,
// and invert the moments of the results, with ridge added to each variance. It stops early if rounding
// leaves the moments without an inverse.
func (n *network) refine(ctx context.Context, cues [][]float32, ridge float64, rounds int) *network {
	var s summer
	next, size := newNetwork(n.units), n.units*n.units
	moments, last, scratch := make([]float64, size), make([]float64, size), make([]float64, size)
	for round := range rounds {
		s.moments(ctx, moments, n, cues)
		if ctx.Err() != nil || round > 0 && floats.Distance(moments, last, math.Inf(1)) < settled*ridge {
			break
		}
		if !next.learn(moments, ridge, scratch) {
			break
		}
		n, moments, last = next, last, moments
	}
	return n
}

// learn sets the network from the upper triangle of the moments. If they have no inverse, it changes
// nothing and returns false.
func (n *network) learn(moments []float64, ridge float64, scratch []float64) bool {
	copy(scratch, moments)
	for unit := 1; unit < n.units; unit++ {
		scratch[unit*n.units+unit] += ridge
	}
	factor, ok := lapack64.Potrf(blas64.Symmetric{Uplo: blas.Upper, N: n.units, Stride: n.units, Data: scratch})
	if ok {
		_, ok = lapack64.Potri(factor)
	}
	if !ok {
		return false
	}
	for a, row := range n.weights {
		for b := a; b < n.units; b++ {
			row[b] = float32(scratch[a*n.units+b])
			n.weights[b][a] = row[b]
		}
	}
	for unit := 1; unit < n.units; unit++ {
		n.variances[unit] = float32(moments[unit*n.units+unit] + ridge - moments[unit]*moments[unit])
	}
	return true
}

// sumRows is how many states' products are summed in float32.
const sumRows = 256

// A summer is the room that summing moments needs.
type summer struct {
	rest
	states, squares []float32
}

// moments sets sums to the upper triangle of the mean of xxᵀ that a network expects over the states of some cues.
func (s *summer) moments(ctx context.Context, sums []float64, n *network, cues [][]float32) {
	width, share := kernel.PadLanes(n.units), 1/float64(len(cues))
	clear(sums)
	for some := range slices.Chunk(cues, sumRows) {
		if ctx.Err() != nil {
			break
		}
		s.states, s.squares = s.states[:0], zeros(s.squares, n.units*width)
		for _, cue := range some {
			s.settle(n, cue)
			s.states = append(s.states, s.state...)
			for k, a := range s.free {
				covariances, sums := s.covariancesOf(k)[k:], sums[a*n.units:]
				for at, b := range s.free[k:] {
					sums[b] += float64(covariances[at]) * share
				}
			}
		}
		kernel.AddMoments(s.squares, s.states, width)
		for a := range n.units {
			for b := a; b < n.units; b++ {
				sums[a*n.units+b] += float64(s.squares[a*width+b]) * share
			}
		}
	}
}
