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
}

// Build indexes at least MinRows rows of dim finite values each, none all zero under Cosine.
func Build(ctx context.Context, vectors []float32, dim int, metric Metric, threads int) (*Index, error) {
	b := builder{&Index{rotation: newRotation(kernel.Pad(dim))}, store.NewPart(vectors, dim), threads}
	n := b.part.Len
	// Every query scores every cell, and scans a few: this many balances the two.
	root := int(math.Sqrt(float64(n)))
	cells := kernel.Pad(min(max(n/140, root), 4*root))
	// Rows that calibrate the index do not teach its cells, since no query will have.
	sample := b.sample(probeRows + lessonsPerCell*cells)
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
	b.finish()
	slots, err := b.file(ctx)
	if err != nil {
		return nil, err
	}
	return b.Index, b.calibrate(ctx, probes, slots)
}

// sample returns up to count rows in random order, no two with the same vector.
func (b *builder) sample(count int) []int {
	random, seed := rand.New(rand.NewPCG(uint64(b.part.Len), 1)), maphash.MakeSeed()
	order, seen := make([]int32, b.part.Len), make(map[uint64]bool, min(count, b.part.Len))
	for i := range order {
		order[i] = int32(i)
	}
	var rows []int
	for ; len(rows) < count && len(order) > 0; order = order[1:] {
		pick := random.IntN(len(order))
		row := int(order[pick])
		order[pick] = order[0]
		if hash := maphash.Bytes(seed, raw.Bytes(b.part.Vector(row))); !seen[hash] {
			seen[hash], rows = true, append(rows, row)
		}
	}
	return rows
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
	learned, err := kmeans.Learn(ctx, &rows, kmeans.Options{Cells: cells, Passes: passes, Threads: b.threads})
	b.centres, b.spreads = learned.Centres, learned.Spreads
	return err
}
