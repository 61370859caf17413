package index

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/parallel"
	"github.com/flymem/flymem/internal/raw"
)

// surveyRows is how many rows a worker takes at a time.
const surveyRows = 4096

// ranges holds the least and the greatest value of each column.
type ranges struct{ lo, hi, scratch []float32 }

func newRanges(n, dim int) []ranges {
	all := make([]ranges, n)
	for i := range all {
		all[i] = ranges{slices.Repeat([]float32{infinity}, dim), slices.Repeat([]float32{-infinity}, dim), make([]float32, dim)}
	}
	return all
}

func (r *ranges) add(s *space, v []float32) {
	v, factor := s.scaled(r.scratch, v)
	kernel.Extend(r.lo, r.hi, v, factor)
}

// survey makes the space and the grid. The sample has at least five rows.
func (b *builder) survey(ctx context.Context, metric Metric, sample [][]float32) error {
	seen, unscaled := newRanges(parallel.Workers(b.threads), len(sample[0])), &space{Metric: metric, Scale: 1}
	err := parallel.For(ctx, b.threads, b.part.Len, surveyRows, func(w, from, to int) error {
		for row := from; row < to; row++ {
			seen[w].add(unscaled, b.part.Vector(row))
		}
		return nil
	})
	if err != nil {
		return err
	}
	lo, hi, whole := seen[0].lo, seen[0].hi, metric != Cosine
	for j := range lo {
		for _, r := range seen {
			lo[j], hi[j] = min(lo[j], r.lo[j]), max(hi[j], r.hi[j])
		}
		whole = whole && hi[j]-lo[j] <= math.MaxUint8
	}
	b.space = newSpace(metric, sample, max(kernel.MaxAbs(lo), kernel.MaxAbs(hi)))
	for j := range lo {
		lo[j], hi[j] = lo[j]*b.space.Scale, hi[j]*b.space.Scale
	}
	values := raw.MakeHot[int8](b.part.Len * b.space.width())
	if whole {
		if err := b.fillGrid(ctx, newGrid(&b.space, lo, hi, true), values); !errors.Is(err, errNotWhole) {
			return err
		}
	}
	b.tame(lo, hi, sample)
	return b.fillGrid(ctx, newGrid(&b.space, lo, hi, false), values)
}

// tame narrows ranges that a few wild values have stretched, since every row would lose precision.
// A column keeps what a typical fifth of the sample spans, and the widest such span on either side.
func (b *builder) tame(lo, hi []float32, sample [][]float32) {
	fifths := newRanges(5, len(lo))
	for i, v := range sample {
		fifths[i%5].add(&b.space, v)
	}
	usual, widest := newRanges(1, len(lo))[0], float32(0)
	for j := range lo {
		var los, his [5]float32
		for i, r := range fifths {
			los[i], his[i] = r.lo[j], r.hi[j]
		}
		slices.Sort(los[:])
		slices.Sort(his[:])
		usual.lo[j], usual.hi[j] = los[2], his[2]
		widest = max(widest, his[2]-los[2])
	}
	for j := 0; j < len(lo) && widest > 0; j++ {
		lo[j], hi[j] = max(lo[j], usual.lo[j]-widest), min(hi[j], usual.hi[j]+widest)
	}
}

var errNotWhole = errors.New("a row is not on the grid")

func (b *builder) fillGrid(ctx context.Context, g grid, values []int8) error {
	g.values = values
	wild := make([][]uint32, b.part.Len/surveyRows+1)
	err := parallel.For(ctx, b.threads, b.part.Len, surveyRows, func(_, lo, hi int) error {
		scratch := raw.Make[float32](b.space.width())
		for row := lo; row < hi; row++ {
			v, factor := b.space.scaled(scratch, b.part.Vector(row))
			if !g.encode(g.row(row), scratch, v, factor) {
				wild[lo/surveyRows] = append(wild[lo/surveyRows], uint32(row))
			}
			if g.Whole && !g.gives(scratch, g.row(row), v) {
				return errNotWhole
			}
		}
		return nil
	})
	g.setWild(slices.Concat(wild...))
	b.grid = g
	return err
}
