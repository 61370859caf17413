package fill

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/flymem/flymem/internal/kernel"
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
	n := &network{units, newStates(units, kernel.Pad(units)), make([]float32, units)}
	for unit, row := range n.weights {
		row[unit], n.variances[unit] = 1, 1
	}
	return n
}

func newStates(count, width int) [][]float32 {
	return slices.Collect(slices.Chunk(make([]float32, count*width), width))
}

// A rest is the state of least energy for a cue. It can be used again, but not concurrently.
type rest struct {
	state []float32
	free  []int // the units that the cue left unknown
	// rows has one for each free unit: its coefficient on each known unit, with the sign reversed.
	rows []float32
	// covariances has one for each two free units, and doubts the variance of each.
	covariances, doubts []float32
}

func (r *rest) row(i int) []float32 { return r.rows[i*len(r.state) : (i+1)*len(r.state)] }

// settle sweeps the free units out of their rows of the weights, by Gauss-Jordan elimination.
func (r *rest) settle(n *network, cue []float32) {
	r.state, r.free, r.rows = append(r.state[:0], cue...), r.free[:0], r.rows[:0]
	for unit, value := range cue[:n.units] {
		if isUnknown(value) {
			r.state[unit], r.free, r.rows = 0, append(r.free, unit), append(r.rows, n.weights[unit]...)
		}
	}
	for i, unit := range r.free {
		row := r.row(i)
		pivot := max(row[unit], 1e-6)
		row[unit] = 1
		kernel.Scale(row, 1/pivot)
		for k := range r.free {
			if other := r.row(k); k != i {
				factor := other[unit]
				other[unit] = 0
				kernel.AddMultiple(other, row, -factor)
			}
		}
	}
	r.covariances, r.doubts = r.covariances[:0], r.doubts[:0]
	for i, own := range r.free {
		row := r.row(i)
		r.doubts = append(r.doubts, row[own])
		for _, unit := range r.free {
			r.covariances, row[unit] = append(r.covariances, row[unit]), 0
		}
		r.state[own] = -kernel.Inner(row, r.state)
	}
}

// refine returns the network after some rounds of expectation-maximisation: settle every cue, and
// invert the moments of the results, with ridge added to each variance. It stops early if rounding
// leaves the moments without an inverse.
func (n *network) refine(ctx context.Context, cues [][]float32, ridge float64, rounds int) *network {
	width := kernel.Pad(n.units)
	s := summer{states: newStates(min(sumRows, len(cues)), width), product: make([]float32, width*width)}
	for range rounds {
		moments := s.moments(ctx, n, cues)
		next := newNetwork(n.units)
		for unit := 1; unit < n.units; unit++ {
			moments.SetSym(unit, unit, moments.At(unit, unit)+ridge)
			next.variances[unit] = float32(moments.At(unit, unit) - moments.At(0, unit)*moments.At(0, unit))
		}
		var factors mat.Cholesky
		if ctx.Err() != nil || !factors.Factorize(moments) || factors.InverseTo(moments) != nil {
			break
		}
		n = next
		for a, row := range n.weights {
			for b := range n.units {
				row[b] = float32(moments.At(a, b))
			}
		}
	}
	return n
}

// sumRows is how many states' products are summed in float32.
const sumRows = 256

// A summer is the room that summing moments needs.
type summer struct {
	rest
	multiplier kernel.Multiplier
	states     [][]float32
	product    []float32
}

// moments returns the mean of xxᵀ that a network expects over the states of some cues.
func (s *summer) moments(ctx context.Context, n *network, cues [][]float32) *mat.SymDense {
	width, share := kernel.Pad(n.units), 1/float64(len(cues))
	sums := make([]float64, n.units*n.units)
	for some := range slices.Chunk(cues, sumRows) {
		if ctx.Err() != nil {
			break
		}
		for i, cue := range some {
			s.settle(n, cue)
			copy(s.states[i], s.state)
			for k, a := range s.free {
				covariances, sums := s.covariances[k*len(s.free)+k:], sums[a*n.units:]
				for at, b := range s.free[k:] {
					sums[b] += float64(covariances[at]) * share
				}
			}
		}
		s.multiplier.Symmetric(s.product, s.states[:len(some)], s.states[:len(some)])
		for a := range n.units {
			for b := a; b < n.units; b++ {
				sums[a*n.units+b] += float64(s.product[a*width+b]) * share
			}
		}
	}
	return mat.NewSymDense(n.units, sums)
}
