package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/pictures"
)

func init() { register((*app).addCommand) }

func (a *app) addCommand() *cobra.Command {
	var metric flymem.Metric
	command := &cobra.Command{
		Use:   "add STORE FILE...",
		Short: "Store the rows of files",
		Long: `Store the rows of each FILE in the folder STORE, which is created if need be.

In a table, the column called id names the rows, and text columns are metadata.
A row without an id gets the store's next unused number, from 0; one whose id is
stored already replaces that record. The store keeps the names of the columns, or
the shape of the pictures, and matches later files to them.

A new store standardises a table whose columns have word names, so that no unit
outweighs another, and keeps its keys and timestamps as metadata. It scales every
later file alike, and gives back the values as they were.

A folder gives the pictures in and below it, as thumbnails. Files that are not
readable pictures are skipped and listed, and adding it again reads only what
has changed.

Either every row of every file is added or, after any failure, none is.`,
		Example: `  flymem add fashion.fly train-images-idx3-ubyte.gz
  flymem add photos.fly Pictures/
  flymem add notes.fly monday.npy tuesday.npy --metric cosine
  flymem add flowers.fly iris.csv --id name --columns length,width`,
		Args:        operands,
		Annotations: takesCollections,
		RunE:        a.run(func(ctx context.Context, args []string) error { return a.add(ctx, args[0], args[1:], metric) }),
	}
	metricFlag(command, &metric)
	command.Flags().Var(choice(&a.scale, "auto", "none", "standard"), "scale", "a new store's `SCALE` for columns: auto (default), none or standard")
	a.pictureFlags(command)
	return command
}

func (a *app) add(ctx context.Context, dir string, paths []string, metric flymem.Metric) error {
	memory, err := a.open(ctx, dir, flymem.Options{Metric: metric})
	if err != nil {
		return err
	}
	written, files, err := a.commitFiles(ctx, memory, paths)
	if err != nil {
		return cmp.Or(err, discard(memory))
	}
	if err := settleAndClose(ctx, memory); err != nil {
		return fmt.Errorf("the records were added, but: %w", err)
	}
	return a.writeWritten(context.WithoutCancel(ctx), written, files)
}

func (a *app) commitFiles(ctx context.Context, memory backend, paths []string) (flymem.Written, []fileRead, error) {
	if a.arePictures(paths) && a.scale != "standard" {
		return a.commitPictures(ctx, memory, paths)
	}
	if a.pictures != (pictures.AddOptions{}) {
		return flymem.Written{}, nil, errors.New("--size and --prune are for folders and picture files alone")
	}
	info, err := memory.Info()
	if err != nil {
		return flymem.Written{}, nil, err
	}
	batch, err := batching{memory}.Begin(ctx)
	if err != nil {
		return flymem.Written{}, nil, err
	}
	defer batch.Abort()
	a.layout, a.input.KeysAsMeta = info.Layout, info.Dim == 0
	a.fitPictures()
	scaler, err := newScaler(a.scale, info, batch, func(c *chunk) error { return putChunk(batch, c) })
	if err != nil {
		return flymem.Written{}, nil, err
	}
	files := make([]fileRead, len(paths))
	for i, path := range paths {
		files[i].name = path
		err := a.readChunks(ctx, path, "reading "+filepath.Base(path), chunkRows, func(c *chunk) error {
			files[i] = fileRead{c.file, c.first + len(c.records), c.layout}
			a.keepLayout(c)
			return scaler.put(c)
		})
		if err != nil {
			return flymem.Written{}, nil, err
		}
	}
	if err = scaler.flush(); err == nil && !hasLayout(info.Layout) && hasLayout(a.layout) {
		err = batch.SetLayout(a.layout)
	}
	if err != nil {
		return flymem.Written{}, nil, err
	}
	scaler.tell(files)
	written, err := batch.Commit()
	return written, files, err
}

// keepLayout takes the column names or picture shape of the first file that has any.
func (a *app) keepLayout(c *chunk) {
	if !hasLayout(a.layout) {
		a.layout = flymem.Layout{Columns: c.layout.Columns, Picture: flymem.Picture(cmp.Or(c.layout.Picture, c.layout.Grid))}
	}
}

func hasLayout(l flymem.Layout) bool { return len(l.Columns) > 0 || l.Picture != flymem.Picture{} }

func putChunk(batch anyBatch, c *chunk) error {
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

func (a *app) writeWritten(ctx context.Context, written flymem.Written, files []fileRead) error {
	if a.json {
		described := make([][]field, len(files))
		for i, file := range files {
			described[i] = file.fields()
		}
		fields := []field{{"added", written.Added}, {"replaced", written.Replaced}, {"files", described}}
		if a.pictures.Prune {
			fields = append(fields, field{"deleted", written.Deleted})
		}
		return a.writeSummary(ctx, fields...)
	}
	var b []byte
	for _, file := range files {
		b = append(appendVisible(b, file.String()), '\n')
	}
	b = fmt.Appendf(b, "added %s, replaced %d", counted(written.Added, "record"), written.Replaced)
	if a.pictures.Prune {
		b = fmt.Appendf(b, ", deleted %d", written.Deleted)
	}
	return a.write(ctx, append(b, '\n'))
}
