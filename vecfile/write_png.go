package vecfile

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"math"
	"slices"

	"github.com/flymem/flymem/internal/encode"
)

const (
	// sheetSide bounds a sheet's width and height in pixels, and sheetValues the values that it holds.
	sheetSide   = 8192
	sheetValues = 1 << 26
	// sheetGap is the mid-grey space between pictures.
	sheetGap = 1
)

// sheetSink draws one vector as a picture, or several as a contact sheet. An unknown value makes
// its pixel transparent.
type sheetSink struct {
	out     io.Writer
	options WriteOptions

	shape      Picture
	most       int // pictures across
	room, rows int
	pictures   [][]float32
	hasMeta    bool
}

func (s *sheetSink) full() bool { return s.rows > 0 && len(s.pictures) == s.room }

func (s *sheetSink) put(_ []any, vector []float32, meta map[string]any) error {
	if s.rows == 0 {
		if err := s.plan(len(vector)); err != nil {
			return err
		}
	}
	if !s.full() {
		if dim := s.shape.Width * s.shape.Height * s.shape.Channels; len(vector) != dim {
			return fmt.Errorf("the vector has %d values, but a picture has %d", len(vector), dim)
		}
		s.pictures = append(s.pictures, slices.Clone(vector))
	}
	s.rows, s.hasMeta = s.rows+1, s.hasMeta || len(meta) > 0
	return nil
}

// plan settles the shape of a picture, and how many there is room for.
func (s *sheetSink) plan(dim int) error {
	side := int(math.Sqrt(float64(dim)))
	s.shape = cmp.Or(s.options.Picture, Picture{Width: side, Height: side, Channels: 1})
	switch p := s.shape; {
	case dim == 0 || s.options.Picture == (Picture{}) && side*side != dim:
		return fmt.Errorf("vectors of %d values did not come from pictures, and do not make a square", dim)
	case min(p.Width, p.Height, p.Channels) < 1 || p.Channels > 4:
		return fmt.Errorf("pictures cannot be %d × %d × %d", p.Width, p.Height, p.Channels)
	}
	most := max(sheetSide/(s.shape.Width+sheetGap), 1)
	if s.options.Across > 0 {
		most = min(most, s.options.Across)
	}
	s.room = most * max(min(sheetSide/(s.shape.Height+sheetGap), sheetValues/dim/most), 1)
	s.most = most
	return nil
}

func (s *sheetSink) finish(context.Context) ([]string, error) {
	n := len(s.pictures)
	if n == 0 {
		return nil, errors.New("there is nothing to draw")
	}
	leftOut := besideVectors(s.options.Head, s.hasMeta)
	if n < s.rows {
		leftOut = append(leftOut, fmt.Sprintf("the %d pictures after the first %d", s.rows-n, n))
	}
	return leftOut, (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(s.out, s.draw())
}

// draw lays the pictures out on mid-grey.
func (s *sheetSink) draw() image.Image {
	n, width, height := len(s.pictures), s.shape.Width+sheetGap, s.shape.Height+sheetGap
	across := min(s.most, n)
	if s.options.Across <= 0 {
		across = min(across, int(math.Ceil(math.Sqrt(float64(n*height)/float64(width)))))
	}
	bounds := image.Rect(0, 0, across*width-sheetGap, (n+across-1)/across*height-sheetGap)
	black, white, gaps := s.levels()
	background, drawLine := []byte{0x80, 0x80, 0x80, 0xff}, s.drawRGBA
	if s.shape.Channels == 1 && !gaps {
		background, drawLine = background[:1], drawLevels
	}
	pixels, stride := bytes.Repeat(background, bounds.Dx()*bounds.Dy()), len(background)*bounds.Dx()
	for i, picture := range s.pictures {
		at := i/across*height*stride + i%across*width*len(background)
		for line := range slices.Chunk(picture, s.shape.Width*s.shape.Channels) {
			drawLine(pixels[at:], line, black, white)
			at += stride
		}
	}
	if len(background) == 1 {
		return &image.Gray{Pix: pixels, Stride: stride, Rect: bounds}
	}
	return &image.NRGBA{Pix: pixels, Stride: stride, Rect: bounds}
}

// levels returns the values to draw as black and white: 0 and 255 for bytes, 0 and 1 for shares,
// and for anything else a range that holds every value and, if any is negative, has 0 in the middle.
// It also reports whether any value is unknown.
func (s *sheetSink) levels() (black, white float64, gaps bool) {
	var low, high float32
	for _, picture := range s.pictures {
		for _, v := range picture {
			switch {
			case v >= low && v <= high:
			case !encode.Finite(float64(v)):
				gaps = true
			default:
				low, high = min(low, v), max(high, v)
			}
		}
	}
	switch {
	case low < 0:
		return -float64(max(-low, high)), float64(max(-low, high)), gaps
	case high <= 1:
		return 0, 1, gaps
	}
	return 0, float64(max(high, 255)), gaps
}

func drawLevels(line []byte, values []float32, black, white float64) {
	line, scale := line[:len(values)], 255/(white-black)
	for i, v := range values {
		line[i] = uint8((float64(v)-black)*scale + 0.5)
	}
}

// drawRGBA draws over opaque pixels of four bytes, and clears each that has an unknown value.
func (s *sheetSink) drawRGBA(line []byte, values []float32, black, white float64) {
	for pixel := range slices.Chunk(values, s.shape.Channels) {
		drawLevels(line, pixel, black, white)
		switch {
		case slices.ContainsFunc(pixel, func(v float32) bool { return !encode.Finite(float64(v)) }):
			clear(line[:4])
		case len(pixel) == 1:
			line[1], line[2] = line[0], line[0]
		case len(pixel) == 2: // grey and opacity
			line[1], line[2], line[3] = line[0], line[0], line[1]
		}
		line = line[4:]
	}
}
