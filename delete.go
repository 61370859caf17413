package flymem

import (
	"context"

	"github.com/flymem/flymem/internal/filter"
	"github.com/flymem/flymem/internal/store"
)

// Delete removes the records with the given ids, all together or not at all, and returns how many
// there were.
func (m *Memory) Delete(ctx context.Context, ids ...string) (int, error) {
	batch, err := m.Begin(ctx)
	if err != nil {
		return 0, err
	}
	for _, id := range ids {
		batch.Delete(id)
	}
	written, err := batch.Commit()
	return written.Deleted, err
}

// DeleteWhere removes the records that satisfy a filter, and returns how many there were.
// No other write comes between choosing and removing them.
func (m *Memory) DeleteWhere(ctx context.Context, where string, params map[string]any) (int, error) {
	if where == "" {
		return 0, filter.ErrEmpty
	}
	written, err := m.writeAlone(ctx, func(view *store.View, batch *Batch) error {
		parts, err := m.filters.Apply(ctx, view, where, params)
		for _, part := range parts {
			for row := range part.LiveRows(0) {
				id, err := part.ID(row)
				if err != nil {
					return err
				}
				batch.Delete(string(id))
			}
		}
		return err
	})
	return written.Deleted, err
}
