package flymem

import (
	"context"
	"fmt"

	"github.com/flymem/flymem/internal/index"
	"github.com/flymem/flymem/internal/store"
	"github.com/flymem/flymem/internal/vfs"
)

// Damage is one thing that is wrong with a file of a store.
type Damage struct {
	File string
	// ID is that of the record that is lost, if there is one and it can be told.
	// Deleting or replacing that record lets the store go on.
	ID    string
	Cause string
}

// Check reads every byte of the store in a folder, indexes too. The store may be in use, and is not
// written to. If anything is damaged, Check returns all of it, and an ErrDamaged that names the first.
func Check(ctx context.Context, dir string) ([]Damage, error) {
	found, err := store.Check(ctx, vfs.OS, dir, index.Deriver{})
	switch {
	case err != nil:
	case len(found) == 1:
		err = &found[0]
	case len(found) > 1:
		err = fmt.Errorf("%w (and %d more)", &found[0], len(found)-1)
	}
	return toDamage(found), err
}

func toDamage(found []store.Damage) (all []Damage) {
	for _, damage := range found {
		all = append(all, Damage(damage))
	}
	return all
}
