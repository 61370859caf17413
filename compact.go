package flymem

import "context"

// Compact rewrites the store as one segment with one index, and frees the space of deleted and
// replaced records. Reads and writes go on meanwhile. A store compacts itself as it is written to,
// so this is for having it at its smallest and fastest now, or for mending what Check has found.
// A damaged record makes it fail with ErrDamaged.
func (m *Memory) Compact(ctx context.Context) error {
	_, err := m.store.Compact(ctx, false)
	return err
}

// DropDamaged is Compact, but removes the records that are damaged, and returns them.
// It is the way to be rid of one whose id is lost.
func (m *Memory) DropDamaged(ctx context.Context) ([]Damage, error) {
	dropped, err := m.store.Compact(ctx, true)
	return toDamage(dropped), err
}
