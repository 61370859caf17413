package cli

import (
	"context"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/progress"
)

func init() { register((*app).exportCommand) }

func (a *app) exportCommand() *cobra.Command {
	var options flymem.RecordsOptions
	command := &cobra.Command{
		Use:   "export STORE",
		Short: "Write every record of a store",
		Long: `Write the records of STORE, oldest first, to the file of -o or else to standard
output as JSON Lines.

Adding a .jsonl, .json or .parquet export gives the very same records. The other
formats say what they leave out.`,
		Example: `  flymem export notes.fly -o notes.parquet
  flymem export notes.fly | flymem add copy.fly -`,
		Args:        operands,
		Annotations: takesCollections,
		RunE: a.run(func(ctx context.Context, args []string) error {
			a.noSearch = true
			return a.readingWhere(ctx, args[0], options.Where, options.Params, func(memory backend) error {
				return a.export(ctx, memory, options)
			})
		}),
	}
	whereFlags(command, &options.Where, &options.Params)
	a.outputFlag(command)
	return command
}

func (a *app) export(ctx context.Context, memory backend, options flymem.RecordsOptions) error {
	debug.SetGCPercent(400) // so little stays live that the collector would never rest
	info, err := memory.Info()
	if err != nil {
		return err
	}
	return a.writeRecords(ctx, a.writeOptions(), func(put func(flymem.Record) error) error {
		advance, done := progress.Start(ctx, "exporting", info.Count), 0
		for record, err := range memory.Records(ctx, options) {
			if err == nil {
				err = put(record)
			}
			if err != nil {
				return err
			}
			if done++; done%chunkRows == 0 {
				advance(chunkRows)
			}
		}
		return nil
	})
}
