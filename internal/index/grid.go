package index

import (
	"bytes"
	"math"
	"slices"

	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/raw"
)

// A grid holds the scaled rows, not rotated, in a byte a value: column j of a row is
// Middle[j] + Steps[j] × its byte. Each column has its own step, so one huge column leaves the
// others their precision, and a cue can leave any of them out.
type grid struct {
	Middle, Steps []float32
	// Whole means that the rows are integers, each column within a span of 255, so that the grid
	// holds them exactly and stands in for them.
	Whole bool
	// Wild lists, in order, the rows with a value far outside the range of the rest. The grid does not
	// stretch to hold them, so their keys mean nothing.
	Wild []uint32
	// Excess is how much further off keys proved to be than independent rounding errors would put
	// them, as a share. Those of a tight cluster can all lean one way.
	Excess float32

	values  []int8
	wild    []bool    // by row, up to the last that is
	inverse []float32 // 1/Steps
	reach   float32   // rounding seldom moves a row further than this in any one direction
	blur    float32   // or, squared, further than this in all
	origin  []float32 // Middle, not scaled
	small   bool      // the origin is made of integers, small enough that adding a byte to one is exact
}

// newGrid returns an empty grid for scaled columns from lo to hi.
func newGrid(s *space, lo, hi []float32, whole bool) grid {
	g := grid{Middle: make([]float32, s.width()), Steps: make([]float32, s.width()), Whole: whole}
	for j := range s.Dim {
		g.Middle[j], g.Steps[j] = (lo[j]+hi[j])/2, max((hi[j]-lo[j])/254, 1e-30)
		if whole {
			g.Middle[j], g.Steps[j] = lo[j]+128*s.Scale, s.Scale
		}
	}
	g.finish(s)
	return g
}

func (g *grid) finish(s *space) {
	g.inverse, g.origin = make([]float32, s.width()), make([]float32, s.width())
	for j := range s.Dim {
		g.inverse[j], g.origin[j] = 1/g.Steps[j], g.Middle[j]/s.Scale
	}
	g.small = !slices.ContainsFunc(g.origin, func(v float32) bool { return max(v, -v) > 1<<23 || v != float32(int32(v)) })
	if !g.Whole {
		squares := float32(kernel.SumSquares(g.Steps))
		g.reach, g.blur = min(sqrt(squares)/2, kernel.MaxAbs(g.Steps)), squares/8
	}
	if s.Metric == Cosine {
		g.reach += 2e-7 // scaling to unit length rounds too
	}
}

// encode sets dst to v × factor on the grid. scratch has the grid's width, and may be v.
// It reports whether v is within the grid's range.
func (g *grid) encode(dst []int8, scratch, v []float32, factor float32) bool {
	kernel.Affine(scratch, v, factor, g.Middle, g.inverse)
	clear(scratch[len(v):])
	kernel.Round(dst, scratch, 1)
	return g.Whole || kernel.MaxAbs(scratch) <= 127.5
}

func (g *grid) row(row int) []int8 { return g.values[row*len(g.Steps):][:len(g.Steps)] }

func (g *grid) setWild(rows []uint32) {
	if g.Wild = rows; len(rows) > 0 {
		g.wild = make([]bool, slices.Max(rows)+1)
	}
	for _, row := range rows {
		g.wild[row] = true
	}
}

func (g *grid) isWild(row uint32) bool { return int(row) < len(g.wild) && g.wild[row] }

// decode sets dst, which has the grid's width, to a row of a whole grid.
func (g *grid) decode(dst []float32, row []int8) {
	copy(dst, g.origin)
	kernel.AddScaled(dst, row, 1)
}

// gives reports whether a row of a whole grid gives v back, bit for bit.
func (g *grid) gives(scratch []float32, row []int8, v []float32) bool {
	g.decode(scratch, row)
	return bytes.Equal(raw.Bytes(scratch[:len(v)]), raw.Bytes(v))
}

// A gridQuery scores rows of a grid with keys, and knows how far off those can be.
type gridQuery struct {
	grid   *grid
	dot    bool
	values []float32
	steps  []float32 // for distances; zero in a cue's unknown columns
	offset float32   // for dots: what their keys lack
	doubt  float32   // for dots: their slack
	bytes  []int8
}

// setDistance prepares squared distances from v.
func (p *gridQuery) setDistance(x *Index, v []float32) {
	p.grid, p.dot, p.steps, p.offset = &x.grid, false, x.grid.Steps, 0
	p.values = raw.Resize(p.values, x.space.width())
	v, factor := x.space.scaled(p.values, v)
	kernel.Affine(p.values, v, factor, x.grid.Middle, x.space.ones)
	clear(p.values[len(v):])
}

// setDot prepares the keys of q under Dot. direction is q at unit length.
func (p *gridQuery) setDot(x *Index, q *Query, direction []float32) {
	p.grid, p.dot = &x.grid, true
	p.values = raw.Resize(p.values, x.space.width())
	kernel.Affine(p.values, direction, -1, x.space.zeros, x.grid.Steps)
	p.offset = float32((q.dot(x.space.Mean) - q.dot(x.grid.Middle)) / q.length)
	share := float32(1.2) // four deviations
	if x.grid.Whole {
		share = 1e-3 // float32 sums round
	}
	p.doubt = share*float32(math.Sqrt(kernel.SumSquares(p.values))) + 1e-6*max(p.offset, -p.offset)
}

// score sets keys[i] for row rows[i] of values, which are on the grid.
func (p *gridQuery) score(keys []float32, values []int8, rows []uint32) {
	if !p.dot {
		kernel.ByteDistances(keys, p.values, p.steps, values, rows)
		return
	}
	kernel.ByteDots(keys, p.values, values, rows)
	for i := range rows {
		keys[i] += p.offset
	}
}

// exactBelow returns the squared distance from v below which its keys on a whole grid are exact:
// if v lies on the grid too, they are sums of integers, which a float32 holds up to 2²⁴.
func (p *gridQuery) exactBelow(x *Index, v, scratch []float32) float64 {
	p.bytes = raw.Resize(p.bytes, len(scratch))
	x.grid.encode(p.bytes, scratch, v, x.space.Scale)
	if p.dot || !x.grid.small || !x.grid.gives(scratch, p.bytes, v) {
		return math.Inf(-1)
	}
	return 1 << 24
}

// slack returns how far from key the true key of its row may be.
func (p *gridQuery) slack(key float32) float32 {
	switch {
	case p.dot:
		return p.doubt * (1 + p.grid.Excess)
	case key == infinity:
		return 0
	}
	return (2*p.grid.reach*sqrt(key) + p.grid.blur + 1e-5*key + 1e-30) * (1 + p.grid.Excess)
}
