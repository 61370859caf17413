package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/flymem/flymem/vecfile"
)

// write sends b to standard output.
func (a *app) write(ctx context.Context, b []byte) error {
	a.bar.clear()
	return interruptible(ctx, func() error {
		_, err := a.stdout.Write(b)
		return err
	})
}

// results writes a stream of results of one type, as JSON Lines, as a table, or to the file of -o.
type results[T any] struct {
	app        *app
	appendJSON func(b []byte, name string, result T) []byte
	addRows    func(t *table, name string, result T)
	table      *table
	// addToFile writes the result for record i of c to a file of any format but JSON.
	addToFile func(w *vecfile.Writer, c *chunk, i int, result T) error

	file   *vecfile.Writer
	buffer []byte
}

// during runs work, which calls write. If there is a file of -o, it is complete only if work succeeds.
func (r *results[T]) during(ctx context.Context, options vecfile.WriteOptions, work func() error) error {
	if r.app.output == "" {
		return work()
	}
	return r.app.writeFile(ctx, options, func(w *vecfile.Writer) error {
		r.file = w
		return work()
	})
}

func (r *results[T]) writeToFile(c *chunk, each []T) (err error) {
	isJSON := strings.HasPrefix(r.file.Format(), "json")
	for i := 0; i < len(each) && err == nil; i++ {
		if isJSON {
			r.buffer = r.appendJSON(r.buffer[:0], c.name(i), each[i])
			err = r.file.WriteJSON(r.buffer)
		} else {
			err = r.addToFile(r.file, c, i, each[i])
		}
	}
	return err
}

// write takes the result for each record of a chunk.
func (r *results[T]) write(ctx context.Context, c *chunk, each []T) error {
	if r.file != nil {
		return r.writeToFile(c, each)
	}
	r.buffer = r.buffer[:0]
	if r.app.json {
		for i, result := range each {
			r.buffer = append(r.appendJSON(r.buffer, c.name(i), result), '\n')
		}
	} else {
		for i, result := range each {
			r.addRows(r.table, c.name(i), result)
		}
		r.buffer = r.table.flush(r.buffer)
	}
	return r.app.write(ctx, r.buffer)
}

// field is one named value of a summary.
type field struct {
	name  string
	value any
}

// writeSummary writes a single result, as a JSON object or with a line for each field.
func (a *app) writeSummary(ctx context.Context, fields ...field) error {
	if a.json {
		return a.write(ctx, append(appendObject(nil, fields), '\n'))
	}
	width := 0
	for _, f := range fields {
		width = max(width, len(f.name))
	}
	var b []byte
	for _, f := range fields {
		b = fmt.Appendf(b, "%-*s  ", width, f.name)
		if text, ok := f.value.(string); ok {
			b = appendVisible(b, text)
		} else {
			b = appendValue(b, f.value)
		}
		b = append(b, '\n')
	}
	return a.write(ctx, b)
}
