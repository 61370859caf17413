package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/flyhash"
	"github.com/flymem/flymem/internal/parallel"
)

func init() { register((*app).unhashCommand) }

func (a *app) unhashCommand() *cobra.Command {
	var circuit string
	var winners int
	command := &cobra.Command{
		Use:   "unhash TAGS",
		Short: "Turn tags back into rows",
		Long: `Rebuild rows, less their means, from what hash wrote: exactly from --full, and
roughly from a tag. Standard input is read as JSON Lines.`,
		Example: `  flymem unhash tags.npz --circuit fly.circuit -o rows.npy`,
		Args:    operands,
		RunE:    a.run(func(ctx context.Context, args []string) error { return a.unhash(ctx, args[0], circuit, winners) }),
	}
	command.Flags().StringVar(&circuit, "circuit", "", "the saved circuit or the matrix in `FILE` that made the tags")
	command.Flags().Var(checked(&winners, parseCount), "winners", "the tags have `K` cells, if not as many as the circuit keeps")
	_ = command.MarkFlagRequired("circuit") // it exists
	a.outputFlag(command)
	return command
}

func (a *app) unhash(ctx context.Context, path, circuitPath string, winners int) error {
	circuit, err := loadCircuit(circuitPath, winners)
	if err != nil {
		return err
	}
	inverse, err := circuit.Inverse(ctx)
	if err != nil {
		return err
	}
	if inverse.Rank() < circuit.Inputs() {
		a.complain(fmt.Sprintf("the circuit has rank %d for %d inputs, so each row is the minimum-norm answer", inverse.Rank(), circuit.Inputs()))
	}
	return a.writeRecords(ctx, a.writeOptions(), func(put func(flymem.Record) error) error {
		var names []string
		var tags []flyhash.Tag
		restore := func() error {
			rows, err := a.invert(ctx, inverse, tags)
			if bad, ok := errors.AsType[*flyhash.RowError](err); ok {
				return fmt.Errorf("%s: tag %q: %w", path, names[bad.Row], bad.Err)
			}
			for i := 0; i < len(rows) && err == nil; i++ {
				err = put(flymem.Record{ID: names[i], Vector: rows[i]})
			}
			names, tags = names[:0], tags[:0]
			return err
		}
		if err := a.readTags(ctx, path, circuit.Options(), func(name string, tag flyhash.Tag) error {
			tag.Values = slices.Clone(tag.Values) // the reader uses its row again
			if names, tags = append(names, name), append(tags, tag); len(tags) < 32*parallel.Workers(a.threads) {
				return nil
			}
			return restore()
		}); err != nil {
			return err
		}
		return restore()
	})
}

// invert solves the full expansions among tags, and guesses at the others.
func (a *app) invert(ctx context.Context, inverse *flyhash.Inverse, tags []flyhash.Tag) ([][]float32, error) {
	if !slices.ContainsFunc(tags, func(tag flyhash.Tag) bool { return len(tag.Cells) == 0 }) {
		return inverse.GuessBatch(ctx, tags, a.threads)
	}
	rows := make([][]float32, len(tags))
	return rows, parallel.For(ctx, a.threads, len(tags), 1, func(_, i, _ int) (err error) {
		if len(tags[i].Cells) == 0 {
			rows[i], err = inverse.Solve(tags[i].Values)
		} else {
			rows[i], err = inverse.Guess(tags[i])
		}
		if err != nil {
			return &flyhash.RowError{Row: i, Err: err}
		}
		return nil
	})
}
