package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/flyhash"
	"github.com/flymem/flymem/internal/encode"
	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/vecfile"
)

func init() { register((*app).hashCommand) }

type hashFlags struct {
	flyhash.Options
	values, full, learn bool
	circuit, save       string
}

func (a *app) hashCommand() *cobra.Command {
	var f hashFlags
	command := &cobra.Command{
		Use:   "hash FILE",
		Short: "Turn rows into FlyHash tags",
		Long: `Expand each row over many cells and keep the winners. JSON lists a tag's cells,
an npz file is a SciPy sparse matrix, and other files have a column for every cell.`,
		Example: `  flymem hash vectors.npy --winners 32 --save fly.circuit -o tags.npz`,
		Args:    operands,
		RunE:    a.run(func(ctx context.Context, args []string) error { return a.hash(ctx, args[0], f) }),
	}
	flags := command.Flags()
	flags.Var(checked(&f.Cells, parseCount), "cells", "expand to `M` cells (default: 40 an input, up to 32768)")
	flags.Var(checked(&f.FanIn, parseCount), "fan-in", "give each cell `S` inputs (default: a tenth)")
	flags.Var(checked(&f.Density, parseShare), "density", "connect each input to each cell with chance `P`")
	flags.Var(checked(&f.Winners, parseCount), "winners", "keep `K` cells (default: a twentieth)")
	flags.Uint64Var(&f.Seed, "seed", 0, "pick the wiring by `N`")
	flags.BoolVar(&f.values, "values", false, "keep the winners' values")
	flags.BoolVar(&f.full, "full", false, "write the value of every cell")
	flags.BoolVar(&f.learn, "learn", false, "learn the cells from the rows")
	flags.StringVar(&f.circuit, "circuit", "", "use the saved circuit or the matrix in `FILE`")
	flags.StringVar(&f.save, "save", "", "save the circuit to `FILE`; as .npy or .csv, its matrix")
	flags.VarP(checked(&a.output, parseTagPath), "output", "o", "write to `FILE`: .npz, .jsonl, .json, .npy, .csv, .tsv or .parquet")
	command.MarkFlagsMutuallyExclusive("circuit", "learn", "fan-in", "density")
	command.MarkFlagsMutuallyExclusive("circuit", "cells")
	command.MarkFlagsMutuallyExclusive("circuit", "seed")
	a.inputFlags(command)
	return command
}

func parseTagPath(path string) (_ string, err error) {
	if !isSparsePath(path) {
		_, err = vecfile.OutputFormat(path)
	}
	return path, err
}

func (a *app) hash(ctx context.Context, path string, f hashFlags) (err error) {
	if info, err := a.statInput(path); err == nil && isFile(f.save, info) {
		return fmt.Errorf("%s: the circuit would overwrite an input", f.save)
	}
	if f.save != "" && filepath.Clean(f.save) == filepath.Clean(a.output) {
		return fmt.Errorf("%s: the tags would overwrite the circuit", f.save)
	}
	var circuit *flyhash.Circuit
	read := func(use func(*chunk) error) error { return a.readRows(ctx, path, "hashing", use) }
	if f.learn {
		circuit, read, err = a.learnCircuit(ctx, read, f.Options)
	} else if f.circuit != "" {
		circuit, err = loadCircuit(f.circuit, f.Winners)
	}
	if err != nil {
		return err
	}
	out := results[flyhash.Tag]{app: a, table: newTable("id", "cells", "values"), appendJSON: appendTag,
		addRows: func(t *table, name string, tag flyhash.Tag) {
			t.addText(name)
			t.addText(listText(tag.Cells))
			t.addText(listText(tag.Values))
		},
		addToFile: func(w *vecfile.Writer, c *chunk, i int, tag flyhash.Tag) error {
			return w.WriteRow([]any{c.name(i)}, spreadTag(tag, circuit.Options().Cells), nil)
		},
	}
	hashAll := func(write func(context.Context, *chunk, []flyhash.Tag) error) error {
		err := read(func(c *chunk) (err error) {
			if circuit == nil {
				if circuit, err = flyhash.New(len(c.records[0].Vector), f.Options); err != nil {
					return err
				}
			}
			tags, err := a.hashRows(ctx, circuit, c.vectors(), f)
			if err != nil {
				return err
			}
			return write(ctx, c, tags)
		})
		if err == nil && circuit == nil {
			return fmt.Errorf("%s: there are no rows", path)
		}
		if err != nil || f.save == "" {
			return err
		}
		return saveCircuit(ctx, circuit, f.save)
	}
	if !isSparsePath(a.output) {
		return out.during(ctx, a.writeOptions(), func() error { return hashAll(out.write) })
	}
	var sparse sparseTags
	if err := hashAll(sparse.add); err != nil {
		return err
	}
	return sparse.save(a.output, circuit.Options().Cells)
}

