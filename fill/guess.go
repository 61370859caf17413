package fill

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/flymem/flymem/hopfield"
	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/parallel"
)

// The ways of guessing a cell, which a plan mixes. A corrected blend adds to the network's guess
// what the network gets wrong for like rows.
const (
	byMean = iota
	byNetwork
	bySharpBlend
	bySharpCorrected
	byBroadBlend
	byBroadCorrected
	ways
)

// guesses holds the units of one column, as each way in turn guesses them.
type guesses []float32

// A guesser works on one row at a time. It is not safe for concurrent use.
type guesser struct {
	*Model
	rest
	finder
	cue, mixed       []float32
	gaps             []int // columns
	counted, blended []int // units
	near, lenders    []neighbour
	buffer           []float32
	patterns         [][]float32
	similarities     []float64
}

type neighbour struct {
	*donor
	distance float64 // the expected square
	copies   int     // but for the row in hand
}

const (
	blendRows = 24  // how many rows a blend is meant to have
	mostRows  = 256 // and the most that are gathered to find them
)

// newGuessers returns one for each worker.
func (m *Model) newGuessers() []*guesser {
	guessers := make([]*guesser, parallel.Workers(m.options.Threads))
	for i := range guessers {
		guessers[i] = &guesser{Model: m, cue: make([]float32, m.width())}
	}
	return guessers
}

// fill fills the gaps of a row in place.
func (g *guesser) fill(ctx context.Context, row []float64) error {
	g.gaps = g.gaps[:0]
	for j, value := range row {
		switch col := &g.columns[j]; {
		case !math.IsNaN(value) || !g.plans[j].Explained && !g.options.All:
		case col.lo == col.hi:
			row[j] = col.commonest
		default:
			g.gaps = append(g.gaps, j)
		}
	}
	if len(g.gaps) == 0 {
		return nil
	}
	g.encode(g.cue, row)
	if g.settle(g.Model.network, g.cue); !g.options.All {
		g.gaps = slices.DeleteFunc(g.gaps, g.lacksCause)
	}
	return g.guessEach(ctx, g.donors, g.plans, g.gaps, -1, func(k int, all guesses) {
		j := g.gaps[k]
		g.mixed = g.plans[j].mix.apply(g.mixed, all)
		row[j] = g.columns[j].decode(g.mixed, g.plans[j].exact)
	})
}

// doubt returns the variance that the network leaves in a free column.
func (g *guesser) doubt(col *column) (variance float64) {
	for _, doubt := range g.doubts[g.placeOf(col.lo):][:col.hi-col.lo] {
		variance += float64(doubt)
	}
	return variance
}

// lacksCause reports whether the columns that explain column j are gaps in the settled cue too.
func (g *guesser) lacksCause(j int) bool {
	col, plan := &g.columns[j], &g.plans[j]
	explained := -g.doubt(col)
	for _, variance := range g.rest.network.variances[col.lo:col.hi] {
		explained += float64(variance)
	}
	unfocused := plan.focus != nil && !slices.ContainsFunc(plan.focus, func(k int) bool { return g.columns[k].knownIn(g.cue) })
	knowsNothing := len(g.free) == g.units-1
	return knowsNothing || explained < 0.02 && (plan.linear || unfocused)
}

// guessEach passes use the guesses at some free columns of the settled cue, each with its place among
// them. Those with no focus share one search of the donors. self is the donor that the cue was made
// from, or -1.
func (g *guesser) guessEach(ctx context.Context, d *donors, plans []plan, columns []int, self int, use func(k int, all guesses)) error {
	wanted := 0
	g.blended = g.blended[:0]
	for _, j := range columns {
		p := &plans[j]
		if d == nil || p.skip || !p.blends {
			continue
		}
		if p.focus == nil {
			wanted = max(wanted, g.rowsFor(j))
		}
		for unit := g.columns[j].lo; unit < g.columns[j].hi; unit++ {
			g.blended = append(g.blended, unit)
		}
	}
	if len(g.blended) > 0 {
		g.findSlopes(g.blended)
	}
	if err := g.gather(ctx, d, nil, wanted, self); err != nil {
		return err
	}
	for _, focused := range []bool{false, true} {
		for k, j := range columns {
			p := &plans[j]
			if p.skip || focused != (p.focus != nil) {
				continue
			}
			if focused && p.blends {
				if err := g.gather(ctx, d, p.focus, g.rowsFor(j), self); err != nil {
					return err
				}
			}
			all, err := g.guess(&g.columns[j], p.blends)
			if err != nil {
				return err
			}
			use(k, all)
		}
	}
	return nil
}

