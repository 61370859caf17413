package fill

import (
	"slices"

	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/raw"
)

// A rest is the state of least energy for a cue. It can be used again, but not concurrently.
type rest struct {
	network *network
	state   []float32
	free    []int // the units that the cue left unknown
	// covariances has a row of stride values for each free unit, and doubts the variance of each.
	covariances, doubts []float32
	stride              int
	slopes              [][]float32 // by unit, for those that findSlopes was given

	pulls, scratch, product []float32
}

// placeOf returns the place of a unit among the free ones.
func (r *rest) placeOf(unit int) int {
	place, _ := slices.BinarySearch(r.free, unit)
	return place
}

func (r *rest) covariancesOf(i int) []float32 { return r.covariances[i*r.stride:][:len(r.free)] }

// settle inverts the weights among the free units, and lets the known units pull on them.
func (r *rest) settle(n *network, cue []float32) {
	r.network, r.state, r.free = n, append(r.state[:0], cue...), r.free[:0]
	for unit, value := range cue[:n.units] {
		if isUnknown(value) {
			r.state[unit], r.free = 0, append(r.free, unit)
		}
	}
	r.stride, r.pulls, r.doubts = kernel.PadLanes(len(r.free)), r.pulls[:0], r.doubts[:0]
	r.covariances = zeros(r.covariances, len(r.free)*r.stride)
	for i, a := range r.free {
		weights, row := n.weights[a], r.covariancesOf(i)
		r.pulls = append(r.pulls, -kernel.Inner(weights, r.state))
		for k, b := range r.free {
			row[k] = weights[b]
		}
	}
	r.invert()
	for i, unit := range r.free {
		row := r.covariancesOf(i)
		r.state[unit], r.doubts = kernel.Inner(row, r.pulls), append(r.doubts, row[i])
	}
}

// invert is Gauss-Jordan elimination in place. It finishes a block of rows before it takes them out
// of the others, which is then one product.
func (r *rest) invert() {
	const block = 16
	for first := 0; first < len(r.free); first += block {
		last := min(first+block, len(r.free))
		for i := first; i < last; i++ {
			row := r.covariances[i*r.stride:][:r.stride]
			pivot := max(row[i], 1e-6)
			row[i] = 1
			kernel.Scale(row, 1/pivot)
			r.eliminate(i, i+1, first, i)
			r.eliminate(i, i+1, i+1, last)
		}
		r.eliminate(first, last, 0, first)
		r.eliminate(first, last, last, len(r.free))
	}
}

// eliminate takes the rows from first up to last out of those from lo up to hi.
func (r *rest) eliminate(first, last, lo, hi int) {
	if lo == hi {
		return
	}
	rows, factors := r.covariances[lo*r.stride:hi*r.stride], r.scratch[:0]
	for start := 0; start < len(rows); start += r.stride {
		for at := start + first; at < start+last; at++ {
			factors, rows[at] = append(factors, -rows[at]), 0
		}
	}
	kernel.AddProduct(rows, factors, r.covariances[first*r.stride:last*r.stride], r.stride)
	r.scratch = factors
}

// findSlopes works out how much each of some free units moves with each known unit.
func (r *rest) findSlopes(units []int) {
	width := len(r.state)
	r.pulls, r.scratch = r.pulls[:0], r.scratch[:0]
	for _, unit := range units {
		r.pulls = append(r.pulls, r.covariancesOf(r.placeOf(unit))...)
	}
	kernel.Scale(r.pulls, -1)
	for _, unit := range r.free {
		r.scratch = append(r.scratch, r.network.weights[unit]...)
	}
	r.product = zeros(r.product, len(units)*width)
	kernel.AddProduct(r.product, r.pulls, r.scratch, width)
	if r.slopes == nil {
		r.slopes = make([][]float32, r.network.units)
	}
	for i, unit := range units {
		r.slopes[unit] = r.product[i*width:][:r.network.units]
		for _, other := range r.free {
			r.slopes[unit][other] = 0
		}
	}
}

// zeros returns n zeros, in buffer if they fit.
func zeros(buffer []float32, n int) []float32 {
	buffer = raw.Resize(buffer, n)
	clear(buffer)
	return buffer
}
