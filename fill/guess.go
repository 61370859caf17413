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
	cue, narrowed, counted, mixed []float32
	gaps                          []int
	all                           guesses
	near                          []neighbour
	buffer                        []float32
	patterns                      [][]float32
	lenders                       []neighbour
	similarities                  []float64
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
	return g.guessEach(ctx, g.donors, g.plans, g.gaps, -1, func(j int, all *guesses) {
		g.mixed = g.plans[j].mix.apply(g.mixed, all)
		row[j] = g.columns[j].decode(g.mixed, g.plans[j].exact)
	})
}

func (g *guesser) knowsNothing() bool { return len(g.free) == g.units-1 }

// doubt returns the variance that the network leaves in a free column.
func (g *guesser) doubt(col *column) (variance float64) {
	first, _ := slices.BinarySearch(g.free, col.lo)
	for _, doubt := range g.doubts[first:][:col.hi-col.lo] {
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
	return g.knowsNothing() || explained < 0.02 && (plan.linear || unfocused)
}

// guessEach passes use the guesses at some free columns of the settled cue. Those with no focus share
// one search of the donors. self is the donor that the cue was made from, or -1.
func (g *guesser) guessEach(ctx context.Context, d *donors, plans []plan, columns []int, self int, use func(j int, all *guesses)) error {
	k := 0
	for _, j := range columns {
		if plans[j].focus == nil && plans[j].blends() {
			k = max(k, g.rowsFor(j))
		}
	}
	if err := g.gather(ctx, d, nil, k, self); err != nil {
		return err
	}
	for _, focused := range []bool{false, true} {
		for _, j := range columns {
			if focused != (plans[j].focus != nil) {
				continue
			}
			if focused {
				if err := g.gather(ctx, d, plans[j].focus, g.rowsFor(j), self); err != nil {
					return err
				}
			}
			if err := g.guess(&g.columns[j], plans[j].blends()); err != nil {
				return err
			}
			use(j, &g.all)
		}
	}
	return nil
}

// rowsFor returns how many donors it takes to find blendRows that know a column.
func (g *guesser) rowsFor(j int) int { return min(blendRows*g.rowCount/g.columns[j].known, mostRows) }

// gather finds about k donors that are near the cue, over a focus if that is not nil.
func (g *guesser) gather(ctx context.Context, d *donors, focus []int, k, self int) error {
	if g.near = g.near[:0]; d == nil || k == 0 || !g.narrow(focus) {
		return nil
	}
	for asked := k; ; asked *= 4 {
		hits, err := d.memory.SearchCue(ctx, g.narrowed, asked, d.exact)
		if err != nil {
			return err
		}
		g.near = g.near[:0]
		for _, hit := range hits {
			place, err := strconv.Atoi(hit.ID)
			if err != nil {
				return err
			}
			donor := &d.list[place]
			copies, doubt := donor.copies, kernel.Inner(donor.doubts, g.counted)
			if place == self {
				copies--
			}
			// Over a few columns, a donor that only guesses at one of them is near by accident.
			if copies > 0 && (focus == nil || doubt == 0) && len(g.near) < k {
				g.near = append(g.near, neighbour{donor, hit.Distance*hit.Distance + float64(doubt), math.Log(float64(copies))})
			}
		}
		if len(g.near) >= k/4 || len(hits) < asked || asked > 4*mostRows {
			return nil
		}
	}
}

// narrow sets narrowed to the cue, with only a focus known if that is not nil, and counted to 1 for
// each unit that is known. It reports whether any is.
func (g *guesser) narrow(focus []int) (known bool) {
	g.narrowed = append(g.narrowed[:0], g.cue[:g.units]...)
	g.counted = append(g.counted[:0], make([]float32, g.units)...)
	for j := range g.columns {
		col := &g.columns[j]
		if !col.knownIn(g.cue) || focus != nil && !slices.Contains(focus, j) {
			col.hide(g.narrowed)
			continue
		}
		for unit := col.lo; unit < col.hi; unit++ {
			g.counted[unit], known = 1, true
		}
	}
	return known
}

// guess sets all to every way's guess at a free column. Without a blend, the network's stands in for those.
func (g *guesser) guess(col *column, blends bool) error {
	n, linear := col.hi-col.lo, g.state[col.lo:col.hi]
	g.buffer = append(g.buffer[:0], make([]float32, n*(ways+2*len(g.near)))...)
	for way := range g.all {
		if g.all[way] = g.buffer[way*n : (way+1)*n]; way != byMean {
			copy(g.all[way], linear)
		}
	}
	if !blends {
		return nil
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
		copy(pattern, near.state[col.lo:col.hi])
		g.patterns, g.lenders = append(g.patterns, pattern), append(g.lenders, near)
		nearest, mean = min(nearest, near.distance), mean+near.distance
	}
	if len(g.lenders) == 0 {
		return nil
	}
	for u := range n {
		slopes := g.slopesOf(first + u)
		for i, pattern := range g.patterns {
			pattern[n+u] = pattern[u] + linear[u] - kernel.Inner(slopes, g.lenders[i].state)
		}
	}
	mean /= float64(len(g.lenders))
	if err := g.blend(g.buffer[bySharpBlend*n:][:2*n], nearest, 0.15*(mean-nearest)); err != nil {
		return err
	}
	return g.blend(g.buffer[byBroadBlend*n:][:2*n], nearest, mean-nearest)
}

// blend is one Hopfield update, in which a lender's weight falls by e for each width of distance.
func (g *guesser) blend(state []float32, nearest, width float64) error {
	g.similarities = g.similarities[:0]
	for _, lender := range g.lenders {
		g.similarities = append(g.similarities, lender.logCopies-(lender.distance-nearest)/max(width, 1e-12))
	}
	return hopfield.Update(state, g.patterns, g.similarities, 1)
}
