package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/spf13/cobra"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/flyhash"
	"github.com/flymem/flymem/internal/parallel"
	"github.com/flymem/flymem/vecfile"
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

// readTags passes each tag of a file to use. A full expansion has values and no cells.
func (a *app) readTags(ctx context.Context, path string, o flyhash.Options, use func(string, flyhash.Tag) error) error {
	useRow := func(name string, row []float32) error { return use(name, gatherTag(row, o)) }
	if isSparsePath(path) {
		return readSparseRows(path, o.Cells, useRow)
	}
	if format, _ := vecfile.OutputFormat(path); path == "-" || strings.HasPrefix(format, "json") {
		return a.readJSONTags(ctx, path, use)
	}
	return a.readChunks(ctx, path, "unhashing", 1, func(c *chunk) error { return useRow(c.name(0), c.records[0].Vector) })
}

// gatherTag undoes spreadTag. A row with more values than the circuit has winners is a full
// expansion, unless it has zeros and nothing below them, as a longer tag does.
func gatherTag(row []float32, o flyhash.Options) (tag flyhash.Tag) {
	for cell, v := range row {
		if v != 0 {
			tag.Cells, tag.Values = append(tag.Cells, uint32(cell)), append(tag.Values, v)
		}
	}
	if len(tag.Cells) == 0 || len(row) != o.Cells || len(tag.Cells) > o.Winners && slices.Min(row) != 0 {
		return flyhash.Tag{Values: row}
	}
	if !slices.ContainsFunc(tag.Values, func(v float32) bool { return v != 1 }) {
		tag.Values = nil
	}
	return tag
}

func (a *app) readJSONTags(ctx context.Context, path string, use func(string, flyhash.Tag) error) error {
	in := a.stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }() // only read from
		switch in = file; strings.ToLower(filepath.Ext(path)) {
		case ".gz":
			in, err = gzip.NewReader(file)
		case ".zst":
			in, err = zstd.NewReader(file, zstd.WithDecoderConcurrency(1)) // which starts nothing that needs closing
		}
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	decoder := json.NewDecoder(in)
	format, _ := vecfile.OutputFormat(path)
	if format == "json" {
		if token, _ := decoder.Token(); token != json.Delim('[') {
			return fmt.Errorf("%s: not a JSON array of tags", path)
		}
	}
	for row := 0; ; row++ {
		record := struct {
			ID string
			flyhash.Tag
		}{ID: fmt.Sprint(row)}
		var more bool
		if err := interruptible(ctx, func() error {
			if more = decoder.More(); more {
				return decoder.Decode(&record)
			}
			// More hides errors. An array must close, and JSON Lines must simply end.
			if _, err := decoder.Token(); format == "json" || !errors.Is(err, io.EOF) {
				return err
			}
			return nil
		}); err != nil {
			return &vecfile.Error{File: path, Row: row, Err: err}
		}
		if !more {
			return nil
		}
		if err := use(record.ID, record.Tag); err != nil {
			return err
		}
	}
}
