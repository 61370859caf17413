package flymem

import (
	"cmp"
	"context"
	"hash/maphash"
	"maps"
	"slices"
	"time"

	"github.com/flymem/flymem/internal/index"
	"github.com/flymem/flymem/internal/likeness"
	"github.com/flymem/flymem/internal/progress"
	"github.com/flymem/flymem/internal/raw"
	"github.com/flymem/flymem/internal/store"
)

// dupes is the work of one call of Dupes. It first links each record to a few copies, on all cores.
// Then it forms groups one by one, and looks for more copies only around the records that it keeps.
// So a thousand copies of one record cost a thousand short searches and one long one.
type dupes struct {
	memory     *Memory
	view       *store.View
	parts      []*store.Part
	options    DupesOptions
	shape      likeness.Shape
	byLikeness bool
	linked     map[string]*linkedRecord
}

// A linkedRecord is one that has copies.
type linkedRecord struct {
	id     string
	meta   map[string]any
	vector []float32
	age    [2]int // its part and row
	copies []Hit
	more   bool // it may have copies that are not listed
}

const (
	// firstCopies is how many records the first search finds, and firstLooks how many pictures.
	firstCopies, firstLooks = 8, 32
	linkedAtOnce            = 4096
)

func (d *dupes) record(id string) (*linkedRecord, error) {
	if r := d.linked[id]; r != nil {
		return r, nil
	}
	part, row, err := d.view.Find(id)
	if err != nil {
		return nil, err
	}
	_, meta, err := part.Describe(row)
	d.linked[id] = &linkedRecord{id: id, meta: meta, vector: part.Vector(row), age: [2]int{slices.Index(d.view.Parts, part), row}}
	return d.linked[id], err
}

// setExactCopiesAside links the rows that repeat an older one, so that they need no search of their
// own, and returns the vectors of the others.
func (d *dupes) setExactCopiesAside() (distinct [][]float32, _ error) {
	seed, seen := maphash.MakeSeed(), make(map[uint64]struct{}, d.view.Count())
	for _, part := range d.parts {
		for row := range part.LiveRows(0) {
			if err := part.Verify(row); err != nil {
				return nil, err
			}
			if seen[maphash.Bytes(seed, raw.Bytes(part.Vector(row)))] = struct{}{}; len(seen) > len(distinct) {
				distinct = append(distinct, part.Vector(row))
				continue
			}
			id, err := part.ID(row)
			if err != nil {
				return nil, err
			}
			r, err := d.record(string(id))
			if err != nil {
				return nil, err
			}
			r.more = true
		}
	}
	return distinct, nil
}

// near returns up to k hits for each vector.
func (d *dupes) near(ctx context.Context, vectors [][]float32, k int) ([][]Hit, error) {
	s, err := d.memory.prepare(ctx, d.view, SearchOptions{K: k, Within: d.options.Within})
	if err != nil {
		return nil, err
	}
	s.parts = d.parts
	return s.many(ctx, vectors)
}

// copiesAmong returns the hits, of a search for k, that are copies of a record, and whether a longer
// search might find more.
func (d *dupes) copiesAmong(hits []Hit, k int, id string, meta map[string]any, vector []float32) (copies []Hit, more bool, _ error) {
	var own likeness.Picture
	if d.byLikeness {
		own = likeness.New(d.shape, vector)
	}
	for i, hit := range hits {
		if d.byLikeness && hit.ID != id {
			part, row, err := d.view.Find(hit.ID)
			if err != nil {
				return nil, false, err
			}
			if !likeness.IsCopy(own, likeness.New(d.shape, part.Vector(row)), min(filePixels(meta), filePixels(hit.Meta))) {
				continue
			}
		}
		if more = len(hits) == k && (i == k-1 || d.byLikeness && 2*i >= k); hit.ID != id {
			copies = append(copies, hit)
		}
	}
	return copies, more, nil
}

