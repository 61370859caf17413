package fill

import (
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/flymem/flymem/hopfield"
	"github.com/flymem/flymem/internal/kernel"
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

// guesses holds the units of one column, as each way guesses them.
type guesses [ways][]float32

// A guesser works on one row at a time. It is not safe for concurrent use.
type guesser struct {
	*Model
	rest
	cue, vector, counted, mixed []float32
	near                        []neighbour
	buffer                      []float32
	patterns                    [][]float32
	lenders                     []neighbour
	similarities                []float64
}

type neighbour struct {
	*donor
	distance  float64 // the expected square
	logCopies float64
}

const (
	blendRows = 24  // how many rows a blend is meant to have
	mostRows  = 256 // and the most that are gathered to find them
)

func (m *Model) newGuesser() *guesser { return &guesser{Model: m, cue: make([]float32, m.width())} }

// fill fills the gaps of a row in place.
func (g *guesser) fill(ctx context.Context, row []float64) error {
	var gaps, blended []int
	for j, value := range row {
		switch col, plan := &g.columns[j], &g.plans[j]; {
		case !math.IsNaN(value) || !plan.Explained && !g.options.All:
		case col.lo == col.hi:
			row[j] = col.commonest
		default:
			if gaps = append(gaps, j); plan.blends() {
				blended = append(blended, j)
			}
		}
	}
	if len(gaps) == 0 {
		return nil
	}
	g.encode(g.cue, row)
	g.settle(g.network, g.cue)
	if err := g.gather(ctx, g.donors, blended, -1); err != nil {
		return err
	}
	for _, j := range gaps {
		col, plan := &g.columns[j], &g.plans[j]
		if !g.options.All && (len(g.free) == g.units-1 || plan.linear && g.doubt(col) > 0.99) {
			continue // the columns that explain this one are gaps too
		}
		guesses, err := g.guess(col)
		if err != nil {
			return err
		}
		g.mixed = plan.mix.apply(g.mixed, &guesses)
		row[j] = col.decode(g.mixed, plan.exact)
	}
	return nil
}

// doubt returns the variance that the network leaves in a free column.
func (g *guesser) doubt(col *column) (variance float64) {
	first, _ := slices.BinarySearch(g.free, col.lo)
	for i := range col.hi - col.lo {
		variance += float64(g.row(first + i)[col.lo+i])
	}
	return variance
}

// gather finds donors near the settled cue, enough for a blend of each of some columns. self is the
// donor that the cue was made from, or -1.
func (g *guesser) gather(ctx context.Context, d *donors, columns []int, self int) error {
	if g.near = g.near[:0]; d == nil || len(columns) == 0 || len(g.free) == g.units-1 {
		return nil
	}
	k := 0
	for _, j := range columns {
		k = max(k, blendRows*g.rowCount/g.columns[j].known)
	}
	g.vector = d.scaled(g.vector, g.cue)
	hits, err := d.memory.SearchCue(ctx, g.vector, min(k, mostRows))
	if err != nil {
		return err
	}
	g.counted = d.scaled(g.counted, d.scales)
	for i, unit := range g.free {
		g.counted[unit] = 0
		for k := range g.free { // leave the coefficients alone in each row, but for the variance
			if k != i {
				g.row(k)[unit] = 0
			}
		}
	}
	for _, hit := range hits {
		place, err := strconv.Atoi(hit.ID)
		if err != nil {
			return err
		}
		n := neighbour{donor: &d.list[place]}
		copies := n.copies
		if place == self {
			copies--
		}
		if copies > 0 {
			n.distance, n.logCopies = hit.Distance*hit.Distance+float64(kernel.Inner(n.doubts, g.counted)), math.Log(float64(copies))
			g.near = append(g.near, n)
		}
	}
	return nil
}

// guess returns every way's guess at a free column. They last until the next call.
func (g *guesser) guess(col *column) (all guesses, err error) {
	n, linear := col.hi-col.lo, g.state[col.lo:col.hi]
	g.buffer = append(g.buffer[:0], make([]float32, n*(ways+2*len(g.near)))...)
	for way := range all {
		if all[way] = g.buffer[way*n : (way+1)*n]; way != byMean {
			copy(all[way], linear)
		}
	}
	// A pattern is a donor's values, and then the same moved by what the network makes of the
	// difference between the donor and the cue.
	first, _ := slices.BinarySearch(g.free, col.lo)
	g.patterns, g.lenders = g.patterns[:0], g.lenders[:0]
	nearest, mean := math.Inf(1), 0.0
	for i, near := range g.near {
		if near.doubts[col.lo] > 0 {
			continue
		}
		pattern := g.buffer[n*(ways+2*i):][:2*n]
		for u, value := range near.state[col.lo:col.hi] {
			row := g.row(first + u)[:g.units]
			pattern[u], pattern[n+u] = value, linear[u]+value+kernel.Inner(row, near.state)-row[col.lo+u]*value
		}
		g.patterns, g.lenders = append(g.patterns, pattern), append(g.lenders, near)
		nearest, mean = min(nearest, near.distance), mean+near.distance
	}
	if len(g.lenders) == 0 {
		return all, nil
	}
	mean /= float64(len(g.lenders))
	if err := g.blend(g.buffer[bySharpBlend*n:][:2*n], nearest, 0.15*(mean-nearest)); err != nil {
		return all, err
	}
	return all, g.blend(g.buffer[byBroadBlend*n:][:2*n], nearest, mean-nearest)
}

// blend is one Hopfield update, in which a lender's weight falls by e for each width of distance.
func (g *guesser) blend(state []float32, nearest, width float64) error {
	g.similarities = g.similarities[:0]
	for _, lender := range g.lenders {
		g.similarities = append(g.similarities, lender.logCopies-(lender.distance-nearest)/max(width, 1e-12))
	}
	return hopfield.Update(state, g.patterns, g.similarities, 1)
}
