package index

import (
	"math"

	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/raw"
)

// cueCodes estimates a cue's keys from sign codes, which cannot leave columns out. With P keeping the
// known columns, c a cell's centre, r a row's residual and u = P(cue - c), the key is
//
//	|u - Pr|² = |u|² - 2u·r + |Pr|² ≈ |u|² + w·(|r|² - 2(u/w)·r)
//
// if a share w of |r|² lies in the known columns. The last bracket is what a scan of the codes gives
// for the query c + u/w. So each cell gets tables of its own, which costs far less than reading its
// rows on the grid. Too small a share only lets more rows through, so it is always taken low.
type cueCodes struct {
	tables kernel.Tables
	usual  float32 // the share, judging by the columns alone
	// How the shares of some of the rows met so far are spread.
	sampled, sum, squares float32
	cells                 int

	centre, gap, query []float32 // c, u and c + u/w
}

// deviations is how many standard deviations of its code's error a row is given the benefit of.
const deviations = 2.2

// Most cues need only a few cells. From the next few, shares are sampled, and count once there are enough.
const (
	sharesPerCell = 6
	fewestShares  = 12
	mostShares    = 36
)

func (c *cueCodes) reset(x *Index, q *cueQuery, known float64) {
	for _, v := range []*[]float32{&c.centre, &c.gap, &c.query} {
		*v = raw.Resize(*v, x.space.width())
	}
	c.usual = float32(min(known, kernel.SumSquares(q.stencil.Steps)/kernel.SumSquares(x.grid.Steps)))
	if c.cells, c.sampled, c.sum, c.squares = 0, 0, 0, 0; known == 1 {
		c.sampled, c.sum, c.squares = mostShares, mostShares, mostShares
	}
}

// leastShare returns a share that hardly any row falls below.
func (c *cueCodes) leastShare() float32 {
	if c.sampled < fewestShares {
		return 0
	}
	mean := c.sum / c.sampled
	return mean - 3*sqrt(c.squares/c.sampled-mean*mean)
}

// sample measures the shares of some rows of the cell whose centre is on the grid in c.centre.
func (c *cueCodes) sample(x *Index, q *cueQuery, rows []uint32) {
	var whole, known [sharesPerCell]float32
	if c.cells++; c.cells <= fewestCells || c.sampled >= mostShares || len(rows) < 2*kernel.BlockRows { // so that none of these is padding
		return
	}
	rows = rows[:sharesPerCell]
	kernel.ByteDistances(whole[:], c.centre, x.grid.Steps, x.grid.values, rows)
	kernel.Affine(c.gap, c.centre, 1, x.space.zeros, q.known)
	kernel.ByteDistances(known[:], c.gap, q.stencil.Steps, x.grid.values, rows)
	for i := range rows {
		share := known[i] / (whole[i] + 1e-30)
		c.sampled, c.sum, c.squares = c.sampled+1, c.sum+share, c.squares+share*share
	}
}

// aim fills the tables for a cell, when the best key so far is best. Scanning its codes at base and
// shift then gives keys that, times scale, are low estimates of those of its rows. It fails where the
// codes cannot tell.
func (c *cueCodes) aim(x *Index, q *cueQuery, cell uint32, best float32) (base, shift, scale float32, ok bool) {
	width, zeros, ones := x.space.width(), x.space.zeros, x.space.ones
	clear(c.centre)
	kernel.AddScaled(c.centre, x.gridded[int(cell)*width:][:width], 1)
	// Under Dot the codes lack |r|². The grid must hold the centre, which wild rows can pull off it,
	// and more closely than the cell's rows lie to it.
	misplaced := x.spreads[cell] < 16*x.grid.blur || len(x.grid.Wild) > 0 && kernel.MaxAbs(c.centre) >= math.MaxInt8
	if x.space.Metric == Dot || q.lumpy || misplaced {
		return 0, 0, 0, false
	}
	kernel.Multiply(c.centre, x.grid.Steps)
	c.sample(x, q, x.slots(cell))
	size := float32(1)
	kernel.Affine(c.gap, c.centre, -1, q.stencil.Middle, q.known)
	if q.cosine { // the cue takes the length of the known part of the cell's rows
		size = float32(kernel.SumSquares(c.gap)) + c.usual*x.spreads[cell] + 1e-20
		kernel.Affine(c.centre, q.stencil.Query, -sqrt(size), zeros, ones)
		kernel.Affine(c.gap, c.gap, 1, c.centre, ones)
	}
	squares := float32(kernel.SumSquares(c.gap))

	// A noisy copy of a row is best farther from the centre than the row is, so only rows with about
	// that |Pr|² matter, however small a share of theirs it is.
	radius := x.radii[cell]
	share := max(min(c.usual, (squares-best*size)/(radius*radius+1e-30)), c.leastShare(), 1e-9)
	kernel.Affine(c.query, c.gap, 1/share, zeros, ones)
	if squares/share >= tooLarge {
		return 0, 0, 0, false
	}
	x.rotation.apply(c.query)
	kernel.AddScaled(c.query, x.centres.Row(int(cell)), x.centres.Scales[cell])
	c.tables.Fill(c.query)
	rounding := c.tables.Noise()
	doubt := deviations*sqrt((1-2/math.Pi)*squares+x.grid.blur)/share + rounding
	return squares / share, c.tables.Shift(doubt), share / size, true
}
