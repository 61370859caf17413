package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strconv"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/progress"
	"github.com/flymem/flymem/vecfile"
)

const (
	// chunkRows is enough rows to keep every core busy in a batch call.
	chunkRows = 1024
	// chunkValues bounds a chunk of long rows.
	chunkValues = 1 << 22
)

// chunk is consecutive records of a file.
type chunk struct {
	layout  vecfile.Layout
	file    string
	first   int // the row of records[0]
	records []flymem.Record
	values  []float32 // backs their vectors
}

// readChunks passes the records of the file at path to use, at most rows at a time, as a stage of
// progress. A chunk is valid only during the call. A flymem.RowError from use is reported at that
// record's row in the file.
func (a *app) readChunks(ctx context.Context, path, stage string, rows int, use func(*chunk) error) error {
	var reader *vecfile.Reader
	if err := interruptible(ctx, func() (err error) {
		reader, err = a.openFile(path)
		return err
	}); err != nil {
		return err
	}
	defer func() { _ = reader.Close() }() // only read from
	c := &chunk{layout: reader.Layout(), file: reader.Name()}
	advance := progress.Start(ctx, stage, c.layout.Rows)
	for {
		if err := interruptible(ctx, func() error { return c.refill(reader, rows) }); err != nil {
			return err
		}
		if len(c.records) == 0 {
			return nil
		}
		if err := use(c); err != nil {
			return c.locate(err)
		}
		advance(len(c.records))
	}
}

func (a *app) openFile(path string) (*vecfile.Reader, error) {
	if path == "-" {
		return vecfile.NewReader("standard input", a.stdin, vecfile.Options{})
	}
	return vecfile.Open(path, vecfile.Options{})
}

// refill replaces the records with those that follow them, of which there are none at the end.
func (c *chunk) refill(reader *vecfile.Reader, rows int) error {
	c.first += len(c.records)
	c.records, c.values = c.records[:0], c.values[:0]
	for len(c.records) < rows && len(c.values) < chunkValues {
		record, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		start := len(c.values)
		c.values = append(c.values, record.Vector...)
		record.Vector = c.values[start:]
		c.records = append(c.records, flymem.Record(record))
	}
	return nil
}

func (c *chunk) locate(err error) error {
	if bad, ok := errors.AsType[*flymem.RowError](err); ok {
		return &vecfile.Error{File: c.file, Row: c.first + bad.Row, Err: bad.Err}
	}
	return err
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

// reading calls use with the store in dir, opened read-only.
func (a *app) reading(dir string, use func(*flymem.Memory) error) error {
	memory, err := flymem.Open(dir, flymem.Options{ReadOnly: true, Threads: a.threads})
	if err != nil {
		return err
	}
	return cmp.Or(use(memory), memory.Close())
}
