package vecfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"path/filepath"
	"slices"
	"strings"
)

// maxPictureBytes is far more than the largest picture needs, with its colour profile and frames.
const maxPictureBytes = 64 << 20

type pictureFormat struct {
	name       string
	magics     []string
	extensions []string
	header     func(io.Reader) (image.Config, error)
	decode     func(io.Reader) (image.Image, error)
}

var pictureFormats = []pictureFormat{
	{"PNG", []string{"\x89PNG\r\n\x1a\n"}, []string{".png"}, png.DecodeConfig, png.Decode},
	{"JPEG", []string{"\xff\xd8\xff"}, []string{".jpg", ".jpeg", ".jpe", ".jfif"}, jpeg.DecodeConfig, jpeg.Decode},
	{"GIF", []string{"GIF87a", "GIF89a"}, []string{".gif"}, gif.DecodeConfig, gif.Decode},
}

var errNoPicture = errors.New("not a PNG, JPEG or GIF picture")

func init() {
	for _, f := range pictureFormats {
		register(format{name: strings.ToLower(f.name), extensions: f.extensions, matches: f.matches, open: f.open})
	}
}

func (f pictureFormat) matches(head []byte) bool { return hasMagic(head, f.magics...) }

func hasMagic(head []byte, magics ...string) bool {
	return slices.ContainsFunc(magics, func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) })
}

func (f pictureFormat) open(src *source) (decoder, error) {
	content, err := pictureBytes(src.content)
	if err != nil {
		return nil, err
	}
	return openPictures(f.name, []string{src.name}, src.options, func(string) (picture, error) { return parsePicture(content) })
}

func pictureBytes(in io.Reader) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(in, maxPictureBytes+1))
	if len(content) > maxPictureBytes {
		return nil, fmt.Errorf("the picture's file is over the limit of %d MiB", maxPictureBytes>>20)
	}
	return content, err
}

// picture is one whose header has been read.
type picture struct {
	image.Config
	format  pictureFormat
	content []byte
}

func parsePicture(content []byte) (p picture, err error) {
	i := slices.IndexFunc(pictureFormats, func(f pictureFormat) bool { return f.matches(content) })
	if i < 0 {
		return picture{}, errNoPicture
	}
	p.format, p.content = pictureFormats[i], content
	p.Config, err = p.format.header(bytes.NewReader(content))
	return p, truncation(err)
}

// decode returns the picture, or its first frame, which must have the size of shape unless it is to
// be resized. It is the only step that allocates by what the header claims.
func (p picture) decode(shape Picture, resize bool) (image.Image, error) {
	fits := p.Width == shape.Width && p.Height == shape.Height
	if resize && (p.Height < 1 || p.Width < 1 || p.Width > maxResizedPixels/p.Height) {
		return nil, fmt.Errorf("the picture is %d × %d, and only 1 to %d pixels can be resized", p.Width, p.Height, maxResizedPixels)
	}
	if !fits && !resize {
		return nil, fmt.Errorf("the picture is %d × %d, but the others are %d × %d", p.Width, p.Height, shape.Width, shape.Height)
	}
	m, err := p.format.decode(bytes.NewReader(p.content))
	if err == nil && !fits {
		m = resized(m, image.Rect(0, 0, p.Width, p.Height), shape)
	}
	return m, truncation(err)
}

func (p Picture) dim() int { return p.Width * p.Height * p.Channels }

// check fails unless a row can have this shape.
func (p Picture) check() error {
	switch {
	case p.Width < 1 || p.Height < 1 || p.Channels != 1 && p.Channels != 3:
		return fmt.Errorf("a picture cannot be %d × %d with %d channels", p.Width, p.Height, p.Channels)
	case p.Width > MaxDim/p.Height/p.Channels:
		return fmt.Errorf("a picture of %d × %d is over the limit of %d values, at three for a pixel in colour; make it smaller", p.Width, p.Height, MaxDim)
	}
	return nil
}

// pictures decodes one picture, or a folder of them, a record each.
type pictures struct {
	Layout
	paths  []string // those not yet read
	load   func(path string) (picture, error)
	folder bool // errors must then say which picture
	resize bool
	vector []float32
}

func openPictures(format string, paths []string, options Options, load func(string) (picture, error)) (decoder, error) {
	if options.Transpose || len(options.Columns) > 0 {
		return nil, errors.New("--transpose and --columns do not apply to pictures")
	}
	p := &pictures{
		Layout: Layout{Format: format, Rows: len(paths), Confirmed: true, Picture: options.Picture},
		paths:  paths, load: load, folder: format == folderFormat, resize: options.Resize,
	}
	if p.Picture.Width == 0 || p.Picture.Channels == 0 {
		if err := p.findShape(); err != nil {
			return nil, err
		}
	}
	p.Dim = p.Picture.dim()
	return p, p.Picture.check()
}

// findShape fills in the shape: it takes the size of the first picture, and looks through them
// until one has colour.
func (p *pictures) findShape() error {
	given := p.Picture
	for i, path := range p.paths {
		pic, err := p.load(path)
		if err == nil && i == 0 {
			p.Picture = Picture{cmp.Or(given.Width, pic.Width), cmp.Or(given.Height, pic.Height), cmp.Or(given.Channels, 1)}
			err = p.Picture.check()
		}
		if err != nil {
			return p.place(path, err)
		}
		if given.Channels != 0 {
			break
		}
		if pic.ColorModel == color.GrayModel || pic.ColorModel == color.Gray16Model {
			continue
		}
		m, err := pic.decode(p.Picture, p.resize)
		if err != nil {
			return p.place(path, err)
		}
		if !isGrey(m) {
			p.Picture.Channels = 3
			break
		}
	}
	return nil
}

func (p *pictures) place(path string, err error) error {
	if !p.folder {
		return err
	}
	return fmt.Errorf("%q: %w", path, err)
}

func (p *pictures) layout() Layout { return p.Layout }

func (p *pictures) next() (Record, error) {
	if len(p.paths) == 0 {
		return Record{}, io.EOF
	}
	path := p.paths[0]
	p.paths = p.paths[1:]
	pic, err := p.load(path)
	if err != nil {
		return Record{}, p.place(path, err)
	}
	m, err := pic.decode(p.Picture, p.resize)
	if err != nil {
		return Record{}, p.place(path, err)
	}
	p.vector = appendPixels(p.vector[:0], m, p.Picture)
	return Record{ID: pictureID(path), Vector: p.vector}, nil
}

// pictureID spells a path in one way, so that ./a.png and a.png are one record.
func pictureID(path string) string { return filepath.ToSlash(filepath.Clean(path)) }
