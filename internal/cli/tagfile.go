package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/flymem/flymem/flyhash"
	"github.com/flymem/flymem/internal/decompress"
	"github.com/flymem/flymem/vecfile"
)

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
		in = file
	}
	var decoder *json.Decoder
	if err := interruptible(ctx, func() (err error) {
		decoder, err = newJSONDecoder(in)
		return err
	}); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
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

// newJSONDecoder takes text that may be compressed, or start with a byte order mark.
func newJSONDecoder(in io.Reader) (*json.Decoder, error) {
	buffered := bufio.NewReader(in)
	head, err := buffered.Peek(4)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	plain, err := decompress.NewReader(buffered, head)
	if plain == nil {
		plain = buffered
	}
	return json.NewDecoder(transform.NewReader(plain, unicode.BOMOverride(transform.Nop))), err
}
