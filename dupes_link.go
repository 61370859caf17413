package flymem

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/flymem/flymem/internal/index"
	"github.com/flymem/flymem/internal/likeness"
	"github.com/flymem/flymem/internal/progress"
	"github.com/flymem/flymem/internal/store"
)

// dupes is the work of one call of Dupes. It first links each record to a few copies, on all cores.
// Then it forms groups one by one, and looks for more copies only around the records that it keeps.
// So a thousand copies of one record cost a thousand short searches and one long one.
type dupes struct {
	search
	dim        int
	options    DupesOptions
	shape      likeness.Shape
	byLikeness bool
	linked     map[place]*linkedRecord
}

// A linkedRecord is one that has copies.
type linkedRecord struct {
	place
	copies []index.Neighbour
	more   bool // it may have copies that are not listed

	id   string // once groups are being formed
	meta map[string]any
}

const (
	// firstCopies is how many records the first search finds, and firstLooks how many pictures.
	firstCopies, firstLooks = 8, 32
	linkedAtOnce            = 4096
)

func (d *dupes) record(p place) *linkedRecord {
	if d.linked[p] == nil {
		d.linked[p] = &linkedRecord{place: p}
	}
	return d.linked[p]
}

// setRepeatsAside returns the rows that repeat no older one. The others need a search of their own
// only if no group takes them.
func (d *dupes) setRepeatsAside() (distinct []place) {
	count := store.CountLive(d.parts)
	seen := make(map[uint32]uint32, count) // by fingerprint, a place in distinct
	distinct = make([]place, 0, count)
	for _, part := range d.parts {
		for row := range part.LiveRows(0) {
			p, fingerprint := place{part, row}, part.Fingerprint(row)
			if i, ok := seen[fingerprint]; ok && slices.Equal(p.vector(), distinct[i].vector()) {
				d.record(p).more = true
			} else {
				seen[fingerprint] = uint32(len(distinct))
				distinct = append(distinct, p)
			}
		}
	}
	return distinct
}

// near calls use, from any goroutine, with up to k rows near each of some, its own among them.
func (d *dupes) near(ctx context.Context, rows []place, k int, use func(i int, found []index.Neighbour) error) error {
	vectors, err := d.vectorsAt(ctx, rows)
	if err != nil {
		return err
	}
	s := d.search
	s.limit(k, d.options.Within)
	return s.findAll(ctx, vectors, use)
}

// withCopies returns each of some rows with those of the k nearest that are its copies.
func (d *dupes) withCopies(ctx context.Context, rows []place, k int) ([]linkedRecord, error) {
	records := make([]linkedRecord, len(rows))
	return records, d.near(ctx, rows, k, func(i int, found []index.Neighbour) error {
		r := &records[i]
		r.place = rows[i]
		isCopy := d.copyTest(r.place)
		for rank, n := range found {
			if placeOf(n) != r.place {
				if ok, err := isCopy(placeOf(n)); err != nil {
					return err
				} else if !ok {
					continue
				}
				r.copies = append(r.copies, n)
			}
			r.more = len(found) == k && (rank == k-1 || d.byLikeness && 2*rank >= k)
		}
		return nil
	})
}

// copyTest returns what tells the copies of a row from other rows that a search finds near it.
func (d *dupes) copyTest(own place) func(place) (bool, error) {
	if !d.byLikeness {
		return func(place) (bool, error) { return true, nil }
	}
	picture := likeness.New(d.shape, own.vector())
	_, ownMeta, ownErr := own.part.Describe(own.row)
	return func(other place) (bool, error) {
		_, meta, err := other.part.Describe(other.row)
		if err = cmp.Or(ownErr, err, other.part.Verify(other.row)); err != nil {
			return false, err
		}
		return likeness.IsCopy(picture, likeness.New(d.shape, other.vector()), min(filePixels(ownMeta), filePixels(meta))), nil
	}
}

// linkAll links every row but the repeats.
func (d *dupes) linkAll(ctx context.Context) error {
	repeats, advance := maps.Clone(d.linked), progress.Start(ctx, "comparing", store.CountLive(d.parts))
	for _, part := range d.parts {
		for rows := range slices.Chunk(index.LocalOrder(part), linkedAtOnce) {
			firsts := slices.DeleteFunc(placesIn(part, rows), func(p place) bool { return repeats[p] != nil })
			if err := d.link(ctx, firsts); err != nil {
				return err
			}
			advance(len(rows))
		}
	}
	return nil
}

// link links rows with their nearest copies, both ways, since a search may find one from the other only.
func (d *dupes) link(ctx context.Context, rows []place) error {
	k := firstCopies
	if d.byLikeness {
		k = firstLooks
	}
	records, err := d.withCopies(ctx, rows, k)
	if err != nil {
		return err
	}
	for _, r := range records {
		for _, n := range r.copies {
			own, other := d.record(r.place), d.record(placeOf(n))
			own.copies, own.more = append(own.copies, n), r.more
			other.copies = append(other.copies, index.Neighbour{Part: r.part, Row: r.row, Distance: n.Distance})
		}
	}
	return nil
}

// complete searches ever wider, until a record has all of its copies.
func (d *dupes) complete(ctx context.Context, r *linkedRecord) error {
	for k := 4 * firstLooks; r.more; k *= 8 {
		wider, err := d.withCopies(ctx, []place{r.place}, k)
		if err != nil {
			return err
		}
		r.copies, r.more = append(r.copies, wider[0].copies...), wider[0].more
	}
	return nil
}
