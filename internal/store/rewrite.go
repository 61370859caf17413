package store

import (
	"context"
	"slices"
)

// rewrite copies the live rows of sources to a new segment, or to none if there are none.
// Under the write lock it then calls swap with a draft, the new part, and the index of the first source.
func (s *Store) rewrite(ctx context.Context, sources []*Part, swap func(d *draft, p *Part, first int) error) error {
	b := &builder{change: newChange(sources[0].dim), ctx: ctx, store: s}
	defer b.abandon()
	b.expect(CountLive(sources))
	for _, source := range sources {
		if err := b.copyLive(source); err != nil {
			return err
		}
	}
	if err := b.resolve(); err != nil {
		return err
	}
	p, err := b.finish()
	if err != nil {
		return err
	}

	s.writing.lock()
	defer s.writing.unlock()
	d := s.view.Load().draft()
	first := slices.IndexFunc(d.Parts, func(q *Part) bool { return q.segment == sources[0].segment })
	if p != nil {
		defer p.segment.release()
		killAgain(p, sources, d.Parts[first:])
	}
	return swap(d, p, first)
}

func (b *builder) copyLive(source *Part) error {
	for row := range source.LiveRows(0) {
		r, err := source.rows.row(row)
		if err == nil {
			err = source.Verify(row)
		}
		if err != nil {
			source.noteDamage(row)
			return source.blame(row, err)
		}
		if err := b.put(r, source.Vector(row)); err != nil {
			return err
		}
	}
	return nil
}

// killAgain kills the rows of p that have died since they were copied. The same parts are then and now.
func killAgain(p *Part, then, now []*Part) {
	copied := 0
	for i, source := range then {
		if now[i] == source {
			copied += source.Live
			continue
		}
		for row := range source.LiveRows(0) {
			if now[i].IsDead(row) {
				p.kill(copied)
			}
			copied++
		}
	}
}

// flush moves the log's rows to a segment, while small writers go on. It needs the flushing lock.
func (s *Store) flush() error {
	return s.withView(func(v *View) error {
		source := v.logPart()
		return s.rewrite(s.running, []*Part{source}, func(d *draft, p *Part, _ int) error {
			d.addSegment(p)
			return s.installWithNewLog(d, newChange(0), source.Len)
		})
	})
}

// merge replaces neighbouring segments, which must stay open meanwhile, with one.
func (s *Store) merge(ctx context.Context, sources []*Part) error {
	return s.rewrite(ctx, sources, func(d *draft, p *Part, first int) error {
		d.Parts = slices.Delete(d.Parts, first, first+len(sources))
		if p != nil {
			d.Parts = slices.Insert(d.Parts, first, p)
		}
		return s.install(d.View, s.log)
	})
}