// rowsFor returns how many donors it takes to find blendRows that know a column.
func (g *guesser) rowsFor(j int) int { return min(blendRows*g.rowCount/g.columns[j].known, mostRows) }

// gather finds about k donors that are near the cue, over a focus if that is not nil.
func (g *guesser) gather(ctx context.Context, d *donors, focus []int, k, self int) error {
	if g.near = g.near[:0]; d == nil || k == 0 {
		return nil
	}
	g.count(focus)
	for asked := k; len(g.counted) > 0; asked *= 4 {
		hits, err := g.nearest(ctx, d, g.cue[:g.units], g.counted, asked)
		if err != nil {
			return err
		}
		g.near = g.near[:0]
		for i, place := range hits.IDs {
			donor := &d.list[place]
			copies, doubt := donor.copies, float32(0)
			if int(place) == self {
				copies--
			}
			for _, unit := range g.counted {
				doubt += donor.doubts[unit]
			}
			// Over a few columns, a donor that only guesses at one of them is near by accident.
			if copies > 0 && (focus == nil || doubt == 0) {
				g.near = append(g.near, neighbour{donor, float64(hits.Keys[i] + doubt), copies})
			}
		}
		if len(g.near) >= k/4 || hits.Len() < asked || asked > 4*mostRows {
			break
		}
	}
	if len(g.near) > k {
		slices.SortFunc(g.near, func(a, b neighbour) int { return cmp.Compare(a.distance, b.distance) })
		g.near = g.near[:k]
	}
	return nil
}

// count sets counted to the known units of the cue, or just those of a focus if that is not nil.
func (g *guesser) count(focus []int) {
	g.counted = g.counted[:0]
	add := func(lo, hi int) {
		for unit := lo; unit < hi; unit++ {
			if !isUnknown(g.cue[unit]) {
				g.counted = append(g.counted, unit)
			}
		}
	}
	if focus == nil {
		add(1, g.units)
	}
	for _, j := range focus {
		add(g.columns[j].lo, g.columns[j].hi)
	}
}

// guess returns every way's guess at a free column, until the next call. Without a blend, the network's
// stands in for those.
func (g *guesser) guess(col *column, blends bool) (guesses, error) {
	n, linear := col.hi-col.lo, g.state[col.lo:col.hi]
	g.buffer = zeros(g.buffer, n*(ways+2*len(g.near)))
	all := guesses(g.buffer[:n*ways])
	for way := byNetwork; way < ways; way++ {
		copy(all[way*n:], linear)
	}
	if !blends || len(g.near) == 0 {
		return all, nil
	}
	// A pattern is a donor's values, and then the same moved by what the network makes of the
	// difference between the donor and the cue.
	g.patterns, g.lenders = g.patterns[:0], g.lenders[:0]
	nearest, mean := math.Inf(1), 0.0
	for i, near := range g.near {
		if near.doubts[col.lo] > 0 {
			continue
		}
		pattern := g.buffer[n*(ways+2*i):][:2*n]
		copy(pattern, near.state[col.lo:col.hi])
		g.patterns, g.lenders = append(g.patterns, pattern), append(g.lenders, near)
		nearest, mean = min(nearest, near.distance), mean+near.distance
	}
	if len(g.lenders) == 0 {
		return all, nil
	}
	for u := range n {
		slopes := g.slopes[col.lo+u]
		for i, pattern := range g.patterns {
			pattern[n+u] = pattern[u] + linear[u] - kernel.Inner(slopes, g.lenders[i].state)
		}
	}
	mean /= float64(len(g.lenders))
	if err := g.blend(all[bySharpBlend*n:][:2*n], nearest, 0.15*(mean-nearest)); err != nil {
		return nil, err
	}
	return all, g.blend(all[byBroadBlend*n:][:2*n], nearest, mean-nearest)
}

// blend is one Hopfield update, in which a lender's weight falls by e for each width of distance.
func (g *guesser) blend(state []float32, nearest, width float64) error {
	g.similarities, width = g.similarities[:0], max(width, 1e-12)
	for _, lender := range g.lenders {
		similarity := (nearest - lender.distance) / width
		if lender.copies > 1 {
			similarity += math.Log(float64(lender.copies))
		}
		g.similarities = append(g.similarities, similarity)
	}
	return hopfield.Update(state, g.patterns, g.similarities, 1)
}
