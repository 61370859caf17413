package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flymem/flymem"
)

func init() { register((*app).getCommand) }

func (a *app) getCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "get STORE ID...",
		Short: "Write the records that have these ids",
		Long: `Write the record of each ID, as export would. If one is not in STORE, none is
written. Put -- before ids that start with a dash.`,
		Example: `  flymem get notes.fly 17 18
  flymem get fashion.fly 17 -o boot.png`,
		Args:        operands,
		Annotations: takesCollections,
		RunE: a.run(func(ctx context.Context, args []string) error {
			a.noSearch = true
			return a.reading(ctx, args[0], func(memory backend) error { return a.get(ctx, memory, args[1:]) })
		}),
	}
	a.outputFlag(command)
	return command
}

func (a *app) get(ctx context.Context, memory backend, ids []string) (err error) {
	records := make([]flymem.Record, len(ids))
	for i, id := range ids {
		records[i], err = memory.Get(ctx, a.addresses.reveal(id))
		if errors.Is(err, flymem.ErrNotFound) { // which quotes the id as typed, with any password in it
			return fmt.Errorf("%w: %q", flymem.ErrNotFound, id)
		} else if err != nil {
			return err
		}
	}
	return a.writeRecords(ctx, a.writeOptions(), func(put func(flymem.Record) error) error {
		for _, record := range records {
			if err := put(record); err != nil {
				return err
			}
		}
		return nil
	})
}
