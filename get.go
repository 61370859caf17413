package flymem

import (
	"context"
	"iter"

	"github.com/flymem/flymem/internal/store"
)

// Get returns a copy of the record with the given id, or ErrNotFound.
// Its vector holds the very values that were put.
func (m *Memory) Get(ctx context.Context, id string) (Record, error) {
	view, err := m.pin(ctx)
	if err != nil {
		return Record{}, err
	}
	defer view.Release()
	part, row, err := view.Find(id)
	if err != nil {
		return Record{}, err
	}
	return recordAt(part, row, scalesOf(view), make([]float32, view.Settings().Dim))
}

// recordAt copies a row, with its vector in room unless that is nil.
func recordAt(part *store.Part, row int, scales store.Scales, room []float32) (Record, error) {
	id, meta, err := part.Describe(row)
	if err == nil && room != nil {
		err = part.CopyOriginal(room, row, scales)
	}
	if err != nil {
		return Record{}, err
	}
	return Record{string(id), room, meta}, nil
}

// A slab gives room for vectors, a few from each allocation, which is much quicker than one from each.
type slab []float32

func (s *slab) take(dim int) []float32 {
	const mostRows, mostValues = 64, 16 << 10
	if len(*s) < dim {
		*s = make([]float32, dim*min(mostRows, 1+mostValues/dim))
	}
	room := (*s)[:dim:dim]
	*s = (*s)[dim:]
	return room
}

// RecordsOptions say which records to go through.
type RecordsOptions struct {
	// Where and Params choose them, as in SearchOptions.
	Where  string
	Params map[string]any
	// NoVectors leaves the vectors out, and unread.
	NoVectors bool
	// Skip is how many of the chosen records to pass over, unread, as for a later page of a list.
	Skip int
}

// Records yields a copy of each record, oldest first, as they all were when the loop began.
// An error is the last thing yielded. The loop may write to the Memory, but Close waits for it.
// Neighbouring vectors share about 64 KiB of memory, so clone any that is kept long without the others.
func (m *Memory) Records(ctx context.Context, options RecordsOptions) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		view, err := m.pin(ctx)
		if err != nil {
			yield(Record{}, err)
			return
		}
		defer view.Release()
		parts, err := m.filters.Apply(ctx, view, options.Where, options.Params)
		if err != nil {
			yield(Record{}, err)
			return
		}
		scales, dim, skip := scalesOf(view), view.Settings().Dim, max(options.Skip, 0)
		var vectors slab
		for _, part := range parts {
			if skip >= part.Live {
				skip -= part.Live
				continue
			}
			first := part.NthLive(skip)
			skip = 0
			for row := range part.LiveRows(first) {
				var room []float32
				if !options.NoVectors {
					room = vectors.take(dim)
				}
				record, err := recordAt(part, row, scales, room)
				if err == nil {
					err = ctx.Err()
				}
				if !yield(record, err) || err != nil {
					return
				}
			}
		}
	}
}
