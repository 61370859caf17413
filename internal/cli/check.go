package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flymem/flymem"
)

func init() { register((*app).checkCommand) }

func (a *app) checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check STORE",
		Short: "Read every byte of a store, and list what is damaged",
		Long: `Verify every file of STORE, which may be in use. Nothing is written to it.

If anything is damaged, the exit status is 1. Delete or add again each record
that is named, and then run compact.`,
		Example: "  flymem check notes.fly",
		Args:    operands,
		RunE:    a.run(func(ctx context.Context, args []string) error { return a.check(ctx, args[0]) }),
	}
}

func (a *app) check(ctx context.Context, dir string) error {
	found, err := flymem.Check(ctx, dir)
	if err != nil && !errors.Is(err, flymem.ErrDamaged) {
		return err
	}
	switch {
	case a.json:
		err = a.writeSummary(ctx, field{"ok", len(found) == 0}, field{"damage", damageFields(found)})
	case len(found) == 0:
		err = a.write(ctx, []byte("no damage found\n"))
	default:
		err = a.write(ctx, appendDamage(nil, found))
	}
	if len(found) == 0 {
		return err
	}
	remedy := "restore a backup"
	if _, err := flymem.Stat(dir); err == nil {
		remedy = "delete or add again any record named, and run flymem compact"
	}
	return fmt.Errorf("%s is damaged in %s, the first in %s; %s", dir, counted(len(found), "place"), found[0].File, remedy)
}

func damageFields(found []flymem.Damage) [][]field {
	all := make([][]field, len(found))
	for i, damage := range found {
		all[i] = []field{{"file", damage.File}, {"cause", damage.Cause}}
		if damage.ID != "" {
			all[i] = append(all[i], field{"id", damage.ID})
		}
	}
	return all
}

func appendDamage(b []byte, found []flymem.Damage) []byte {
	t := newTable("file", "id", "cause")
	for _, damage := range found {
		t.addText(damage.File)
		t.addText(damage.ID)
		t.addText(damage.Cause)
	}
	return t.flush(b)
}
