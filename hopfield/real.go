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
	const maxRounded = 1 << 16 // units whose int8 products fit an int32
	count, width := len(m.reals), min(kernel.Pad(m.units), maxRounded)
	advance := progress.Start(ctx, "learning", count)
	rows, rounded := newMatrix(count, kernel.Pad(m.units)), kernel.NewMatrix(count, width)
	for p, pattern := range m.reals {
		copy(rows.row(p), pattern)
		rounded.Set(p, rows.row(p))
		m.reals[p] = rows.row(p)[:m.units]
	}
	least, panels := slices.Repeat([]float64{math.Inf(1)}, parallel.Workers(0)), make([]kernel.Panel, parallel.Workers(0))
	err := parallel.For(ctx, 0, count, kernel.Align, func(worker, lo, hi int) error {
		block := kernel.Matrix{Width: width, Values: rounded.Values[lo*width:], Scales: rounded.Scales[lo:hi], Squares: rounded.Squares[lo:]}
		panels[worker].Fill(&block, true)
		gap, scratch := make([]float32, m.units), []float32(nil)
		for p, scores := range panels[worker].Scores(&scratch, &rounded, 0, hi) {
			for q := max(lo, p+1); q < hi; q++ {
				// The distance in int8, less all that rounding may have added, rules out most pairs.
				rough := scores[q-lo] + rounded.Squares[p] - 1e-3*(rounded.Squares[p]+rounded.Squares[q])
				bound := math.Sqrt(float64(rough)) - float64(rounded.Errors[p]+rounded.Errors[q])
				if bound > 0 && bound*bound > least[worker] && finite(bound) {
					continue
				}
				if d := squaredDistance(gap, m.reals[p], m.reals[q]); d > 0 {
					least[worker] = min(least[worker], d)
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
