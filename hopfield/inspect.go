package hopfield

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/flymem/flymem/internal/parallel"
	"github.com/flymem/flymem/internal/progress"
)

// Standing is how well a network holds one pattern.
type Standing struct {
	ID string
	// Unstable counts the units that an update would change in the pattern itself.
	Unstable int
	// Rival names the other pattern that is most like this one, or like its inverse, and Overlap
	// is theirs, as in a [Step].
	Rival   string
	Overlap float64
	// Confusable says that the two are much more alike than random patterns would be.
	Confusable bool
}

// Inspect returns the standing of each pattern, in the order of [Network.IDs].
func (n *Network) Inspect(ctx context.Context) ([]Standing, error) {
	m := n.current.Load()
	standings, descents := make([]Standing, len(m.ids)), make([]*descent, parallel.Workers(0))
	advance := progress.Start(ctx, "checking patterns", len(m.ids))
	err := parallel.For(ctx, 0, len(m.ids), 1, func(worker, p, _ int) (err error) {
		defer advance(1)
		if m.model == nil {
			standings[p], err = m.realStanding(ctx, p)
			return err
		}
		if descents[worker] == nil {
			descents[worker] = m.newDescent()
		}
		standings[p] = descents[worker].standing(p)
		return nil
	})
	return standings, err
}

// Unstable returns the standings of the patterns that an update would change. Under Auto there are
// none, so it is spared comparing every pair of patterns.
func (n *Network) Unstable(ctx context.Context) ([]Standing, error) {
	if n.current.Load().options.Rule == Auto {
		return nil, nil
	}
	standings, err := n.Inspect(ctx)
	return slices.DeleteFunc(standings, func(s Standing) bool { return s.Unstable == 0 }), err
}

func (d *descent) standing(p int) Standing {
	s := Standing{ID: d.ids[p], Unstable: d.unstableUnits(d.bits[p])}
	d.table.overlaps(d.overlaps, d.state)
	rival, most := -1, float32(-1)
	for other, z := range d.overlaps[:d.table.count] {
		if other != p && max(z, -z) > most {
			rival, most = other, max(z, -z)
		}
	}
	if rival < 0 {
		return s
	}
	s.Rival, s.Overlap = d.ids[rival], float64(d.overlaps[rival])/float64(d.units)
	s.Confusable = math.Abs(s.Overlap) > 0.5
	if d.taken.Rule.Sparse() { // such patterns always agree on most units
		s.Confusable = (1-s.Overlap)*float64(d.units)/2 < float64(d.taken.Winners)
	}
	return s
}

func (m *memory) realStanding(ctx context.Context, p int) (Standing, error) {
	s, pattern := Standing{ID: m.ids[p]}, m.reals[p]
	result, err := m.recallReal(ctx, pattern, RecallOptions{})
	if err != nil {
		return s, err
	}
	scratch, least := make([]float32, m.units), math.Inf(1)
	for unit, v := range pattern {
		if result.State[unit] != v {
			s.Unstable++
		}
	}
	for other, values := range m.reals {
		if d := squaredDistance(scratch, pattern, values); other != p && d < least {
			s.Rival, s.Overlap, least = m.ids[other], cosine(pattern, values), d
		}
	}
	s.Confusable = m.taken.Beta*least/2 < math.Log(100) // the rival has over 1% of the pattern's weight
	return s, nil
}

// Tolerances returns, for each pattern, the most noise from which nine cues in ten come back
// exactly: a multiple of 0.05 up to 0.5, in the sense of [Corrupt].
func (n *Network) Tolerances(ctx context.Context, seed uint64) ([]float64, error) {
	const levels, cues, allowed = 10, 10, 1
	m := n.current.Load()
	tolerances, advance := make([]float64, len(m.ids)), progress.Start(ctx, "adding noise", len(m.ids))
	err := parallel.For(ctx, 0, len(m.ids), 1, func(_, p, _ int) error {
		defer advance(1)
		random, pattern := rand.New(rand.NewPCG(seed, uint64(p))), m.pattern(p)
		for level := 1; level <= levels; level++ {
			noise, lost := float64(level)/(2*levels), 0
			for range cues {
				r, err := m.recall(ctx, Corrupt(random, pattern, noise, m.taken.Rule), RecallOptions{Seed: random.Uint64()}, 0)
				if err != nil {
					return err
				}
				if r.Status != Stored || !slices.Equal(r.State, pattern) {
					if lost++; lost > allowed {
						return nil
					}
				}
			}
			tolerances[p] = noise
		}
		return nil
	})
	return tolerances, wrap(err)
}

// Corrupt returns a copy of pattern with a share of it, from 0 to 1, made wrong in the way that
// suits the rule. That share of the units is flipped, or for real values mirrored within the
// pattern's range. For a sparse rule, that share of the units that are on moves elsewhere.
func Corrupt(random *rand.Rand, pattern []float32, share float64, rule Rule) []float32 {
	cue := slices.Clone(pattern)
	if len(cue) == 0 || !(share > 0) {
		return cue
	}
	ends := slices.Min(cue) + slices.Max(cue)
	if !rule.Real() {
		ends = min(slices.Min(cue), 0) + 1
	}
	var on, off []int
	for _, unit := range random.Perm(len(cue)) {
		if cue[unit] == 1 || !rule.Sparse() {
			on = append(on, unit)
		} else {
			off = append(off, unit)
		}
	}
	count := int(math.Round(min(share, 1) * float64(len(on))))
	for _, unit := range slices.Concat(on[:count], off[:min(count, len(off))]) {
		cue[unit] = ends - cue[unit]
	}
	return cue
}
