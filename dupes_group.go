package flymem

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/flymem/flymem/internal/index"
)

// group lets each linked record, in order of merit, take the copies that no better one has taken.
func (d *dupes) group(ctx context.Context) ([]Group, error) {
	byAge := slices.SortedFunc(maps.Values(d.linked), func(a, b *linkedRecord) int {
		return cmp.Or(slices.Index(d.parts, a.part)-slices.Index(d.parts, b.part), a.row-b.row)
	})
	ranked, err := d.byMerit(byAge)
	if err != nil {
		return nil, err
	}
	taken, kept := map[string]bool{}, map[*linkedRecord]Group{}
	for _, id := range d.options.Except {
		taken[id] = true
	}
	for _, r := range ranked {
		if !taken[r.id] {
			if kept[r], err = d.groupAround(ctx, r, taken); err != nil {
				return nil, err
			}
		}
	}
	var groups []Group
	for _, r := range byAge {
		if len(kept[r].Dupes) > 0 {
			groups = append(groups, kept[r])
		}
	}
	return groups, nil
}

// byMerit gives records their ids and metadata, and returns them with the best to keep first.
func (d *dupes) byMerit(byAge []*linkedRecord) ([]*linkedRecord, error) {
	for _, r := range byAge {
		id, meta, err := r.part.Describe(r.row)
		if err != nil {
			return nil, err
		}
		r.id, r.meta = string(id), meta
	}
	if d.shape.Width == 0 {
		return byAge, nil
	}
	// The files of one folder are stored by name, so their times tell which is older.
	return slices.SortedStableFunc(slices.Values(byAge), func(a, b *linkedRecord) int {
		timeA, _ := a.meta["modified"].(time.Time)
		timeB, _ := b.meta["modified"].(time.Time)
		return cmp.Or(cmp.Compare(filePixels(b.meta), filePixels(a.meta)), timeA.Compare(timeB))
	}), nil
}

// groupAround takes a record, and those of its copies that have not been taken.
func (d *dupes) groupAround(ctx context.Context, r *linkedRecord, taken map[string]bool) (Group, error) {
	if err := d.complete(ctx, r); err != nil {
		return Group{}, err
	}
	slices.SortStableFunc(r.copies, func(a, b index.Neighbour) int { return cmp.Compare(a.Distance, b.Distance) })
	hits, err := d.maker.hits(r.copies)
	g := Group{Keep: r.id}
	taken[r.id] = true
	for _, hit := range hits {
		if !taken[hit.ID] {
			taken[hit.ID], g.Within, g.Dupes = true, hit.Distance, append(g.Dupes, hit)
		}
	}
	if d.options.Within != nil {
		g.Within = *d.options.Within
	}
	return g, err
}
