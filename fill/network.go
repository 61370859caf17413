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
	network *network
	state   []float32
	free    []int // the units that the cue left unknown
	// covariances has a row for each free unit, and doubts the variance of each.
	covariances, doubts []float32
	pulls, slopes       []float32
}

func (r *rest) covariancesOf(i int) []float32 { return r.covariances[i*len(r.free):][:len(r.free)] }

// settle inverts the weights among the free units, by Gauss-Jordan elimination, and lets the known
// units pull on them.
func (r *rest) settle(n *network, cue []float32) {
	r.network, r.state, r.free = n, append(r.state[:0], cue...), r.free[:0]
	for unit, value := range cue[:n.units] {
		if isUnknown(value) {
			r.state[unit], r.free = 0, append(r.free, unit)
		}
	}
	r.covariances, r.pulls, r.doubts = r.covariances[:0], r.pulls[:0], r.doubts[:0]
	for _, a := range r.free {
		r.pulls = append(r.pulls, -kernel.Inner(n.weights[a], r.state))
		for _, b := range r.free {
			r.covariances = append(r.covariances, n.weights[a][b])
		}
	}
	for i := range r.free {
		row := r.covariancesOf(i)
		pivot := max(row[i], 1e-6)
		row[i] = 1
		kernel.Scale(row, 1/pivot)
		for k := range r.free {
			if other := r.covariancesOf(k); k != i {
				factor := other[i]
				other[i] = 0
				kernel.AddMultiple(other, row, -factor)
			}
		}
	}
	for i, unit := range r.free {
		row := r.covariancesOf(i)
		r.state[unit], r.doubts = kernel.Inner(row, r.pulls), append(r.doubts, row[i])
	}
}

// slopesOf returns how much free unit i moves with each known unit. It lasts until the next call.
func (r *rest) slopesOf(i int) []float32 {
	r.slopes = append(r.slopes[:0], make([]float32, len(r.state))...)
	for k, covariance := range r.covariancesOf(i) {
		kernel.AddMultiple(r.slopes, r.network.weights[r.free[k]], -covariance)
	}
	for _, unit := range r.free {
		r.slopes[unit] = 0
	}
	return r.slopes[:r.network.units]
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
				covariances, sums := s.covariancesOf(k)[k:], sums[a*n.units:]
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