func (d *dupes) linkAll(ctx context.Context) error {
	total, repeats := 0, maps.Clone(d.linked)
	for _, part := range d.parts {
		total += part.Live
	}
	advance := progress.Start(ctx, "comparing", total)
	for _, part := range d.parts {
		for rows := range slices.Chunk(index.LocalOrder(part), linkedAtOnce) {
			var records []Record
			for _, row := range rows {
				id, meta, err := part.Describe(int(row))
				if err != nil {
					return err
				}
				if repeats[string(id)] == nil {
					records = append(records, Record{string(id), part.Vector(int(row)), meta})
				}
			}
			if err := d.link(ctx, records); err != nil {
				return err
			}
			advance(len(rows))
		}
	}
	return nil
}

// link links records with their nearest copies, both ways, since a search may find one from the other only.
func (d *dupes) link(ctx context.Context, records []Record) error {
	k := firstCopies
	if d.byLikeness {
		k = firstLooks
	}
	vectors, more := make([][]float32, len(records)), make([]bool, len(records))
	for i, r := range records {
		vectors[i] = r.Vector
	}
	hits, err := d.near(ctx, vectors, k)
	if err != nil {
		return err
	}
	err = d.memory.each(ctx, len(records), func(i int) (err error) {
		hits[i], more[i], err = d.copiesAmong(hits[i], k, records[i].ID, records[i].Meta, vectors[i])
		return err
	})
	if err != nil {
		return err
	}
	for i, copies := range hits {
		for _, hit := range copies {
			own, ownErr := d.record(records[i].ID)
			other, err := d.record(hit.ID)
			if err = cmp.Or(ownErr, err); err != nil {
				return err
			}
			own.copies, own.more = append(own.copies, hit), more[i]
			other.copies = append(other.copies, Hit{own.id, hit.Distance, own.meta})
		}
	}
	return nil
}

// complete searches ever wider, until a record has all of its copies.
func (d *dupes) complete(ctx context.Context, r *linkedRecord) error {
	for k := 4 * firstLooks; r.more; k *= 8 {
		hits, err := d.near(ctx, [][]float32{r.vector}, k)
		if err != nil {
			return err
		}
		var copies []Hit
		if copies, r.more, err = d.copiesAmong(hits[0], k, r.id, r.meta, r.vector); err != nil {
			return err
		}
		r.copies = append(r.copies, copies...)
	}
	return nil
}

// group lets each record, in order of merit, take the copies that no better one has taken.
func (d *dupes) group(ctx context.Context) (groups []Group, _ error) {
	older := func(a, b *linkedRecord) int { return slices.Compare(a.age[:], b.age[:]) }
	ranked, taken := slices.SortedFunc(maps.Values(d.linked), older), map[string]bool{}
	if d.shape.Width > 0 { // the files of one folder are stored by name, so their times tell which is older
		slices.SortStableFunc(ranked, func(a, b *linkedRecord) int {
			timeA, _ := a.meta["modified"].(time.Time)
			timeB, _ := b.meta["modified"].(time.Time)
			return cmp.Or(cmp.Compare(filePixels(b.meta), filePixels(a.meta)), timeA.Compare(timeB))
		})
	}
	for _, id := range d.options.Except {
		taken[id] = true
	}
	for _, r := range ranked {
		if taken[r.id] {
			continue
		}
		if err := d.complete(ctx, r); err != nil {
			return nil, err
		}
		g := Group{Keep: r.id}
		taken[r.id] = true
		slices.SortStableFunc(r.copies, func(a, b Hit) int { return cmp.Compare(a.Distance, b.Distance) })
		for _, hit := range r.copies {
			if !taken[hit.ID] {
				taken[hit.ID], g.Within, g.Dupes = true, hit.Distance, append(g.Dupes, hit)
			}
		}
		if d.options.Within != nil {
			g.Within = *d.options.Within
		}
		if len(g.Dupes) > 0 {
			groups = append(groups, g)
		}
	}
	slices.SortFunc(groups, func(a, b Group) int { return older(d.linked[a.Keep], d.linked[b.Keep]) })
	return groups, nil
}
