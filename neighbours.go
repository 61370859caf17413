package flymem

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/flymem/flymem/internal/index"
	"github.com/flymem/flymem/internal/store"
)

// Neighbourhood is a record's id, with the other records that are nearest to it.
type Neighbourhood struct {
	ID   string
	Hits []Hit
}

// Neighbours yields the neighbours of every record, as they all were when the loop began. A filter
// applies to both. It is quicker than a search for each, as it takes like records together and uses
// all cores, and so comes in no particular order. An error is the last thing yielded.
// The loop may write to the Memory, but Close waits for it.
func (m *Memory) Neighbours(ctx context.Context, options SearchOptions) iter.Seq2[Neighbourhood, error] {
	return func(yield func(Neighbourhood, error) bool) {
		if err := m.neighbours(ctx, options, yield); err != nil && !errors.Is(err, errLoopEnded) {
			yield(Neighbourhood{}, err)
		}
	}
}

var errLoopEnded = errors.New("the caller's loop has ended")

func (m *Memory) neighbours(ctx context.Context, options SearchOptions, yield func(Neighbourhood, error) bool) error {
	view, err := m.pin(ctx)
	if err != nil {
		return err
	}
	defer view.Release()
	s, err := m.prepare(ctx, view, options)
	if err != nil {
		return err
	}
	s.K++ // for the record itself
	s.ordered = true
	step := min(max((1<<18)/s.K, 64), 4096)
	for _, part := range s.parts {
		for rows := range slices.Chunk(index.LocalOrder(part), step) {
			if err := s.around(ctx, part, rows, yield); err != nil {
				return err
			}
		}
	}
	return nil
}

// around yields the neighbours of some rows.
func (s *search) around(ctx context.Context, part *store.Part, rows []uint32, yield func(Neighbourhood, error) bool) error {
	queries, err := s.vectorsAt(ctx, placesIn(part, rows))
	if err != nil {
		return err
	}
	found, err := s.many(ctx, queries)
	for i, hits := range found {
		id, err := part.ID(int(rows[i]))
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		hits = slices.DeleteFunc(hits, func(hit Hit) bool { return hit.ID == string(id) })
		if !yield(Neighbourhood{string(id), hits[:min(len(hits), s.K-1)]}, nil) {
			return errLoopEnded
		}
	}
	return err
}
