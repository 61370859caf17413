package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/progress"
	"github.com/flymem/flymem/vecfile"
)

const (
	// chunkRows is enough rows to keep every core busy in a batch call.
	chunkRows = 1024
	// chunkValues bounds a chunk of long rows.
	chunkValues = 1 << 22
	// readSteps is how finely progress through a file is counted.
	readSteps = 10000
)

// inputFlags gives command the flags that say how to read its files. Every command whose Use line
// names a file of vectors gets them without asking: see fileOperands.
func (a *app) inputFlags(command *cobra.Command) {
	flags := pflag.NewFlagSet("input", pflag.ContinueOnError)
	flags.Var(choice(&a.input.Format, vecfile.Formats()...), "format", "read files as `FORMAT`, whatever they look like")
	flags.StringVar(&a.input.ID, "id", "", "take ids from `COLUMN`, or none (default: the one called id)")
	flags.StringSliceVar(&a.input.Columns, "columns", nil, "take vectors from these `COLUMNS`, in this order")
	flags.StringVar(&a.input.Array, "array", "", "read the array `NAME` of an npz or safetensors file")
	flags.BoolVar(&a.input.Transpose, "transpose", false, "read each column as a record")
	flags.Var(choice(&a.input.Header, "yes", "no"), "header", "whether a table starts with column names: `yes|no`")
	flags.Var(choice(&a.input.Decimal, "point", "comma"), "decimal", "the decimal mark in a table: `point|comma`")
	command.Flags().AddFlagSet(flags)
}

// chunk is consecutive records of a file.
type chunk struct {
	layout  vecfile.Layout
	file    string
	first   int // the row of records[0]
	records []flymem.Record
	lines   []int     // where each starts, in a text file
	values  []float32 // backs their vectors
	steps   int       // of readSteps, after the last
}

// readChunks passes the records of the file at path to use, at most rows at a time, as a stage of
// progress. Rows that trickle in through a pipe are passed on as they arrive. A chunk is valid only
// during the call. A flymem.RowError from use is reported at that record's row in the file.
func (a *app) readChunks(ctx context.Context, path, stage string, rows int, use func(*chunk) error) error {
	var reader *vecfile.Reader
	if err := interruptible(ctx, func() (err error) {
		reader, err = a.openFile(path)
		return err
	}); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	f := startFeed(ctx, reader, rows)
	advance, steps := progress.Start(ctx, stage, f.steps), 0
	for {
		c, err := f.next(ctx)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := use(c); err != nil {
			return c.locate(err)
		}
		advance(c.steps - steps)
		steps = c.steps
		f.recycle(c)
	}
}

// openFile reads as the input flags say, and matches the file to the store's layout if one is known.
func (a *app) openFile(path string) (*vecfile.Reader, error) {
	options := a.input
	options.Threads, options.Expected, options.Picture = a.threads, a.layout.Columns, vecfile.Picture(a.layout.Picture)
	if path == "-" {
		return vecfile.NewReader("standard input", a.stdin, options)
	}
	return vecfile.Open(path, options)
}

func (c *chunk) locate(err error) error {
	bad, ok := errors.AsType[*flymem.RowError](err)
	if !ok || bad.Row >= len(c.lines) {
		return err
	}
	return &vecfile.Error{File: c.file, Row: c.first + bad.Row, Line: c.lines[bad.Row], Err: c.nameColumn(bad.Err)}
}

// nameColumn rewords an error about a column, which the library knows only by its number.
func (c *chunk) nameColumn(err error) error {
	rest, found := strings.CutPrefix(err.Error(), "column ")
	number, rest, _ := strings.Cut(rest, " ")
	column, notNumber := strconv.Atoi(number)
	if !found || notNumber != nil || column >= len(c.layout.Columns) {
		return err
	}
	if rest == "is NaN" {
		rest = "is empty or NaN"
	}
	return fmt.Errorf("column %q %s", c.layout.Columns[column], rest)
}

func (c *chunk) vectors() [][]float32 {
	vectors := make([][]float32, len(c.records))
	for i, record := range c.records {
		vectors[i] = record.Vector
	}
	return vectors
}

// name returns what results call a query or cue: its id, or else its row.
func (c *chunk) name(i int) string {
	if id := c.records[i].ID; id != "" {
		return id
	}
	return strconv.Itoa(c.first + i)
}

// reading calls use with the store in dir, opened read-only. Files are then read and written in
// that store's layout.
func (a *app) reading(ctx context.Context, dir string, use func(backend) error) error {
	memory, err := a.open(ctx, dir, flymem.Options{ReadOnly: true})
	if err != nil {
		return err
	}
	info, err := memory.Info()
	if err == nil {
		a.layout = info.Layout
		a.fitPictures()
		err = use(memory)
	}
	return cmp.Or(err, memory.Close())
}
