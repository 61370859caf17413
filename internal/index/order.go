package index

import (
	"context"
	"slices"

	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/kmeans"
	"github.com/flymem/flymem/internal/parallel"
	"github.com/flymem/flymem/internal/raw"
	"github.com/flymem/flymem/internal/store"
)

// cachedCodes is a size of codes that stays in the cache whatever the order of queries.
const cachedCodes = 1 << 20

// BatchOrder returns the numbers of some queries in the order to search for them: by their cells in
// the largest part, so that one query finds in the cache what the last ones brought there.
// It returns nil if any order will do.
func BatchOrder(ctx context.Context, parts []*store.Part, queries [][]float32, threads int) ([]uint32, error) {
	x, _ := slices.MaxFunc(parts, byLiveRows).Derived.(*Index)
	if x == nil || len(x.blocks) <= cachedCodes || len(queries) < x.cells()/8 {
		return nil, nil
	}
	keys := make([]uint64, len(queries))
	err := parallel.For(ctx, threads, len(queries), 256, func(_, lo, hi int) error {
		var list kmeans.Shortlist
		y, rounded := raw.Make[float32](x.space.width()), kernel.NewMatrix(1, x.space.width())
		for i := lo; i < hi; i++ {
			keys[i] = uint64(i)
			if x.space.centre(y, queries[i]); kernel.MaxAbs(y) < tooLarge {
				x.rotation.apply(y)
				rounded.Set(0, y)
				keys[i] |= uint64(x.router.Guess(&list, &rounded, 0)) << 32
			}
		}
		return nil
	})
	slices.Sort(keys)
	order := make([]uint32, len(keys))
	for i, key := range keys {
		order[i] = uint32(key)
	}
	return order, err
}

// LocalOrder returns a part's live rows so that those which follow each other tend to be near.
func LocalOrder(part *store.Part) []uint32 {
	x, _ := part.Derived.(*Index)
	if x == nil {
		rows, _ := part.AppendLive(nil, 0, part.Live)
		return rows
	}
	var v visited
	v.reset(part.Len)
	v.fresh(make([]uint32, part.Live+1), x.rows, part)
	return v.rows
}
