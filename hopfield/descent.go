package hopfield

import (
	"math/rand/v2"
	"slices"
)

// descent is a state on its way down the energy. Its user holds the network's
// read lock throughout.
type descent struct {
	network  *Network
	state    []int8
	fields   []int64 // Σ T_ij Vⱼ for each unit i, kept exact as units flip
	unstable []int   // scratch space for step
}

// start begins a descent from a copy of state.
func (n *Network) start(state []int8) *descent {
	d := &descent{network: n, state: slices.Clone(state), fields: make([]int64, len(state))}
	for unit, v := range state {
		d.spread(unit, v)
	}
	return d
}

// step flips one unit, or reports false if the state is at rest.
//
// Picking a stable unit changes nothing, so picking at random among the
// unstable ones gives each sequence of flips the same chance as the paper's
// picking among all.
func (d *descent) step(random *rand.Rand) bool {
	d.unstable = d.unstable[:0]
	for unit, threshold := range d.network.thresholds {
		// The sign is 1 for a unit that is on, and negative for either kind of off.
		if sign := float64(2*d.state[unit] - 1); sign*(float64(d.fields[unit])-threshold) < 0 {
			d.unstable = append(d.unstable, unit)
		}
	}
	if len(d.unstable) == 0 {
		return false
	}
	d.flip(d.unstable[random.IntN(len(d.unstable))])
	return true
}

func (d *descent) flip(unit int) {
	next := on
	if d.state[unit] == on {
		next = d.network.states.off()
	}
	d.spread(unit, next-d.state[unit])
	d.state[unit] = next
}

// spread adds to every field the effect of a change in one unit's value.
func (d *descent) spread(unit int, change int8) {
	weights := d.network.weightsOf(unit)
	fields := d.fields[:len(weights)]
	for i, weight := range weights {
		fields[i] += int64(change) * int64(weight)
	}
}

func (d *descent) energy() float64 {
	var pairs int64
	var bias float64
	for unit, v := range d.state {
		pairs += int64(v) * d.fields[unit]
		bias += float64(v) * d.network.thresholds[unit]
	}
	return bias - float64(pairs)/2
}
