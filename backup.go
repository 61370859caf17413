package flymem

import (
	"context"

	"github.com/flymem/flymem/internal/vfs"
)

// Backup copies the records, as a search would see them now, to a new store in the folder dest,
// with their indexes. Reads and writes go on meanwhile. It works for any Memory: read-only, or from New.
//
// The copy is verified and synced, and is a store only once it is whole. If dest holds anything,
// the error is an fs.ErrExist.
func (m *Memory) Backup(ctx context.Context, dest string) error {
	return m.store.Backup(ctx, vfs.OS, dest)
}
