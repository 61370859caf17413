package index

import (
	"context"

	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/kmeans"
	"github.com/flymem/flymem/internal/parallel"
	"github.com/flymem/flymem/internal/progress"
	"github.com/flymem/flymem/internal/raw"
)

// filingsPerRow is the number of cells that hold each row. Filing i is of row i/filingsPerRow.
const filingsPerRow = 2

// filings holds the codes in order of row, until they are sorted into cells.
type filings struct {
	cells   []uint32
	codes   []byte
	factors []uint32
}

// file puts every row's codes in its cells, and returns the slot of each filing.
func (b *builder) file(ctx context.Context) ([]uint32, error) {
	width, n := b.space.width(), filingsPerRow*b.part.Len
	f := &filings{raw.Make[uint32](n), raw.Make[byte](n * width / 8), raw.Make[uint32](n)}
	centres := raw.Make[float32](b.cells() * width)
	for cell := range b.cells() {
		b.centres.Get(cell, centres[cell*width:])
	}
	clerks := make([]clerk, parallel.Workers(b.threads))
	for w := range clerks {
		clerks[w] = clerk{
			builder: b, filings: f, floats: centres, farthest: make([]float32, b.cells()), rounded: kernel.NewMatrix(clerkRows, width),
			rotated: raw.Make[float32](clerkRows * width), residual: raw.Make[float32](width),
		}
	}
	advance := progress.Start(ctx, "filing rows", b.part.Len)
	err := parallel.For(ctx, b.threads, b.part.Len, 64*clerkRows, func(w, lo, hi int) error {
		for row := lo; row < hi; row += clerkRows {
			clerks[w].file(row, min(row+clerkRows, hi))
		}
		advance(hi - lo)
		return nil
	})
	if err != nil {
		return nil, err
	}
	b.radii = make([]float32, b.cells())
	for w := range clerks {
		for cell, squares := range clerks[w].farthest {
			b.radii[cell] = max(b.radii[cell], sqrt(squares))
		}
	}
	return b.shelve(ctx, f)
}

const clerkRows = 2 * kernel.Tile

// A clerk chooses cells and writes codes for one goroutine.
type clerk struct {
	*builder
	filings  *filings
	floats   []float32 // the centres
	farthest []float32 // the squared radius of each cell, as far as this clerk has seen

	rounded           kernel.Matrix
	rotated, residual []float32
	shortlist         kmeans.Shortlist
	selector          kernel.Selector
	near              kernel.List
	dots              []float32
}

func (c *clerk) centre(cell uint32) []float32 {
	return c.floats[int(cell)*len(c.residual):][:len(c.residual)]
}

func (c *clerk) file(lo, hi int) {
	width := c.space.width()
	for i := range hi - lo {
		c.rotate(c.rotated[i*width:][:width], c.part.Vector(lo+i))
		c.rounded.Set(i, c.rotated[i*width:][:width])
	}
	for i, cells := range c.filer.Route(&c.shortlist, &c.rounded, 0, hi-lo) {
		y, row := c.rotated[i*width:][:width], lo+i
		c.near.AtMost(cells, c.selector.Threshold(cells.Keys, 12))
		first := kernel.ArgMin(c.near.Keys)
		squares := c.encode(filingsPerRow*row, y, c.near.IDs[first])
		c.encode(filingsPerRow*row+1, y, c.second(y, first, squares))
	}
}

// second returns the near cell that best covers for the first. A query misses a row when it lies
// along the row's residual r, so this minimises |y - c|² + (r·(y - c))²/|r|² (SOAR, Sun et al. 2023).
func (c *clerk) second(y []float32, first int, squares float32) uint32 {
	c.near.Resize(min(c.near.Len(), max(first+1, 32))) // ties can bring in every cell
	kernel.Affine(c.residual, y, 1, c.centre(c.near.IDs[first]), c.space.ones)
	c.dots = raw.Resize(c.dots, c.near.Len())
	kernel.ByteDots(c.dots, c.residual, c.centres.Values, c.near.IDs)
	along := squares + c.dots[first]*c.centres.Scales[c.near.IDs[first]] // r·y
	weight := 1 / (squares + 1e-30)
	for i, cell := range c.near.IDs {
		shared := along - c.dots[i]*c.centres.Scales[cell]
		c.near.Keys[i] += shared * shared * weight
	}
	c.near.Keys[first] = infinity
	return c.near.IDs[kernel.ArgMin(c.near.Keys)]
}

// encode writes the code of y in a cell, and returns their squared distance.
func (c *clerk) encode(filing int, y []float32, cell uint32) float32 {
	squares, sizes, along := kernel.Signs(c.filings.codes[filing*len(y)/8:], y, c.centre(cell))
	slope := kernel.RoundSlope(-2 * squares / (sizes + 1e-30))
	factors := kernel.Factors(slope, squares-slope*along)
	if c.space.Metric == Dot {
		factors = kernel.Factors(slope/2, 0)
	}
	c.filings.cells[filing], c.filings.factors[filing] = cell, factors
	c.farthest[cell] = max(c.farthest[cell], squares)
	return squares
}

// shelve sorts the filings into blocks, cell by cell, and returns their slots.
func (b *builder) shelve(ctx context.Context, f *filings) ([]uint32, error) {
	next := make([]uint32, b.cells()) // first the size of each cell, then its next free slot
	for _, cell := range f.cells {
		next[cell]++
	}
	b.starts = make([]uint32, b.cells()+1)
	for cell, size := range next {
		b.starts[cell+1] = b.starts[cell] + (size+kernel.BlockRows-1)/kernel.BlockRows
		next[cell] = b.starts[cell] * kernel.BlockRows
	}
	blocks, codeSize, blockSize := int(b.starts[b.cells()]), b.space.width()/8, kernel.BlockSize(b.space.width())
	b.blocks, b.rows = raw.MakeHot[byte](blocks*blockSize), raw.MakeHot[uint32](blocks*kernel.BlockRows)
	slots := f.cells // each is read just before it is overwritten
	for filing, cell := range f.cells {
		slots[filing] = next[cell]
		b.rows[next[cell]] = uint32(filing) + 1
		next[cell]++
	}
	return slots, parallel.For(ctx, b.threads, blocks, 1024, func(_, lo, hi int) error {
		blank := make([]byte, codeSize)
		for slot := lo * kernel.BlockRows; slot < hi*kernel.BlockRows; slot++ {
			row, code, factors := uint32(noRow), blank, uint32(kernel.NoRow)
			if filing := int(b.rows[slot]) - 1; filing >= 0 {
				row, code, factors = uint32(filing/filingsPerRow), f.codes[filing*codeSize:][:codeSize], f.factors[filing]
			}
			b.rows[slot] = row
			kernel.SetCode(b.blocks[slot/kernel.BlockRows*blockSize:], slot%kernel.BlockRows, code, factors)
		}
		return nil
	})
}
