package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flymem/flymem"
)

func init() { register((*app).compactCommand) }

func (a *app) compactCommand() *cobra.Command {
	var drop bool
	command := &cobra.Command{
		Use:   "compact STORE",
		Short: "Rewrite a store at its smallest and fastest",
		Long: `Rewrite STORE as one segment with one index, without what was deleted or replaced.
It needs room for a second copy meanwhile.

A store compacts itself as it is written to, so this is seldom needed. It also
mends the damage that check finds, unless that is to a record.`,
		Example: `  flymem compact notes.fly
  flymem compact notes.fly --drop-damaged`,
		Args: operands,
		RunE: a.run(func(ctx context.Context, args []string) error { return a.compact(ctx, args[0], drop) }),
	}
	command.Flags().BoolVar(&drop, "drop-damaged", false, "remove records that are damaged, and list them")
	return command
}

func (a *app) compact(ctx context.Context, dir string, drop bool) error {
	memory, err := a.openExisting(dir)
	if err != nil {
		return err
	}
	var dropped []flymem.Damage
	if drop {
		dropped, err = memory.DropDamaged(ctx)
	} else if err = memory.Compact(ctx); errors.Is(err, flymem.ErrDamaged) {
		err = fmt.Errorf("%w; delete that record, add it again, or use --drop-damaged", err)
	}
	info, infoErr := memory.Info()
	if err := cmp.Or(err, infoErr, memory.Close()); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx) // the work is done, so it is reported
	if a.json {
		return a.writeSummary(ctx, field{"count", info.Count}, field{"dropped", damageFields(dropped)})
	}
	b := fmt.Appendf(appendDamage(nil, dropped), "compacted %s", counted(info.Count, "record"))
	if drop {
		b = fmt.Appendf(b, ", dropped %d", len(dropped))
	}
	return a.write(ctx, append(b, '\n'))
}
