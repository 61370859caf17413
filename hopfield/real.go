package hopfield

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/parallel"
	"github.com/flymem/flymem/internal/progress"
)

const (
	// separation is what the default beta makes of the squared distance between the two nearest
	// patterns, so that each has the weight exp(−32) at the other.
	separation = 64
	// A state has come to rest, or to a pattern, within these shares of that squared distance.
	restingWithin = 1e-12
	storedWithin  = 1e-6
)

// learnReal copies the patterns into one block, and finds the two nearest, which set the scale for
// everything else.
func (m *memory) learnReal(ctx context.Context) error {
	count, width := len(m.reals), kernel.Pad(m.units)+kernel.Lanes // so that rows do not share cache sets
	advance := progress.Start(ctx, "learning", count)
	least, squares := slices.Repeat([]float64{math.Inf(1)}, parallel.Workers(0)), make([]float64, count)
	rows := newMatrix((count+3)&^3, width)
	for p, pattern := range m.reals {
		copy(rows.row(p), pattern)
		m.reals[p], squares[p] = rows.row(p)[:m.units], kernel.SumSquares(pattern)
	}
	err := parallel.For(ctx, 0, count, 32, func(worker, lo, hi int) error {
		gap := make([]float32, m.units)
		for earlier := 0; earlier < hi; earlier += 4 {
			for later := max(lo, earlier); later < hi; later += 4 {
				var inners [16]float32
				kernel.AddInners(&inners, rows.values[earlier*width:][:4*width], rows.values[later*width:][:4*width])
				for i, inner := range &inners {
					p, q := earlier+i/4, later+i%4
					if p >= q || q >= count {
						continue
					}
					// The inner product, with room for its rounding, rules out most pairs.
					if bound := 0.999*(squares[p]+squares[q]) - 2*float64(inner) - 1e-30; bound > least[worker] && finite(bound) {
						continue
					}
					if d := squaredDistance(gap, m.reals[p], m.reals[q]); d > 0 {
						least[worker] = min(least[worker], d)
					}
				}
			}
		}
		advance(hi - lo)
		return nil
	})
	if m.nearest = slices.Min(least); !finite(m.nearest) {
		m.nearest = 1
	}
	m.taken.Beta = cmp.Or(m.taken.Beta, separation/m.nearest)
	return err
}

func squaredDistance(scratch, a, b []float32) float64 {
	copy(scratch, a)
	kernel.AddMultiple(scratch, b, -1)
	return kernel.SumSquares(scratch)
}

func cosine(a, b []float32) float64 {
	var dot float64
	for unit, v := range a {
		dot += float64(v) * float64(b[unit])
	}
	return dot / cmp.Or(math.Sqrt(kernel.SumSquares(a)*kernel.SumSquares(b)), 1)
}

func (m *memory) recallReal(ctx context.Context, cue []float32, options RecallOptions) (Result, error) {
	isKnown := func(v float32) bool { return !math.IsNaN(float64(v)) }
	if len(m.reals) == 0 {
		return Result{}, errors.New("the network holds no patterns")
	}
	if !slices.ContainsFunc(cue, isKnown) {
		return Result{}, errNothingKnown
	}
	r, scratch := Result{State: slices.Clone(cue)}, make([]float32, m.units)
	for r.Status == "" {
		similarities, err := similaritiesTo(r.State, m.reals)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return Result{}, err
		}
		next := make([]float32, m.units)
		if r.Energy, err = m.updateReal(next, similarities); err != nil {
			return Result{}, err
		}
		for unit, v := range cue {
			if options.Hold && isKnown(v) {
				next[unit] = v
			}
		}
		if !finite(kernel.SumSquares(r.State)) { // the start is the cue with its gaps filled
			for unit, v := range cue {
				if !isKnown(v) {
					r.State[unit] = next[unit]
				}
			}
			continue
		}
		if options.Watch != nil {
			step := Step{Number: r.Steps, Unit: -1, State: slices.Clone(r.State), Energy: r.Energy}
			for _, pattern := range m.reals {
				step.Overlaps = append(step.Overlaps, cosine(pattern, r.State))
			}
			options.Watch(step)
		}
		best := slices.Max(similarities)
		nearest := slices.Index(similarities, best)
		r.Nearest, r.Overlap = m.ids[nearest], cosine(m.reals[nearest], r.State)
		switch resting := squaredDistance(scratch, next, r.State) <= restingWithin*m.nearest; {
		case resting && -2*best <= storedWithin*m.nearest:
			r.Status, r.ID, r.State = Stored, r.Nearest, m.pattern(nearest)
		case resting:
			r.Status = Spurious
		case r.Steps == cmp.Or(options.MaxSteps, defaultSteps):
			r.Status = Limit
		default:
			r.State = next
			r.Steps++
		}
	}
	return r, nil
}

// updateReal writes to next the step from a state with these similarities, and returns the energy
// of that state: the smoothed maximum, negated, whose gradient is the step's weights.
func (m *memory) updateReal(next []float32, similarities []float64) (energy float64, err error) {
	beta, best := m.taken.Beta, slices.Max(similarities)
	if m.taken.Rule == Modern {
		var total float64
		for _, similarity := range similarities {
			total += softmaxWeight(similarity, best, beta)
		}
		return -best - math.Log(total)/beta, Update(next, m.reals, similarities, beta)
	}
	// Sparsemax gives each score what it has above a floor, which is set so that those add up to 1.
	var sum, floor float64
	for k, similarity := range slices.Backward(slices.Sorted(slices.Values(similarities))) {
		score, count := beta*(similarity-best), float64(len(similarities)-k)
		if sum += score; score <= (sum-1)/count {
			break
		}
		floor = (sum - 1) / count
	}
	var patterns [][]float32
	var logs []float64
	above := 0.5
	for p, similarity := range similarities {
		if score := beta * (similarity - best); score > floor {
			weight := score - floor
			patterns, logs = append(patterns, m.reals[p]), append(logs, math.Log(weight))
			above += weight * (score - weight/2)
		}
	}
	return -best - above/beta, Update(next, patterns, logs, 1)
}
