package index

import (
	"math"
	"math/rand/v2"

	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/raw"
)

// A cueQuery scores the cells and the grid of an index over a cue's known entries. Under Cosine its
// keys are squared chords between directions.
type cueQuery struct {
	gauge  gauge
	cosine bool
	// lumpy means that, under Cosine, a few entries make up most of the cue's length. An unknown one
	// may then make up most of its row's, and the row's cell and code say little of the rest.
	lumpy bool
	grid  gridQuery
	codes cueCodes
	known []float32 // 1 in the known columns
	// The stencil is zero in the other columns. Under Cosine its query is the cue at unit length.
	// Otherwise that is the cue less the grid's middle, and the stencil reads a row less the cue.
	stencil  kernel.Stencil
	rounding float32 // how far off float32 sums can put a key that is near zero

	deferred          kernel.List // slots whose rows are yet to be scored
	squares, residual []float32
}

// fewEntries is the spread below which a cue is lumpy.
const fewEntries = 10

// set prepares c for q. It fails for a cue too far from the rows to have keys.
func (c *cueQuery) set(x *Index, q *Query) bool {
	s, zeros := &c.stencil, x.space.zeros
	for _, v := range []*[]float32{&c.known, &c.residual, &s.Query, &s.Middle, &s.Steps} {
		*v = raw.Resize(*v, x.space.width())
	}
	s.Starts = s.Starts[:0]
	for start := 0; start < len(c.known); start += kernel.Align {
		run := c.known[start:][:kernel.Align]
		for j, known := range q.known[start:][:kernel.Align] {
			run[j] = float32(known)
		}
		if kernel.MaxAbs(run) > 0 {
			s.Starts = append(s.Starts, uint32(start))
		}
	}
	c.cosine, c.gauge, c.grid.grid = q.metric == Cosine, x.space.distanceGauge(), &x.grid
	kernel.Affine(s.Steps, x.grid.Steps, 1, zeros, c.known)
	c.place(s.Query, x, q.vector)
	if c.cosine {
		kernel.Affine(s.Middle, x.grid.Middle, 1, zeros, c.known)
		c.rounding = 1e-7 * sqrt(float32(16*len(s.Starts)+100))
	} else {
		kernel.Affine(s.Middle, s.Query, -1, zeros, c.known)
		c.rounding = 1e-30
	}
	c.lumpy = c.cosine && q.knownShare() < 1 && c.spreadOf(x, s.Query) < fewEntries
	c.codes.reset(x, c, q.knownShare())
	return kernel.SumSquares(s.Query) < tooLarge
}

// place sets dst to the known part of v, as the stencil's query holds that of the cue.
func (c *cueQuery) place(dst []float32, x *Index, v []float32) {
	clear(dst[len(v):])
	if !c.cosine {
		kernel.Affine(dst, v, x.space.Scale, x.grid.Middle, c.known)
		return
	}
	kernel.Affine(dst, v, 1, x.space.zeros, c.known)
	v, factor := unit(dst, dst)
	kernel.Affine(dst, v, factor, x.space.zeros, x.space.ones)
}

func (q *Query) knownShare() float64 { return float64(q.count) / float64(len(q.vector)) }

// score sets keys[i], which is never negative, for row rows[i] of values, which are on the grid.
// Under Cosine it takes off what a blur and a reach, as in a grid, could have added.
func (c *cueQuery) score(keys []float32, values []int8, rows []uint32, blur, reach float32) {
	if !c.cosine {
		c.stencil.Moments(nil, keys, values, rows)
		return
	}
	c.squares = raw.Resize(c.squares, len(rows))
	c.stencil.Moments(keys, c.squares, values, rows)
	keys = keys[:len(c.squares)]
	for i, squares := range c.squares {
		inverse := 1 / float32(math.Sqrt(float64(squares+1e-20)))
		keys[i] = positive(2 - (2*keys[i]+blur*inverse+4*reach)*inverse)
	}
}

// positive is max(x, 0) in a third of the time, for an x that is not NaN.
func positive(x float32) float32 {
	bits := int32(math.Float32bits(x))
	return math.Float32frombits(uint32(bits &^ (bits >> 31)))
}

// limit returns the largest key that the grid gives a row within a true distance.
func (c *cueQuery) limit(distance float64) float32 {
	key := c.gauge.key(distance)
	if c.cosine {
		return key + 1e-5 + 4*c.rounding
	}
	return key + 2*c.grid.slack(key)
}

// farthest returns how far from the cue, by the root of its key, the edge of a cell can be if it holds
// a row within a true distance. Under Cosine, or with wild rows, a cell's radius sets no such limit.
func (c *cueQuery) farthest(x *Index, distance float64) float32 {
	if c.cosine || len(x.grid.Wild) > 0 {
		return infinity
	}
	centreMoved := float32(math.Sqrt(kernel.SumSquares(c.stencil.Steps))) / 2
	return 1.001*sqrt(c.gauge.key(distance)) + centreMoved
}

// spreadOver returns the number of entries over which the difference between the cue and a row is
// spread.
func (c *cueQuery) spreadOver(x *Index, row []float32) float64 {
	r := c.residual
	c.place(r, x, row)
	kernel.Affine(r, r, 1, c.stencil.Query, x.space.ones)
	return c.spreadOf(x, r)
}

// spreadOf returns the number of entries over which v is spread. For Gaussian noise that is about all.
func (c *cueQuery) spreadOf(x *Index, v []float32) float64 {
	r := c.residual
	v, factor := unit(r, v)
	kernel.Affine(r, v, factor, x.space.zeros, x.space.ones)
	kernel.Multiply(r, r)
	return 3/kernel.SumSquares(r) - 2
}

// cueDepths measures ladder.CueDepths with some rows as cues, each under a mask of its own: a
// block of columns, or scattered ones.
func (b *builder) cueDepths(sample []int, slots []uint32) []float32 {
	var s Searcher
	dim, random := b.space.Dim, rand.NewPCG(3, 3)
	cue, keys := make([]float32, dim), make([]float32, b.cells())
	depths := []float32{1} // a whole row is filed under its best cell
	for oneIn := 2; oneIn <= min(8, dim); oneIn *= 2 {
		var ranks []float32
		for i, row := range sample[:min(len(sample), 120)] {
			copy(cue, b.part.Vector(row))
			hide(cue, oneIn, i%2 == 1, random)
			s.Query.SetCue(b.space.Metric, cue)
			if s.Query.count > 0 && (s.Query.metric != Cosine || s.Query.length > 0) && s.cue.set(b.Index, &s.Query) {
				s.cue.score(keys, b.gridded, s.selector.Places(b.cells()), 0, 0)
				ranks = append(ranks, s.rank(b.Index, keys, slots[filingsPerRow*row:]))
			}
		}
		// So few cues say little of their last hundredth, which needs about twice the last thirtieth.
		depths = append(depths, 2*quantile(ranks, 1.0/30))
	}
	return depths
}

// hide makes all but one in some power of two of a cue's entries unknown.
func hide(cue []float32, oneIn int, scattered bool, random *rand.PCG) {
	const nan = 0x7fc00000
	dim, bits := len(cue), raw.As[uint32](raw.Bytes(cue))
	if !scattered {
		start := int(random.Uint64() % uint64(dim))
		for j := start + dim/oneIn; j < start+dim; j++ {
			bits[j%dim] = nan
		}
		return
	}
	for j := range bits {
		hidden := -(uint32(random.Uint64()) & uint32(oneIn-1)) >> 31
		bits[j] |= hidden * nan
	}
}
