package flymem

import (
	"cmp"
	"context"
	"fmt"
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
	return find(view, id)
}

func find(view *store.View, id string) (Record, error) {
	part, row, err := view.Find(id)
	if err == nil && part == nil {
		err = fmt.Errorf("%w: %q", ErrNotFound, id)
	}
	if err != nil {
		return Record{}, err
	}
	return recordAt(part, row, scalesOf(view))
}

func recordAt(part *store.Part, row int, scales store.Scales) (Record, error) {
	id, meta, err := part.Describe(row)
	vector, vectorErr := part.Original(row, scales)
	if err = cmp.Or(err, vectorErr); err != nil {
		return Record{}, err
	}
	return Record{string(id), vector, meta}, nil
}

func descriptionAt(part *store.Part, row int, _ store.Scales) (Record, error) {
	id, meta, err := part.Describe(row)
	return Record{ID: string(id), Meta: meta}, err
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
		}
		scales, read, skip := scalesOf(view), recordAt, max(options.Skip, 0)
		if options.NoVectors {
			read = descriptionAt
		}
		for _, part := range parts {
			if skip >= part.Live {
				skip -= part.Live
				continue
			}
			first := part.NthLive(skip)
			skip = 0
			for row := range part.LiveRows(first) {
				record, err := read(part, row, scales)
				if err = cmp.Or(err, ctx.Err()); !yield(record, err) || err != nil {
					return
				}
			}
		}
	}
}
