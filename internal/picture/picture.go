// Package picture turns picture files into vectors: upright, and resampled to a shape if need be.
package picture

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"io"
	"os"

	"golang.org/x/sync/semaphore"

	"github.com/flymem/flymem/internal/input"
)

const (
	// maxBytes and maxPixels leave room for a 200-megapixel photograph.
	maxBytes  = 256 << 20
	maxPixels = 1 << 28
)

// However many goroutines read pictures, they hold only so many bytes of files, and only so many
// decoded pixels. A picture with more is decoded alone.
const pixelBudget = 1 << 26

var (
	filesHeld  = semaphore.NewWeighted(2 * maxBytes)
	pixelsHeld = semaphore.NewWeighted(pixelBudget)
)

var errTooLong = fmt.Errorf("the picture's file is over the limit of %d MiB", maxBytes>>20)

// Shape is that of a vector of pixels, which go line by line with their channels together.
type Shape struct{ Width, Height, Channels int }

// Thumbnail is the shape to which pictures are brought by default.
var Thumbnail = Shape{32, 32, 3}

// Dim returns the length of the vector.
func (s Shape) Dim() int { return s.Width * s.Height * s.Channels }

// Check fails unless a row can have this shape.
func (s Shape) Check() error {
	switch {
	case s.Width < 1 || s.Height < 1 || s.Channels != 1 && s.Channels != 3:
		return fmt.Errorf("a picture cannot be %d × %d with %d channels", s.Width, s.Height, s.Channels)
	case s.Width > input.MaxDim/s.Height/s.Channels:
		return fmt.Errorf("a picture of %d × %d is over the limit of %d values, at three for a pixel in colour; make it smaller", s.Width, s.Height, input.MaxDim)
	}
	return nil
}

// File is a picture whose header has been read.
type File struct {
	Width, Height int // when upright

	header  image.Config
	turn    turn
	format  Format
	content []byte
}

// Read takes in the whole of a picture's file.
func Read(in io.Reader) (File, error) {
	content, err := io.ReadAll(io.LimitReader(in, maxBytes+1))
	if err != nil {
		return File{}, err
	}
	if len(content) > maxBytes {
		return File{}, errTooLong
	}
	return parse(content)
}

// Use calls use with the picture at path. Of a file that is none, it reads only the start.
// Its errors do not repeat the path.
func Use(ctx context.Context, path string, use func(File) error) error {
	size, err := sniff(path)
	if err != nil {
		return err
	}
	if size > maxBytes {
		return errTooLong
	}
	if err := filesHeld.Acquire(ctx, size); err != nil {
		return err
	}
	defer filesHeld.Release(size)
	content, err := os.ReadFile(path)
	if err != nil {
		return input.WithoutPath(err)
	}
	f, err := parse(content)
	if err != nil {
		return err
	}
	return use(f)
}

// Load is Use for a picture that is kept.
func Load(ctx context.Context, path string) (file *File, err error) {
	err = Use(ctx, path, func(f File) error {
		file = &f
		return nil
	})
	return file, err
}

// IsFile reports whether path is an ordinary file that starts as a picture does.
func IsFile(path string) bool {
	_, err := sniff(path)
	return err == nil
}

func sniff(path string) (size int64, _ error) {
	info, err := os.Stat(path)
	if err != nil {
		return 0, input.WithoutPath(err)
	}
	if !info.Mode().IsRegular() { // opening a pipe would wait for its writer
		return 0, errors.New("not an ordinary file")
	}
	file, err := os.Open(path)
	if err != nil {
		return 0, input.WithoutPath(err)
	}
	defer func() { _ = file.Close() }() // only read from
	head, err := io.ReadAll(io.LimitReader(file, longestMagic))
	if err != nil {
		return 0, input.WithoutPath(err)
	}
	if f, ok := formatOf(head); !ok || f.byName && !f.names(path) {
		return 0, errNoPicture
	}
	return info.Size(), nil
}

func parse(content []byte) (File, error) {
	format, ok := formatOf(content)
	if !ok {
		return File{}, errNoPicture
	}
	header, err := format.header(bytes.NewReader(content))
	if err != nil {
		return File{}, input.Truncation(err)
	}
	f := File{header: header, turn: turnOf(format, content), format: format, content: content}
	f.Width, f.Height = f.turn.size(header.Width, header.Height)
	return f, nil
}

// Format returns the name of the file's format.
func (f File) Format() string { return f.format.Name }

// CheckSize refuses a size that is absurd. It comes before any step whose cost depends on what the header claims.
func (f File) CheckSize() error {
	switch {
	case f.Width < 1 || f.Height < 1 || f.Width > maxPixels/f.Height:
		return fmt.Errorf("the picture claims to be %d × %d, and the limit is %d megapixels", f.Width, f.Height, maxPixels/1_000_000)
	case f.format.pixelsPerByte > 0 && f.Width*f.Height/f.format.pixelsPerByte > len(f.content):
		return fmt.Errorf("the picture claims to be %d × %d, which a file of %d bytes cannot hold", f.Width, f.Height, len(f.content))
	}
	return nil
}

// decoded calls use with the picture, or its first frame, as it is stored.
func (f File) decoded(use func(image.Image) error) error {
	if err := f.CheckSize(); err != nil {
		return err
	}
	pixels := int64(min(f.Width*f.Height, pixelBudget))
	if err := pixelsHeld.Acquire(context.Background(), pixels); err != nil {
		return err
	}
	defer pixelsHeld.Release(pixels)
	m, err := f.format.decode(bytes.NewReader(f.content))
	if err != nil {
		return input.Truncation(err)
	}
	return use(m)
}

// IsGrey reports whether no pixel shows a colour.
func (f File) IsGrey() (grey bool, err error) {
	if f.header.ColorModel == color.GrayModel || f.header.ColorModel == color.Gray16Model {
		return true, nil
	}
	err = f.decoded(func(m image.Image) error {
		grey = isGrey(m)
		return nil
	})
	return grey, err
}
