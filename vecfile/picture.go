package vecfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/flymem/flymem/internal/parallel"
	"github.com/flymem/flymem/internal/picture"
)

const (
	folderFormat = "pictures"
	// picturesAhead is how many pictures of a folder each core decodes at a time.
	picturesAhead = 8
)

var errNoPictures = errors.New("the folder holds no JPEG, PNG, GIF, WebP, BMP or TIFF pictures")

func pictureFormats() (all []format) {
	for _, f := range picture.Formats {
		open := func(src *source) (decoder, error) {
			file, err := picture.Read(src.content)
			if err != nil {
				return nil, err
			}
			use := func(_ context.Context, _ string, use func(picture.File) error) error { return use(file) }
			return openPictures(f.Name, []string{src.name}, src.options, use)
		}
		all = append(all, format{name: strings.ToLower(f.Name), extensions: f.Extensions, matches: f.Matches, open: open})
	}
	return all
}

func openFolder(folder string, options Options) (decoder, error) {
	var paths []string
	err := picture.Walk(context.Background(), folder, func(path string, unlisted error) error {
		if unlisted != nil {
			return fmt.Errorf("%q: %w", path, unlisted)
		}
		if info, err := os.Stat(path); picture.IsName(path) && (err != nil || info.Mode().IsRegular()) { // reading reports an error
			paths = append(paths, path)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		return nil, errNoPictures
	}
	return openPictures(folderFormat, paths, options, picture.Use)
}

// pictures decodes one picture, or a folder of them, a record each.
type pictures struct {
	Layout
	options Options
	paths   []string // those not yet returned
	use     pictureUser
	mask    *picture.File
	ready   []decodedPicture // for the first of paths
}

type pictureUser func(ctx context.Context, path string, use func(picture.File) error) error

type decodedPicture struct {
	vector []float32
	err    error
}

func openPictures(format string, paths []string, options Options, use pictureUser) (decoder, error) {
	if options.Transpose || len(options.Columns) > 0 {
		return nil, errors.New("--transpose and --columns do not apply to pictures")
	}
	p := &pictures{Layout: Layout{Format: format, Rows: len(paths), Confirmed: true, Picture: options.Picture}, options: options, paths: paths, use: use}
	if p.Picture.Width == 0 || p.Picture.Channels == 0 {
		if err := p.findShape(); err != nil {
			return nil, err
		}
	}
	if options.Mask != "" {
		var err error
		if p.mask, err = picture.Load(context.Background(), options.Mask); err != nil {
			return nil, fmt.Errorf("the mask %q: %w", options.Mask, err)
		}
	}
	p.Dim = p.shape().Dim()
	return p, p.shape().Check()
}

func (p *pictures) shape() picture.Shape { return picture.Shape(p.Picture) }

// findShape fills in the shape: it takes the size of the first picture, and looks through them
// until one has colour.
func (p *pictures) findShape() error {
	given, grey := p.Picture, true
	for i := 0; i < len(p.paths) && grey; i++ {
		err := p.use(context.Background(), p.paths[i], func(f picture.File) (err error) {
			if i == 0 {
				p.Picture = Picture{cmp.Or(given.Width, f.Width), cmp.Or(given.Height, f.Height), cmp.Or(given.Channels, 1)}
			}
			if err = cmp.Or(p.shape().Check(), p.checkFit(f)); err != nil || given.Channels != 0 {
				grey = false
				return err
			}
			if grey, err = f.IsGrey(); !grey {
				p.Picture.Channels = 3
			}
			return err
		})
		if err != nil {
			return p.place(p.paths[i], err)
		}
	}
	return nil
}

func (p *pictures) checkFit(f picture.File) error {
	if p.options.Resize || f.Fits(p.shape()) {
		return nil
	}
	return fmt.Errorf("the picture is %d × %d, but the others are %d × %d", f.Width, f.Height, p.Picture.Width, p.Picture.Height)
}

func (p *pictures) place(path string, err error) error {
	if p.Format != folderFormat {
		return err
	}
	return fmt.Errorf("%q: %w", path, err)
}

func (p *pictures) layout() Layout { return p.Layout }

func (p *pictures) next() (Record, error) {
	if len(p.paths) == 0 {
		return Record{}, io.EOF
	}
	if len(p.ready) == 0 {
		p.ready = make([]decodedPicture, min(len(p.paths), picturesAhead*parallel.Workers(p.options.Threads)))
		_ = parallel.For(context.Background(), p.options.Threads, len(p.ready), 1, func(_, i, _ int) error {
			p.ready[i] = p.decode(p.paths[i]) // whose error waits for its turn
			return nil
		})
	}
	path, first := p.paths[0], p.ready[0]
	p.paths, p.ready = p.paths[1:], p.ready[1:]
	if first.err != nil {
		return Record{}, p.place(path, first.err)
	}
	return Record{ID: picture.ID(path), Vector: first.vector}, nil
}

func (p *pictures) decode(path string) (d decodedPicture) {
	d.err = p.use(context.Background(), path, func(f picture.File) (err error) {
		switch err = p.checkFit(f); {
		case err != nil:
		case p.mask != nil:
			d.vector, err = f.Masked(p.shape(), p.mask)
		default:
			d.vector, err = f.Vector(p.shape(), p.options.Flatten && (p.Format == folderFormat || !f.Fits(p.shape())))
		}
		return err
	})
	return d
}
