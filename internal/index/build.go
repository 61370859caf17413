package index

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/kmeans"
	"github.com/flymem/flymem/internal/parallel"
	"github.com/flymem/flymem/internal/raw"
	"github.com/flymem/flymem/internal/store"
)

// MinRows is the size below which scanning a segment is about as quick as searching an index.
const MinRows = 1024

// Cells are learned in a few passes over a sample of the rows.
const (
	lessonsPerCell = 40
	passes         = 6
)

// A builder makes an Index.
type builder struct {
	*Index
	part    *store.Part
	threads int
}

// Build indexes at least MinRows rows of dim finite values each, none all zero under Cosine.
func Build(ctx context.Context, vectors []float32, dim int, metric Metric, threads int) (*Index, error) {
	b := builder{&Index{rotation: newRotation(kernel.Pad(dim))}, store.NewPart(vectors, dim), threads}
	n := b.part.Len
	// Every query scores every cell, and scans a few: this many balances the two.
	root := int(math.Sqrt(float64(n)))
	cells := kernel.Pad(min(max(n/140, root), 4*root))
	// Rows that calibrate the index do not teach its cells, since no query will have.
	probeCount := min(probeRows, n/4)
	sample := b.sample(min(n, probeCount+lessonsPerCell*cells))
	probes, lessons := sample[:probeCount], sample[probeCount:]

	if err := b.survey(ctx, metric, probes); err != nil {
		return nil, err
	}
	if err := b.learn(ctx, lessons, cells); err != nil {
		return nil, err
	}
	b.finish()
	slots, err := b.file(ctx)
	if err != nil {
		return nil, err
	}
	return b.Index, b.calibrate(ctx, probes, slots)
}

// sample returns count different rows in random order.
func (b *builder) sample(count int) [][]float32 {
	random := rand.New(rand.NewPCG(uint64(b.part.Len), 1))
	taken, rows := make([]bool, b.part.Len), make([][]float32, 0, count)
	for len(rows) < count {
		if row := random.IntN(b.part.Len); !taken[row] {
			taken[row], rows = true, append(rows, b.part.Vector(row))
		}
	}
	return rows
}

// survey finds the range of each column, and from those makes the space and an empty grid.
func (b *builder) survey(ctx context.Context, metric Metric, sample [][]float32) error {
	dim, workers := len(sample[0]), parallel.Workers(b.threads)
	unscaled := space{Metric: metric, Scale: 1}
	los, his := make([][]float32, workers), make([][]float32, workers)
	for w := range workers {
		los[w], his[w] = slices.Repeat([]float32{infinity}, dim), slices.Repeat([]float32{-infinity}, dim)
	}
	err := parallel.For(ctx, b.threads, b.part.Len, 4096, func(w, from, to int) error {
		scratch := make([]float32, dim)
		for row := from; row < to; row++ {
			v, factor := unscaled.scaled(scratch, b.part.Vector(row))
			kernel.Extend(los[w], his[w], v, factor)
		}
		return nil
	})
	if err != nil {
		return err
	}
	lo, hi, whole := los[0], his[0], metric != Cosine
	for j := range dim {
		for w := range workers {
			lo[j], hi[j] = min(lo[j], los[w][j]), max(hi[j], his[w][j])
		}
		whole = whole && hi[j]-lo[j] <= math.MaxUint8
	}
	b.space = newSpace(metric, sample, max(kernel.MaxAbs(lo), kernel.MaxAbs(hi)))
	for j := range dim {
		lo[j], hi[j] = lo[j]*b.space.Scale, hi[j]*b.space.Scale
	}
	values := raw.MakeHot[int8](b.part.Len * b.space.width())
	for {
		b.grid = newGrid(&b.space, lo, hi, whole)
		b.grid.values = values
		if err := b.fillGrid(ctx); !errors.Is(err, errNotWhole) {
			return err
		}
		whole = false
	}
}

var errNotWhole = errors.New("a row is not on the grid")

func (b *builder) fillGrid(ctx context.Context) error {
	return parallel.For(ctx, b.threads, b.part.Len, 4096, func(_, lo, hi int) error {
		scratch := raw.Make[float32](b.space.width())
		for row := lo; row < hi; row++ {
			v, factor := b.space.scaled(scratch, b.part.Vector(row))
			b.grid.encode(b.grid.row(row), scratch, v, factor)
			if b.grid.Whole && !b.grid.holds(scratch, row, v) {
				return errNotWhole
			}
		}
		return nil
	})
}

// rotate sets dst to v as the cells see it.
func (b *builder) rotate(dst, v []float32) {
	b.space.centre(dst, v)
	b.rotation.apply(dst)
}

func (b *builder) learn(ctx context.Context, lessons [][]float32, cells int) error {
	rows := kernel.NewMatrix(len(lessons), b.space.width())
	err := parallel.For(ctx, b.threads, len(lessons), 1024, func(_, lo, hi int) error {
		y := raw.Make[float32](rows.Width)
		for i := lo; i < hi; i++ {
			b.rotate(y, lessons[i])
			rows.Set(i, y)
		}
		return nil
	})
	if err != nil {
		return err
	}
	learned, err := kmeans.Learn(ctx, &rows, kmeans.Options{Cells: cells, Passes: passes, Threads: b.threads})
	b.centres, b.spreads = learned.Centres, learned.Spreads
	return err
}
