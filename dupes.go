package flymem

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/flymem/flymem/internal/store"
)

// DupesOptions say what counts as a copy.
type DupesOptions struct {
	// Within, if not nil, makes copies of all records within this distance. Write it as new(0.5).
	// By default it comes from the data: a small share of the distance at which distinct records lie.
	// Pictures are by default compared as pictures, so that a brightened copy is found though far, and
	// two clear skies are kept apart though near.
	Within *float64
	// Where and Params choose the records to look among, as in SearchOptions.
	Where  string
	Params map[string]any
	// Except are the ids of records to leave out.
	Except []string
}

// Group is a record and its copies.
type Group struct {
	// Keep is the id of the largest picture, by its width and height metadata, or else of the oldest.
	Keep string
	// Within bounds the distance from Keep to each of Dupes, which come nearest first.
	Within float64
	Dupes  []Hit
}

// Dupes returns the groups of records that are copies of each other, in the order in which the ones to
// keep were stored. A record is in one group at most, and is a copy of that group's Keep itself, so
// groups never chain. Distances are Cosine in a Cosine store, and L2 in any other. Nothing is deleted.
func (m *Memory) Dupes(ctx context.Context, options DupesOptions) ([]Group, error) {
	if w := options.Within; w != nil && (*w < 0 || math.IsNaN(*w)) {
		return nil, fmt.Errorf("within is %v, and must be 0 or more", *w)
	}
	view, err := m.pin(ctx)
	if err != nil {
		return nil, err
	}
	defer view.Release()
	s, err := m.prepare(ctx, view, SearchOptions{Where: options.Where, Params: options.Params})
	if err != nil || view.Count() < 2 {
		return nil, err
	}
	if m.metric == Dot {
		return m.dupesByL2(ctx, view, s.parts, options)
	}
	s.ordered = true // by linkAll, which does nearly all the searching
	d := &dupes{search: s, dim: view.Settings().Dim, options: options, linked: map[place]*linkedRecord{}}
	if d.shape, d.byLikeness = pictureShape(view); options.Within != nil {
		d.byLikeness = false
	}
	distinct := d.setRepeatsAside()
	if options.Within == nil && !d.byLikeness {
		if d.options.Within, err = d.copyDistance(ctx, distinct); err != nil {
			return nil, err
		}
	}
	if err := d.linkAll(ctx); err != nil {
		return nil, err
	}
	return d.group(ctx)
}

// dupesByL2 looks in a copy of the records, because under Dot a vector is not even nearest to itself.
func (m *Memory) dupesByL2(ctx context.Context, view *store.View, parts []*store.Part, options DupesOptions) ([]Group, error) {
	other, err := New(Options{Threads: m.threads})
	if err != nil {
		return nil, err
	}
	defer func() { _ = other.Close() }() // it holds nothing to keep
	_, err = other.writeAlone(ctx, func(_ *store.View, batch *Batch) error {
		for _, part := range parts {
			for row := range part.LiveRows(0) {
				id, meta, err := part.Describe(row)
				if err = cmp.Or(err, part.Verify(row)); err == nil {
					err = batch.Put(Record{string(id), part.Vector(row), meta})
				}
				if err != nil {
					return err
				}
			}
		}
		if shape, ok := pictureShape(view); ok && batch.batch.Dim() > 0 {
			return batch.SetLayout(Layout{Picture: Picture(shape)})
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return other.Dupes(ctx, DupesOptions{Within: options.Within, Except: options.Except})
}
