package index

import (
	"context"
	"hash/maphash"
	"math"
	"math/rand/v2"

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
	filer   *kmeans.Router // finds the cells near a row
}

// Build indexes at least MinRows rows of dim finite values each, none all zero under Cosine.
func Build(ctx context.Context, vectors []float32, dim int, metric Metric, threads int) (*Index, error) {
	b := builder{Index: &Index{rotation: newRotation(kernel.Pad(dim))}, part: store.NewPart(vectors, dim), threads: threads}
	n := b.part.Len
	// A query scores many cells, and scans a few: this many balances the two.
	root := int(math.Sqrt(float64(n)))
	cells := kernel.Pad(min(max(n/140, root), 8*root))
	// Rows that calibrate the index do not teach its cells, since no query will have.
	sample, err := b.sample(ctx, probeRows+lessonsPerCell*cells)
	if err != nil {
		return nil, err
	}
	split := min(probeRows, len(sample)/4)
	probes, lessons := sample[:split], b.vectors(sample[split:])
	for len(lessons) < cells { // nearly all rows are copies
		lessons = append(lessons, lessons...)
	}

	if err := b.survey(ctx, metric, lessons[:min(len(lessons), 1000)]); err != nil {
		return nil, err
	}
	if err := b.learn(ctx, lessons, cells); err != nil {
		return nil, err
	}
	slots, err := b.file(ctx)
	if err != nil {
		return nil, err
	}
	return b.Index, b.calibrate(ctx, probes, slots)
}

// sample returns up to count rows in random order, no two with the same vector.
func (b *builder) sample(ctx context.Context, count int) (rows []int, err error) {
	random, seed := rand.New(rand.NewPCG(uint64(b.part.Len), 1)), maphash.MakeSeed()
	order, seen := make([]int32, b.part.Len), make(map[uint64]bool, min(count, b.part.Len))
	for i := range order {
		order[i] = int32(i)
	}
	for len(rows) < count && len(order) > 0 && err == nil {
		hashes := make([]uint64, min(max(count-len(rows), 1024), len(order)))
		for i := range hashes {
			pick := i + random.IntN(len(order)-i)
			order[i], order[pick] = order[pick], order[i]
		}
		err = parallel.For(ctx, b.threads, len(hashes), 256, func(_, lo, hi int) error {
			for i := lo; i < hi; i++ {
				hashes[i] = maphash.Bytes(seed, raw.Bytes(b.part.Vector(int(order[i]))))
			}
			return nil
		})
		for i, hash := range hashes {
			if len(rows) < count && !seen[hash] {
				seen[hash], rows = true, append(rows, int(order[i]))
			}
		}
		order = order[len(hashes):]
	}
	return rows, err
}

func (b *builder) vectors(rows []int) [][]float32 {
	vectors := make([][]float32, len(rows))
	for i, row := range rows {
		vectors[i] = b.part.Vector(row)
	}
	return vectors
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
	learned, err := kmeans.Learn(ctx, &rows, kmeans.Options{Cells: cells, Passes: passes, Threads: b.threads, Grouped: true})
	if err != nil {
		return err
	}
	b.centres, b.spreads = learned.Centres, learned.Spreads
	b.finish()
	// A row's first cell is the one that it would probe first, so that it always finds itself.
	// Under Dot that would be some far-flung cell, so it is the nearest.
	if b.filer = &b.router; b.space.Metric == Dot {
		b.filer = new(kmeans.Router)
		b.filer.Cells.Fill(b.centres, true)
		b.filer.Group(b.centres)
	}
	b.filer.Aim(&rows)
	b.filer.Reach *= 1.15 // a row's second cell lies further out than its first
	return nil
}
