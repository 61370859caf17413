package index

import (
	"context"
	"errors"
	"io"

	"github.com/flymem/flymem/internal/format"
	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/store"
)

// An index file is a file of package format: a JSON header, and then the arrays in the order that
// Write gives them. It is derived data, so one of another version is built again.
const (
	fileKind    = "index"
	fileVersion = 2
)

type header struct {
	Rows   int
	Space  *space
	Grid   *grid
	Ladder *ladder
	Front  *int
	Reach  *float32
}

// Deriver gives a store's segments their indexes.
type Deriver struct {
	// Threads bounds the cores that a build uses. Zero means all.
	Threads int
}

// Wanted reports whether a segment is large enough to index.
func (Deriver) Wanted(rows int) bool { return rows >= MinRows }

// Build returns an *Index.
func (d Deriver) Build(ctx context.Context, vectors []float32, dim int, metric string) (any, error) {
	return Build(ctx, vectors, dim, Metric(metric), d.Threads)
}

// Write saves an *Index.
func (Deriver) Write(to io.Writer, derived any) error {
	x, w := derived.(*Index), format.NewWriter(to, fileKind, fileVersion)
	w.JSON(header{len(x.grid.values) / x.space.width(), &x.space, &x.grid, &x.ladder, &x.front, &x.router.Reach})
	format.WriteSlice(w, x.centres.Values)
	format.WriteSlice(w, x.centres.Scales)
	format.WriteSlice(w, x.centres.Squares)
	format.WriteSlice(w, x.spreads)
	format.WriteSlice(w, x.radii)
	format.WriteSlice(w, x.starts)
	format.WriteSlice(w, x.blocks)
	format.WriteSlice(w, x.rows)
	format.WriteSlice(w, x.grid.values)
	return w.Close()
}

// Read loads the *Index of the given rows.
func (Deriver) Read(from io.Reader, size int64, vectors []float32, dim int, metric string) (any, error) {
	x, r := &Index{centres: &kernel.Matrix{Width: kernel.Pad(dim)}}, format.NewReader(from, size, fileKind, fileVersion)
	if version := r.Version(); version > 0 && version < fileVersion {
		return nil, store.ErrOutdated
	}
	h := header{Space: &x.space, Grid: &x.grid, Ladder: &x.ladder, Front: &x.front, Reach: &x.router.Reach}
	r.JSON(&h)
	x.centres.Values = format.ReadSlice[int8](r)
	x.centres.Scales = format.ReadSlice[float32](r)
	x.centres.Squares = format.ReadSlice[float32](r)
	x.spreads = format.ReadSlice[float32](r)
	x.radii = format.ReadSlice[float32](r)
	x.starts = format.ReadSlice[uint32](r)
	x.blocks = format.ReadSlice[byte](r)
	x.rows = format.ReadSlice[uint32](r)
	x.grid.values = format.ReadSlice[int8](r)
	if err := r.Close(); err != nil {
		return nil, err
	}
	if h.Rows*dim != len(vectors) || x.space.Dim != dim || x.space.Metric != Metric(metric) {
		return nil, errors.New("the index is not for these rows")
	}
	x.rotation = newRotation(x.space.width())
	x.space.finish()
	x.grid.finish(&x.space)
	x.grid.setWild(x.grid.Wild)
	x.finish()
	return x, nil
}
