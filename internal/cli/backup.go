package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/flymem/flymem"
)

func init() { register((*app).backupCommand) }

func (a *app) backupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "backup STORE DEST",
		Short: "Copy a store, even while it is being written to",
		Long: `Copy STORE, as it is now, to the folder DEST, which must be new or empty.

Every record is verified on the way. DEST becomes a store only once it is whole,
and is then used like any other.`,
		Example: "  flymem backup notes.fly backups/monday.fly",
		Args:    operands,
		RunE:    a.run(func(ctx context.Context, args []string) error { return a.backup(ctx, args[0], args[1]) }),
	}
}

func (a *app) backup(ctx context.Context, dir, dest string) error {
	if err := a.reading(ctx, dir, inFolder(func(memory *flymem.Memory) error { return memory.Backup(ctx, dest) })); err != nil {
		return err
	}
	info, err := flymem.Stat(dest)
	if err != nil {
		return err
	}
	if a.json {
		return a.writeSummary(ctx, field{"count", info.Count})
	}
	return a.write(ctx, []byte("copied "+counted(info.Count, "record")+"\n"))
}