// hashRows gives a full expansion as a tag with values and no cells.
func (a *app) hashRows(ctx context.Context, circuit *flyhash.Circuit, rows [][]float32, f hashFlags) ([]flyhash.Tag, error) {
	if !f.full {
		return circuit.HashBatch(ctx, rows, flyhash.HashOptions{Values: f.values, Threads: a.threads})
	}
	expansions, err := circuit.ExpandBatch(ctx, rows, a.threads)
	tags := make([]flyhash.Tag, len(expansions))
	for i, sums := range expansions {
		tags[i].Values = sums
	}
	return tags, err
}

// readRows is readChunks for a use that needs finite rows.
func (a *app) readRows(ctx context.Context, path, stage string, use func(*chunk) error) error {
	return a.readChunks(ctx, path, stage, chunkRows, func(c *chunk) error {
		for r, record := range c.records {
			if i := kernel.FirstNotFinite(record.Vector); i >= 0 {
				return &flymem.RowError{Row: r, Err: fmt.Errorf("column %d is %v", i, record.Vector[i])}
			}
		}
		return use(c)
	})
}

type chunkSource func(use func(*chunk) error) error

// learnCircuit keeps the rows that it learns from, and returns a source of them, since a pipe can be read only once.
func (a *app) learnCircuit(ctx context.Context, read chunkSource, o flyhash.Options) (*flyhash.Circuit, chunkSource, error) {
	var all chunk
	if err := read(func(c *chunk) error {
		all.file = c.file
		for _, record := range c.records {
			all.records = append(all.records, flymem.Record{ID: record.ID, Vector: slices.Clone(record.Vector)})
		}
		return nil
	}); err != nil {
		return nil, nil, err
	}
	circuit, err := flyhash.Learn(ctx, all.vectors(), flyhash.LearnOptions{Cells: o.Cells, Winners: o.Winners, Seed: o.Seed, Threads: a.threads})
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", all.file, err)
	}
	return circuit, func(use func(*chunk) error) (err error) {
		for first := 0; first < len(all.records) && err == nil; first += chunkRows {
			err = use(&chunk{first: first, records: all.records[first:min(first+chunkRows, len(all.records))]})
		}
		return err
	}, nil
}

func listText[T any](items []T) string {
	text := fmt.Sprint(items)
	return text[1 : len(text)-1]
}

func appendTag(b []byte, name string, tag flyhash.Tag) []byte {
	b = encode.String(append(b, `{"id":`...), name)
	if len(tag.Cells) > 0 {
		b = encode.Array(append(b, `,"cells":`...), tag.Cells, func(b []byte, cell uint32) []byte { return strconv.AppendUint(b, uint64(cell), 10) })
	}
	if len(tag.Values) > 0 {
		b = encode.Vector(append(b, `,"values":`...), tag.Values)
	}
	return append(b, '}')
}

// spreadTag returns a value for every cell.
func spreadTag(tag flyhash.Tag, cells int) []float32 {
	if len(tag.Cells) == 0 {
		return tag.Values
	}
	row := make([]float32, cells)
	for i, cell := range tag.Cells {
		if row[cell] = 1; len(tag.Values) > 0 {
			row[cell] = tag.Values[i]
		}
	}
	return row
}
