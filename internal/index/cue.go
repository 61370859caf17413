package index

import (
	"math"
	"math/rand/v2"

	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/raw"
)

// A cueQuery scores rows of a grid over a cue's known entries.
type cueQuery struct {
	gauge   gauge
	cosine  bool
	cue     gridQuery
	origin  gridQuery // under Cosine, for the length of a row's known part
	steps   []float32
	squares []float32
}

// set prepares c for q. It fails for a cue too far from the rows to have keys.
func (c *cueQuery) set(x *Index, q *Query) bool {
	c.steps = raw.Resize(c.steps, x.space.width())
	c.cue.setDistance(x, q.vector)
	c.origin.setDistance(x, x.space.zeros)
	for j, known := range q.known {
		if c.steps[j] = x.grid.Steps[j]; known == 0 {
			c.steps[j], c.cue.values[j], c.origin.values[j] = 0, 0, 0
		}
	}
	c.cue.steps, c.origin.steps = c.steps, c.steps
	c.cosine, c.gauge = q.metric == Cosine, x.space.distanceGauge()
	return kernel.MaxAbs(c.cue.values) < tooLarge
}

// score sets keys[i] for row rows[i] of values, which are on the grid. Under Cosine a key is the
// squared chord between two directions; with least set, it is the least that rounding allows.
func (c *cueQuery) score(keys []float32, values []int8, rows []uint32, least bool) {
	if !c.cosine {
		c.cue.score(keys, values, rows)
		return
	}
	const step = 256 // rows that stay in the cache for their second scoring
	c.squares = raw.Resize(c.squares, step)
	for lo := 0; lo < len(rows); lo += step {
		some, keys := rows[lo:min(lo+step, len(rows))], keys[lo:]
		c.cue.score(keys, values, some)
		c.origin.score(c.squares, values, some)
		for i, squares := range c.squares[:len(some)] {
			inverse := 1 / sqrt(squares+1e-20)
			keys[i] = 2 - (1+squares-keys[i])*inverse
			if least {
				keys[i] -= inverse * (c.cue.grid.blur*inverse + 4*c.cue.grid.reach + 1e-5)
			}
		}
	}
}

// limit returns the largest key that score gives a row within a true distance.
func (c *cueQuery) limit(distance float64) float32 {
	key := c.gauge.key(distance)
	if c.cosine {
		return key
	}
	return key + 2*c.cue.slack(key)
}

// cueDepths measures ladder.CueDepths with some rows as cues, each under a mask of its own: a
// block of columns, or scattered ones.
func (b *builder) cueDepths(sample []int, slots []uint32) (depths []float32) {
	var s Searcher
	dim, random := b.space.Dim, rand.New(rand.NewPCG(3, 3))
	cue, keys := make([]float32, dim), make([]float32, b.cells())
	for oneIn := 1; oneIn <= min(8, dim); oneIn *= 2 {
		var ranks []float32
		for i, row := range sample[:min(len(sample), 300)] {
			start := random.IntN(dim)
			for j, v := range b.part.Vector(row) {
				known := (j+start)%dim < dim/oneIn
				if scattered := i%2 == 1; scattered {
					known = random.Uint32()&uint32(oneIn-1) == 0
				}
				if cue[j] = v; !known {
					cue[j] = float32(math.NaN())
				}
			}
			s.Query.SetCue(b.space.Metric, cue)
			if s.Query.count > 0 && (s.Query.metric != Cosine || s.Query.length > 0) && s.cue.set(b.Index, &s.Query) {
				s.cue.score(keys, b.gridded, s.selector.Places(b.cells()), false)
				ranks = append(ranks, s.rank(b.Index, keys, slots[filingsPerRow*row:]))
			}
		}
		depths = append(depths, quantile(ranks, 0.01))
	}
	return depths
}
