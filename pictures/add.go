package pictures

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/parallel"
	"github.com/flymem/flymem/internal/picture"
	"github.com/flymem/flymem/internal/progress"
)

// filesAtOnce is how many thumbnails wait to be put.
const filesAtOnce = 256

// AddOptions say how pictures are stored.
type AddOptions struct {
	// Width and Height are those of a new store's colour thumbnails. By default they are 32, but
	// pictures that are all of one size, and fit in a vector, keep their pixels.
	Width, Height int
	// Prune deletes the records whose files are gone from the folders, or have been moved into them.
	Prune bool
	// Threads bounds the cores that read pictures. Zero means all.
	Threads int
}

// Report says what Add did.
type Report struct {
	flymem.Written
	// Picture is the shape of the store's vectors.
	Picture flymem.Picture
	// Sources has an entry for each path.
	Sources []Source
	// Skipped are the files in folders that could not be stored.
	Skipped []Skipped
	// Gone are the ids of the records that Prune deletes.
	Gone []string
}

// Source counts the pictures of a file or folder.
type Source struct {
	Format                   string // such as "JPEG"; empty for a folder, and for a file that was not read
	Read, Unchanged, Skipped int
}

// Skipped is a file that could not be stored, and why.
type Skipped struct {
	Path string
	Err  error
}

type adding struct {
	Report
	memory  Reader
	begin   func(context.Context) (Batch, error)
	options AddOptions
	shape   picture.Shape
}

// Add stores the pictures at paths, which are files or folders, all together or not at all. It reads
// only the files that are new or have changed. A file in a folder that is no readable picture is
// skipped; one that is named in paths is an error, and so is finding no picture at all. The report
// lists what was skipped even then.
func Add[B Batch](ctx context.Context, memory Writer[B], paths []string, options AddOptions) (Report, error) {
	a := &adding{Report: Report{Sources: make([]Source, len(paths))}, memory: memory, options: options}
	a.begin = func(ctx context.Context) (Batch, error) { return memory.Begin(ctx) }
	info, err := memory.Info()
	if err != nil {
		return Report{}, err
	}
	files, folders, err := list(ctx, paths)
	if err == nil {
		files, err = a.compare(ctx, files, folders)
	}
	if err == nil {
		err = a.chooseShape(ctx, info, files)
	}
	if err == nil {
		err = a.commit(ctx, info.Layout, paths, files)
	}
	return a.Report, err
}

func (a *adding) commit(ctx context.Context, layout flymem.Layout, paths []string, files []*candidate) error {
	batch, err := a.begin(ctx)
	if err != nil {
		return err
	}
	defer batch.Abort()
	batch.Grow(len(files))
	advance := progress.Start(ctx, "reading pictures", len(files))
	for some := range slices.Chunk(files, filesAtOnce) {
		err := parallel.For(ctx, a.options.Threads, len(some), 1, func(_, i, _ int) error {
			a.read(ctx, some[i])
			advance(1)
			return nil
		})
		for i := 0; i < len(some) && err == nil; i++ {
			err = a.put(batch, some[i])
		}
		if err != nil {
			return err
		}
	}
	if a.options.Prune {
		for _, id := range a.Gone {
			batch.Delete(id)
		}
	}
	found := slices.ContainsFunc(a.Sources, func(s Source) bool { return s.Read+s.Unchanged > 0 })
	if found && len(layout.Columns) == 0 && layout.Picture != a.Picture {
		layout.Picture = a.Picture
		if err := batch.SetLayout(layout); err != nil {
			return err
		}
	}
	if a.Written, err = batch.Commit(); err == nil && !found && a.Deleted == 0 && len(paths) > 0 {
		err = fmt.Errorf("%s: the folder holds no readable pictures", paths[0])
	}
	return err
}

func (a *adding) read(ctx context.Context, c *candidate) {
	if c.err != nil {
		return
	}
	c.err = picture.Use(ctx, c.path, func(f picture.File) error {
		vector, err := f.Vector(a.shape, !c.named || !f.Fits(a.shape))
		if i := slices.IndexFunc(vector, func(v float32) bool { return math.IsNaN(float64(v)) }); i >= 0 {
			pixel := i / a.shape.Channels
			return fmt.Errorf("row 0: column %d is NaN: the pixel at %d, %d is transparent", i, pixel%f.Width, pixel/f.Width)
		}
		c.record, c.format = flymem.Record{ID: c.id, Vector: vector, Meta: c.meta(f)}, f.Format()
		return err
	})
}

func (a *adding) put(batch Batch, c *candidate) error {
	if c.err == nil {
		c.err, c.record = batch.Put(c.record), flymem.Record{}
		if _, refused := errors.AsType[*flymem.FieldError](c.err); c.err != nil && !refused {
			return c.err // the store has failed, and not the picture
		}
	}
	switch source := &a.Sources[c.source]; {
	case c.err == nil && c.named:
		source.Read, source.Format = 1, c.format
	case c.err == nil:
		source.Read++
	case c.named:
		return fmt.Errorf("%s: %w", c.path, c.err)
	default:
		source.Skipped++
		a.Skipped = append(a.Skipped, Skipped{c.path, c.err})
	}
	return nil
}

func (a *adding) chooseShape(ctx context.Context, info flymem.Info, files []*candidate) error {
	width, height := a.options.Width, a.options.Height
	switch a.shape = picture.Shape(info.Layout.Picture); {
	case a.shape.Width > 0 && (cmp.Or(width, a.shape.Width) != a.shape.Width || cmp.Or(height, a.shape.Height) != a.shape.Height):
		return fmt.Errorf("the store's pictures are %d × %d, not %d × %d", a.shape.Width, a.shape.Height, width, height)
	case a.shape.Width > 0:
	case width == 0 && height == 0:
		a.shape = sharedShape(ctx, files)
	case width*height == info.Dim:
		a.shape = picture.Shape{Width: width, Height: height, Channels: 1}
	default:
		a.shape = picture.Shape{Width: width, Height: height, Channels: 3}
	}
	a.Picture = flymem.Picture(a.shape)
	if err := a.shape.Check(); err != nil {
		return err
	}
	if info.Dim != 0 && info.Dim != a.shape.Dim() {
		return fmt.Errorf("the store's dimension is %d, and these pictures would have %d values", info.Dim, a.shape.Dim())
	}
	return nil
}

// sharedShape returns the shape of the readable pictures if they all have one that a vector can
// have, and otherwise that of a thumbnail.
func sharedShape(ctx context.Context, files []*candidate) (shape picture.Shape) {
	errVarious := errors.New("the pictures must be resized")
	for _, c := range files {
		err := picture.Use(ctx, c.path, func(f picture.File) error {
			own := picture.Shape{Width: f.Width, Height: f.Height, Channels: max(shape.Channels, 1)}
			if err := f.CheckSize(); err != nil {
				return err
			}
			if own.Check() == nil && own.Channels == 1 {
				grey, err := f.IsGrey()
				if err != nil {
					return err
				}
				if !grey {
					own.Channels = 3
				}
			}
			if own.Check() != nil || shape.Width > 0 && !f.Fits(shape) {
				return errVarious
			}
			shape = own
			return nil
		})
		if errors.Is(err, errVarious) {
			return picture.Thumbnail
		}
	}
	return cmp.Or(shape, picture.Thumbnail)
}
