package cli

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/picture"
	"github.com/flymem/flymem/pictures"
	"github.com/flymem/flymem/vecfile"
)

// pictureFlags gives add the flags that set a.pictures.
func (a *app) pictureFlags(command *cobra.Command) {
	command.Flags().Func("size", "a new store's thumbnails are `WxH` pixels (default 32x32)", func(text string) (err error) {
		a.pictures.Width, a.pictures.Height, err = parseSize(text)
		return err
	})
	command.Flags().BoolVar(&a.pictures.Prune, "prune", false, "delete the records of pictures that are gone from the folders")
}

// fitPictures has pictures brought to the shape of the store's, if it has one.
func (a *app) fitPictures() {
	a.input.Resize, a.input.Flatten = a.layout.Picture.Width > 0, true
}

// arePictures reports whether every path is a folder or a picture, to be read with no input flags.
func (a *app) arePictures(paths []string) bool {
	return a.input.Format == "" && !a.input.Transpose && len(a.input.Columns) == 0 && !slices.ContainsFunc(paths, func(path string) bool {
		info, err := os.Stat(path)
		return path == "-" || err != nil || !info.IsDir() && !picture.IsFile(path)
	})
}

func (a *app) commitPictures(ctx context.Context, memory backend, paths []string) (flymem.Written, []fileRead, error) {
	a.pictures.Threads = a.threads
	report, err := pictures.Add(ctx, batching{memory}, paths, a.pictures)
	a.bar.clear()
	for _, skipped := range report.Skipped {
		a.complain(fmt.Sprintf("skipped %s: %v", skipped.Path, skipped.Err))
	}
	if gone := len(report.Gone); err == nil && gone > 0 && !a.pictures.Prune {
		a.complain(fmt.Sprintf("the store still has %s whose files are gone; --prune deletes them", counted(gone, "record")))
	}
	files := make([]fileRead, len(report.Sources))
	for i, source := range report.Sources {
		layout := vecfile.Layout{Format: source.Format, Dim: picture.Shape(report.Picture).Dim(), Picture: vecfile.Picture(report.Picture)}
		if source.Format == "" {
			layout.Format = "pictures"
		}
		if source.Unchanged > 0 {
			layout.Notes = append(layout.Notes, fmt.Sprintf("%d unchanged", source.Unchanged))
		}
		if source.Skipped > 0 {
			layout.Notes = append(layout.Notes, fmt.Sprintf("%d skipped", source.Skipped))
		}
		files[i] = fileRead{name: paths[i], rows: source.Read + source.Unchanged, layout: layout}
	}
	return report.Written, files, err
}
