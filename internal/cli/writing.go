package cli

import (
	"cmp"
	"context"

	"github.com/flymem/flymem"
)

// openExisting opens a store for writing, and never creates one.
func (a *app) openExisting(dir string) (*flymem.Memory, error) {
	if _, err := flymem.Stat(dir); err != nil {
		return nil, err
	}
	return a.openFolder(dir, flymem.Options{})
}

// settleAndClose follows a write. That is on disk already, so Ctrl-C only cuts the tidying short.
func settleAndClose(ctx context.Context, memory backend) (err error) {
	if local, ok := memory.(*flymem.Memory); ok {
		err = local.Settle(ctx)
	}
	if ctx.Err() != nil {
		err = nil
	}
	return cmp.Or(err, memory.Close())
}
