package index

import (
	"math"

	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/kmeans"
	"github.com/flymem/flymem/internal/raw"
)

// maxKey is a limit that only padding exceeds.
const maxKey = math.MaxFloat32

// everyCell is an effort that probes each cell that is wide enough to matter.
const everyCell = maxKey

// An effort says how far a search goes.
type effort struct {
	// Groups is the reach within which groups of cells are scored: see kmeans.Router.
	Groups float32
	// Cells sets which cells are probed: see route.limit.
	Cells float32
	// Codes is how many standard deviations of its error a code's estimate is given the benefit of.
	Codes float32
}

// A route is a query as the cells and codes of one index see it.
//
// Under a distance, a cell's key is its score with its lean, and cells are probed up to a limit
// that the front sets. Under Dot, where a few long rows can matter wherever they are filed, a cell's
// key is the best score within some share of its radius, and it is probed if that is good enough.
type route struct {
	front   front
	index   *Index
	dot     bool
	rotated []float32
	rounded kernel.Matrix
	cells   kernel.List // those that have been scored, with their keys
	scores  []float32   // by cell, for those in cells
	tables  kernel.Tables
	noise   float32 // what rounding can add to a sum from the tables

	shortlist  kmeans.Shortlist
	radiusKeys []float32
	home       uint32 // the cell that would hold the query as a row, if that was filed in two levels
}

// set prepares r, and g too, for a query. It fails as space.place does.
func (r *route) set(x *Index, q *Query, e effort, selector *kernel.Selector, g *gridQuery) (gauge, bool) {
	width := x.space.width()
	if r.index, r.dot = x, x.space.Metric == Dot; r.rounded.Width != width {
		r.rotated, r.rounded = raw.Make[float32](width), kernel.NewMatrix(1, width)
	}
	gauge, ok := x.space.place(r.rotated, q)
	if !ok {
		return gauge, false
	}
	if r.dot {
		g.setDot(x, q, r.rotated)
	} else {
		g.setDistance(x, q.vector)
	}
	x.rotation.apply(r.rotated)
	r.rounded.Set(0, r.rotated)
	r.tables.Fill(r.rotated)
	r.noise = r.tables.Noise()

	r.scores, r.home = raw.Resize(r.scores, x.cells()), noRow
	if x.router.Reach == 0 {
		r.scoreAll(e, selector)
	} else {
		r.scoreGroups(e)
	}
	r.front = newFront(r.cells.Keys, x.front, selector)
	return gauge, true
}

func (r *route) scoreAll(e effort, selector *kernel.Selector) {
	x := r.index
	x.router.Cells.Score(r.scores, &r.rounded, 0, 1)
	if r.cells = (kernel.List{Keys: r.scores, IDs: selector.Places(x.cells())}); !r.dot {
		return
	}
	r.radiusKeys = raw.Resize(r.radiusKeys, x.cells())
	share := e.Cells
	if share == everyCell {
		share = 1
	}
	for cell, radius := range x.radii {
		r.radiusKeys[cell] = r.scores[cell] - share*radius
	}
	r.cells.Keys = r.radiusKeys
}

// scoreGroups scores the cells of the nearer groups. The cell that filing would choose
// gets the best key, so that a row still finds itself.
func (r *route) scoreGroups(e effort) {
	router, list := &r.index.router, &r.shortlist
	router.Near(list, &r.rounded, 0)
	home := kernel.ArgMin(list.Keys)
	router.Widen(list, &r.rounded, 0, e.Groups)
	for i := 0; i < list.Len(); i += kmeans.GroupSize {
		copy(r.scores[list.IDs[i]:], list.Keys[i:i+kmeans.GroupSize])
	}
	r.cells, r.home, list.Keys[home] = list.List, list.IDs[home], list.Keys[kernel.ArgMin(list.Keys)]
}

// limit returns the largest key of a cell to probe, when the k-th key is at most worst.
func (r *route) limit(e effort, worst float32) float32 {
	switch {
	case e.Cells == everyCell:
		return maxKey
	case r.dot:
		return min(worst, maxKey)
	}
	return r.front.limit(e.Cells, worst)
}

// need returns the least effort at which a cell is within the limit.
func (r *route) need(cell uint32, worst float32) float32 {
	if r.dot {
		return max(r.scores[cell]-worst, 0) / max(r.index.radii[cell], 1e-30)
	}
	if cell == r.home {
		return 0
	}
	return r.front.effort(r.scores[cell], worst)
}

// base returns the key of a cell's centre, less what the rounding of a code's factors can add to it.
func (r *route) base(cell uint32) float32 {
	if r.dot {
		return r.scores[cell] - 3*r.rounded.Errors[0]*sqrt(r.index.centres.Squares[cell]/float32(len(r.rotated)))
	}
	return (r.scores[cell] - lean*r.index.spreads[cell] + r.rounded.Squares[0]) * (1 - 1.0/128)
}

// reaches reports whether a cell at base is wide enough to hold a row whose key is at most worst.
func (r *route) reaches(cell uint32, base, worst float32) bool {
	radius, moved := r.index.radii[cell], r.rounded.Errors[0]
	if r.dot {
		return base-1.001*radius-moved*sqrt(r.index.centres.Squares[cell]) <= worst
	}
	reach := radius + moved + sqrt(worst)
	return base <= reach*reach+1e-5*r.rounded.Squares[0]
}

// shift returns the shift for scanning a cell at base, which gives a row within worst of the query
// the benefit of some deviations of its code's error. Of a vector's squared length, 1 - 2/π escapes
// its signs.
func (r *route) shift(deviations, base, worst float32) float32 {
	exposed := min(base, worst)
	if r.dot {
		exposed = 1
	}
	return r.tables.Shift(deviations*sqrt((1-2/math.Pi)*exposed) + r.noise)
}
