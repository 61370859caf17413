package flymem

import (
	"cmp"
	"context"
	"math"
	"strconv"

	"github.com/flymem/flymem/internal/store"
)

// writeAlone commits the batch that fill makes from a view, with no other commit in between.
func (m *Memory) writeAlone(ctx context.Context, fill func(*store.View, *Batch) error) (Written, error) {
	alone, err := m.store.BeginAlone(ctx)
	if err != nil {
		return Written{}, err
	}
	batch := &Batch{m, alone}
	defer batch.Abort()
	view, err := m.pin(ctx)
	if err != nil {
		return Written{}, err
	}
	defer view.Release()
	if err := fill(view, batch); err != nil {
		return Written{}, err
	}
	return batch.Commit()
}

// PutIfNew stores a record unless another lies within a distance of it. No write comes between
// looking and storing, so of several callers with like records one stores. It returns the record
// that is there afterwards: the nearest of those in the way, or else the new one, with its ID alone.
func (m *Memory) PutIfNew(ctx context.Context, record Record, within float64) (there Hit, stored bool, err error) {
	// Every cell that could hold such a record is read, with far more margin than its codes need.
	options := SearchOptions{K: 1, Accuracy: math.Nextafter(1, 0), Within: &within}
	var hits []Hit
	written, err := m.writeAlone(ctx, func(view *store.View, batch *Batch) error {
		s, err := m.prepare(ctx, view, options)
		if err = cmp.Or(err, m.checkVector(record.Vector, view.Settings().Dim)); err != nil {
			return err
		}
		if hits, err = s.one(ctx, scalesOf(view).Apply(record.Vector)); err != nil || len(hits) > 0 {
			return err
		}
		return batch.Put(record)
	})
	switch {
	case err != nil:
		return Hit{}, false, err
	case len(hits) > 0:
		return hits[0], false, nil
	case record.ID == "":
		record.ID = strconv.FormatUint(written.Numbers[0], 10)
	}
	return Hit{ID: record.ID}, true, nil
}
