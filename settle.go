package flymem

import (
	"math"

	"github.com/flymem/flymem/internal/index"
	"github.com/flymem/flymem/internal/store"
)

// settle answers a cue from the rows gathered for it, nearest first. Unless it blends, the answer is
// the nearest, which is the Hopfield update at infinite β.
func (y *yardstick) settle(cue []float32, found []index.Neighbour, metric Metric, scales store.Scales, blends bool) (Answer, error) {
	answer := Answer{Status: Unknown, Distance: math.Inf(1), Margin: math.Inf(1)}
	if len(found) == 0 {
		return answer, nil
	}
	best := found[0]
	answer.Distance = metric.distance(best)
	if len(found) > 1 {
		if answer.Margin = 1; found[1].Distance > best.Distance {
			answer.Margin = metric.distance(found[1]) / answer.Distance
		}
	}
	limits, known := y.over(cue)
	if blends {
		limits.far = limits.remote
	}
	// A row that is far nearer than the next few is no accident, even where rows lie unusually far apart.
	if best.Distance > limits.far && best.Distance >= min(limits.ratio, 0.5*0.5)*lastRival(found).Distance {
		return answer, nil
	}
	rivals := rivalsOf(found, limits.ratio)
	if len(rivals) > 0 && clearance(metric, cue, known, best, rivals) > limits.clearance {
		rivals = nil
	}
	hits, err := hitMaker{metric: metric}.hits(found[:1+len(rivals)])
	if err != nil {
		return Answer{}, err
	}
	answer.Status, answer.ID, answer.Meta = Match, hits[0].ID, hits[0].Meta
	answer.Vector, err = best.Part.Original(best.Row, scales)
	if len(rivals) > 0 {
		answer.Status, answer.Rivals = Ambiguous, hits[1:]
	}
	if blends && err == nil {
		err = blend(answer, metric, cue, found, y.width)
	}
	return answer, err
}

// lastRival returns the farthest row that could be listed as a rival, or else the nearest.
func lastRival(found []index.Neighbour) index.Neighbour { return found[min(len(found)-1, maxRivals)] }

// rivalsOf returns the rows after the nearest that it does not beat by a ratio.
func rivalsOf(found []index.Neighbour, ratio float64) []index.Neighbour {
	end := 1
	for end < min(len(found), 1+maxRivals) && found[0].Distance >= ratio*found[end].Distance {
		end++
	}
	return found[min(1, len(found)):min(end, len(found))]
}

// clearance tells a noisy copy of the best row from something else that lies among it and its rivals.
// Noise is at right angles to the way from that row to a rival, so it leaves the rival farther than
// the row by all of their squared distance apart; a cue that lies between them leaves it little
// farther. The clearance is the least such share over the rivals. It is zero if the first is so close
// that noise could have put the two in this order.
func clearance(metric Metric, cue []float32, known float64, best index.Neighbour, rivals []index.Neighbour) float64 {
	if best.Distance >= byChance(veryRare, known)*rivals[0].Distance {
		return 0
	}
	least := math.Inf(1)
	for _, rival := range rivals {
		span := apart(metric, cue, best.Part.Vector(best.Row), rival.Part.Vector(rival.Row))
		if least = min(least, (rival.Distance-best.Distance)/span); least < leastClearance {
			return 0
		}
	}
	return least
}

// leastClearance is halfway from a cue that two rows fit alike to a noisy copy of one.
const leastClearance = 0.5

// apart returns the squared L2 distance, or the cosine one, between two rows over a cue's known entries.
func apart(metric Metric, cue, a, b []float32) float64 {
	var gaps, aa, bb float64
	for j, value := range cue {
		one := float64(index.OneIfKnown(value))
		x, y := one*float64(a[j]), one*float64(b[j])
		gaps, aa, bb = gaps+(x-y)*(x-y), aa+x*x, bb+y*y
	}
	switch {
	case metric != Cosine:
		return gaps
	case aa == 0 || bb == 0:
		return 1
	}
	return max(1-(aa+bb-gaps)/(2*math.Sqrt(aa)*math.Sqrt(bb)), 0)
}
