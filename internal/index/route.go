package index

import (
	"math"

	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/raw"
)

// maxKey is a limit that only padding exceeds.
const maxKey = math.MaxFloat32

// An effort says how far a search goes.
type effort struct {
	// Cells sets which cells are probed: see front.limit.
	Cells float32
	// Codes is how many standard deviations of its error a code's estimate is given the benefit of.
	Codes float32
}

// A front describes a query's best cells. Where one stands out from the rest, few are worth probing.
type front struct {
	best float32 // the best key
	mean float32 // the mean of the best few
	cell uint32  // the best cell
}

func newFront(keys []float32, selector *kernel.Selector) front {
	few := selector.Smallest(keys, 8)
	i := kernel.ArgMin(few.Keys)
	f := front{best: few.Keys[i], cell: few.IDs[i]}
	for _, key := range few.Keys {
		f.mean += (key - f.best) / float32(few.Len())
	}
	f.mean += f.best
	return f
}

// limit returns the largest key of a cell to probe. An effort from 0 to 1 moves it from the best
// key to the mean of the best few, and more takes it on by that many units.
func (f front) limit(effort, unit float32) float32 {
	switch {
	case unit == infinity:
		return maxKey
	case effort <= 1:
		return f.best + effort*(f.mean-f.best)
	}
	return f.mean + (effort-1)*unit
}

// effort returns the least effort whose limit reaches key.
func (f front) effort(key, unit float32) float32 {
	switch {
	case key <= f.best:
		return 0
	case key <= f.mean:
		return (key - f.best) / (f.mean - f.best)
	}
	return 1 + (key-f.mean)/max(unit, 1e-30)
}

// A route is a query as the cells and codes of one index see it.
type route struct {
	front
	index   *Index
	rotated []float32
	rounded kernel.Matrix
	keys    []float32 // of the cells: a score, and the cell's lean
	tables  kernel.Tables
	noise   float32 // the variance that rounding gives a sum from the tables
}

// set prepares r, and g too, for a query. It fails as space.place does.
func (r *route) set(x *Index, q *Query, selector *kernel.Selector, g *gridQuery) (gauge, bool) {
	width := x.space.width()
	if r.index = x; r.rounded.Width != width {
		r.rotated, r.rounded = raw.Make[float32](width), kernel.NewMatrix(1, width)
	}
	gauge, ok := x.space.place(r.rotated, q)
	if !ok {
		return gauge, false
	}
	if x.space.Metric == Dot {
		g.setDot(x, q, r.rotated)
	} else {
		g.values = raw.Resize(g.values, width)
		v, factor := x.space.scaled(g.values, q.vector)
		g.setDistance(x, v, factor)
	}
	x.rotation.apply(r.rotated)
	r.rounded.Set(0, r.rotated)
	r.keys = raw.Resize(r.keys, x.panel.Len())
	x.panel.Score(r.keys, &r.rounded, 0, 1)
	r.keys = r.keys[:x.cells()]
	r.front = newFront(r.keys, selector)
	r.tables.Fill(r.rotated)
	r.noise = r.tables.Step() * r.tables.Step() * float32(width) / (4 * 12)
	return gauge, true
}

// unit returns what efforts beyond 1 are measured in, given the k-th key.
func (r *route) unit(worst float32) float32 {
	if r.index.space.Metric == Dot && worst < infinity {
		return sqrt(r.index.spreads[r.cell])
	}
	return worst
}

// base returns the key of a cell's centre.
func (r *route) base(cell uint32) float32 {
	base := r.keys[cell] - r.index.leans[cell]
	if r.index.space.Metric == Dot {
		return base
	}
	return base + r.rounded.Squares[0]
}

// deviation returns the standard deviation of the error in s·q for a row within worst of the query,
// in a cell at base. Of a vector's squared length, 1 - 2/π escapes its signs.
func (r *route) deviation(base, worst float32) float32 {
	exposed := min(base, worst)
	if r.index.space.Metric == Dot {
		exposed = 1
	}
	return sqrt((1-2/math.Pi)*max(exposed, 0) + r.noise + 1e-30)
}
