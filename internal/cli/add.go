package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/flymem/flymem"
)

func init() { register((*app).addCommand) }

func (a *app) addCommand() *cobra.Command {
	var metric flymem.Metric
	command := &cobra.Command{
		Use:   "add STORE FILE...",
		Short: "Store the rows of files",
		Long: `Store the rows of each FILE in the folder STORE, which is created if need be.

Rows get the store's next unused numbers as their ids, from 0. Either every row
of every file is added or, after any failure, none is.`,
		Example: `  flymem add fashion.fly train-images-idx3-ubyte.gz
  flymem add notes.fly monday.npy tuesday.npy --metric cosine`,
		Args: operands,
		RunE: a.run(func(ctx context.Context, args []string) error { return a.add(ctx, args[0], args[1:], metric) }),
	}
	command.Flags().Var(checked(&metric, flymem.ParseMetric), "metric", "a new store's `METRIC`: l2 (default), cosine or dot")
	return command
}

func (a *app) add(ctx context.Context, dir string, paths []string, metric flymem.Metric) error {
	memory, err := flymem.Open(dir, flymem.Options{Metric: metric, Threads: a.threads})
	if err != nil {
		return err
	}
	written, err := a.commitFiles(ctx, memory, paths)
	if err != nil {
		return cmp.Or(err, memory.Discard())
	}
	// The records are stored now, so Ctrl-C only cuts the tidying short.
	if err = memory.Settle(ctx); ctx.Err() != nil {
		err = nil
	}
	if err := cmp.Or(err, memory.Close()); err != nil {
		return fmt.Errorf("the records were added, but: %w", err)
	}
	return a.writeWritten(context.WithoutCancel(ctx), written)
}

func (a *app) commitFiles(ctx context.Context, memory *flymem.Memory, paths []string) (flymem.Written, error) {
	batch, err := memory.Begin(ctx)
	if err != nil {
		return flymem.Written{}, err
	}
	defer batch.Abort()
	put := func(c *chunk) error { return putChunk(batch, c) }
	for _, path := range paths {
		if err := a.readChunks(ctx, path, "reading "+filepath.Base(path), chunkRows, put); err != nil {
			return flymem.Written{}, err
		}
	}
	return batch.Commit()
}

func putChunk(batch *flymem.Batch, c *chunk) error {
	if c.first == 0 && c.layout.Confirmed {
		batch.Grow(c.layout.Rows)
	}
	for i, record := range c.records {
		if err := batch.Put(record); err != nil {
			return &flymem.RowError{Row: i, Err: err}
		}
	}
	return nil
}

func (a *app) writeWritten(ctx context.Context, written flymem.Written) error {
	if a.json {
		return a.writeSummary(ctx, field{"added", written.Added}, field{"replaced", written.Replaced})
	}
	noun := "records"
	if written.Added == 1 {
		noun = "record"
	}
	return a.write(ctx, fmt.Appendf(nil, "added %d %s, replaced %d\n", written.Added, noun, written.Replaced))
}
