package store

import (
	"context"
	"slices"
)

// Compact rewrites the records that were committed before the call as one segment, while reads and writes go on.
// That mends any damage but to a record, which is an error unless dropDamaged. It returns the records dropped.
func (s *Store) Compact(ctx context.Context, dropDamaged bool) (dropped []Damage, err error) {
	if !s.enter() {
		return nil, ErrClosed
	}
	defer s.work.Done()
	if s.readOnly {
		return nil, ErrReadOnly
	}
	ctx, done := s.untilClosed(ctx)
	defer done(&err)

	s.flushing.Lock()
	if err = ctx.Err(); err == nil && s.logSize.Load() > 0 {
		err = s.flush()
	}
	s.flushing.Unlock()
	if err != nil {
		return nil, err
	}
	v, end, err := s.claimAll(ctx)
	if err != nil {
		return nil, err
	}
	defer end(nil)
	defer v.releaseNow()

	sources := v.segments()
	if dropDamaged {
		sources, dropped = withoutDamaged(sources)
	}
	if len(sources) > 0 {
		err = s.merge(ctx, sources)
	}
	if err != nil {
		return nil, err
	}
	return dropped, nil
}

// withoutDamaged returns copies of segments in which the damaged records are dead, and those records.
func withoutDamaged(segments []*Part) (sound []*Part, found []Damage) {
	for _, p := range segments {
		q := p.withDead(slices.Clone(p.Dead))
		for row := range p.LiveRows(0) {
			if damage := p.checkRow(row); damage != nil {
				found = append(found, *damage)
				q.kill(row)
			}
		}
		sound = append(sound, q)
	}
	return sound, found
}

// claimAll waits for the running merges, and then begins one of all the segments of the view that it pins.
func (s *Store) claimAll(ctx context.Context) (v *View, end func(error), err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.compaction.held++
	for err == nil && s.compaction.running > 0 {
		idle := s.compaction.idle
		s.mu.Unlock()
		err = await(ctx, idle)
		s.mu.Lock()
	}
	s.compaction.held--
	if err == nil {
		v, err = s.Pin()
	}
	if err != nil {
		return nil, nil, err
	}
	s.failure = nil
	return v, s.beginMerge(v.segments()), nil
}
