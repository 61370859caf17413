package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/cluster"
)

func init() { register((*app).deleteCommand) }

func (a *app) deleteCommand() *cobra.Command {
	var filter flymem.RecordsOptions
	command := &cobra.Command{
		Use:   "delete STORE ID...",
		Short: "Remove records, by id or by filter",
		Long: `Remove from STORE the record of each ID or, with --where and no ID, every record
that satisfies a filter. They go all together or not at all.

An id that is not stored is counted, and is no error. To see first what a filter
would remove, give it to export.`,
		Example: `  flymem delete notes.fly 17 18
  flymem delete notes.fly --where 'owner == $user' --param user=zoe`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 || (len(args) > 1) == (filter.Where != "") {
				return errors.New("delete needs STORE, and either ID... or --where")
			}
			return nil
		},
		Annotations: takesCollections,
		RunE:        a.run(func(ctx context.Context, args []string) error { return a.delete(ctx, args[0], args[1:], filter) }),
	}
	whereFlags(command, &filter.Where, &filter.Params)
	return command
}

func (a *app) openForDelete(ctx context.Context, name string) (backend, error) {
	if cluster.IsAddress(name) {
		return a.connect(ctx, name, nil)
	}
	a.noSearch = true
	return a.openExisting(name)
}

func (a *app) delete(ctx context.Context, dir string, ids []string, filter flymem.RecordsOptions) error {
	memory, err := a.openForDelete(ctx, dir)
	if err != nil {
		return err
	}
	for i, id := range ids {
		ids[i] = a.addresses.reveal(id)
	}
	var deleted int
	if len(ids) > 0 {
		deleted, err = memory.Delete(ctx, ids...)
	} else if err = memory.CheckWhere(ctx, filter.Where, filter.Params); err == nil {
		deleted, err = memory.DeleteWhere(ctx, filter.Where, filter.Params)
	}
	if err != nil {
		return cmp.Or(err, memory.Close())
	}
	if err := settleAndClose(ctx, memory); err != nil {
		return fmt.Errorf("deleted %s, but: %w", counted(deleted, "record"), err)
	}
	ctx, missing := context.WithoutCancel(ctx), max(len(slices.Compact(slices.Sorted(slices.Values(ids))))-deleted, 0)
	if a.json {
		return a.writeSummary(ctx, field{"deleted", deleted}, field{"not_found", missing})
	}
	b := fmt.Appendf(nil, "deleted %s", counted(deleted, "record"))
	if missing > 0 {
		b = fmt.Appendf(b, "; %s not found", counted(missing, "id"))
	}
	return a.write(ctx, append(b, '\n'))
}
