package picture

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"io"
	"math"

	"github.com/flymem/flymem/internal/input"
	"github.com/flymem/flymem/internal/jpegmean"
)

const (
	opaque = 0xffff
	// perLevel brings the 16 bits of a color.Color to the range 0 to 255.
	perLevel = 0x101
)

var unknown = float32(math.NaN())

// Fits reports whether the picture has the size of shape, and so can keep its pixels.
func (f File) Fits(shape Shape) bool { return f.Width == shape.Width && f.Height == shape.Height }

// Vector returns the picture in a shape, with values from 0 to 255. One of another size is stretched,
// by averaging areas. What is partly transparent is laid over white. What is fully so is too if
// flatten is set, and is otherwise NaN.
func (f File) Vector(shape Shape, flatten bool) ([]float32, error) {
	if err := f.CheckSize(); err != nil {
		return nil, err
	}
	across, down := f.turn.size(shape.Width, shape.Height)
	var colours []float32
	err := jpegmean.ErrUnsuited
	if f.format.Name == "JPEG" && !f.Fits(shape) {
		colours, err = jpegmean.Means(f.content, across, down)
	}
	if errors.Is(err, jpegmean.ErrUnsuited) {
		err = f.decoded(func(m image.Image) error {
			if f.Fits(shape) {
				colours = pixels(m, across, down, flatten)
			} else {
				colours = resample(m, f.bounds(), across, down, flatten)
			}
			return nil
		})
	}
	if err != nil {
		return nil, input.Truncation(err)
	}
	return inChannels(upright(f.turn, colours, across, down, 3), shape.Channels), nil
}

// Masked is Vector, with all that a mask marks left unknown, if there is one. The mask is stretched
// over the picture, and marks what is transparent in it or, if nothing is, what is light.
func (f File) Masked(shape Shape, mask *File) ([]float32, error) {
	if mask == nil {
		return f.Vector(shape, false)
	}
	m, err := f.upright()
	if err != nil {
		return nil, err
	}
	marks, err := mask.upright()
	if err != nil {
		return nil, fmt.Errorf("the mask: %w", err)
	}
	threshold := markThreshold(marks)
	for y := range f.Height {
		line := marks.Pix[(2*y+1)*mask.Height/(2*f.Height)*marks.Stride:]
		for x := range f.Width {
			if mark := line[(2*x+1)*mask.Width/(2*f.Width)*4:]; mark[3] == 0 || max(mark[0], mark[1], mark[2]) > threshold {
				m.Pix[y*m.Stride+4*x+3] = 0
			}
		}
	}
	return inChannels(resample(m, m.Rect, shape.Width, shape.Height, false), shape.Channels), nil
}

// markThreshold parts the dark of a mask from its light, whether that is 1 or 255. A mask with
// transparency marks by that alone.
func markThreshold(marks *image.NRGBA) uint8 {
	var lightest uint8
	for i := 0; i < len(marks.Pix); i += 4 {
		if marks.Pix[i+3] == 0 {
			return math.MaxUint8
		}
		lightest = max(lightest, marks.Pix[i], marks.Pix[i+1], marks.Pix[i+2])
	}
	return lightest / 2
}

// WritePNG writes the whole picture, upright.
func (f File) WritePNG(out io.Writer) error {
	if f.format.Name == "PNG" && f.turn == (turn{}) {
		_, err := out.Write(f.content)
		return err
	}
	m, err := f.upright()
	if err != nil {
		return err
	}
	return (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(out, m)
}

// bounds are those of the picture as it is stored. The first frame of a GIF may cover only part of
// them, and the rest is transparent.
func (f File) bounds() image.Rectangle { return image.Rect(0, 0, f.header.Width, f.header.Height) }

func (f File) upright() (whole *image.NRGBA, err error) {
	err = f.decoded(func(m image.Image) error {
		stored := image.NewNRGBA(f.bounds())
		var canvas draw.Image = stored
		if f.format.Name == "JPEG" { // without transparency the two are the same, and this is far quicker to draw on
			canvas = (*image.RGBA)(stored)
		}
		draw.Draw(canvas, stored.Rect, m, image.Point{}, draw.Src)
		whole = &image.NRGBA{Pix: upright(f.turn, stored.Pix, f.header.Width, f.header.Height, 4), Stride: 4 * f.Width, Rect: image.Rect(0, 0, f.Width, f.Height)}
		return nil
	})
	return whole, err
}

// overWhite returns the colour that shows at a point, and false if the point is fully transparent.
func overWhite(m image.Image, x, y int) (r, g, b uint32, known bool) {
	var a uint32
	if image.Pt(x, y).In(m.Bounds()) {
		switch m := m.(type) {
		case *image.YCbCr: // in 8 bits, as other programs decode a JPEG
			c := m.YCbCrAt(x, y)
			r, g, b := color.YCbCrToRGB(c.Y, c.Cb, c.Cr)
			return uint32(r) * perLevel, uint32(g) * perLevel, uint32(b) * perLevel, true
		case image.RGBA64Image: // which allocates nothing
			c := m.RGBA64At(x, y)
			r, g, b, a = uint32(c.R), uint32(c.G), uint32(c.B), uint32(c.A)
		default:
			r, g, b, a = m.At(x, y).RGBA()
		}
	}
	return r + opaque - a, g + opaque - a, b + opaque - a, a != 0
}

func isGrey(m image.Image) bool {
	bounds := m.Bounds()
	for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
		for x := bounds.Min.X; x < bounds.Max.X; x++ {
			if r, g, b, _ := overWhite(m, x, y); r != g || g != b {
				return false
			}
		}
	}
	return true
}

// pixels returns the red, green and blue of each pixel, line by line.
func pixels(m image.Image, width, height int, flatten bool) []float32 {
	colours := make([]float32, 0, 3*width*height)
	for y := range height {
		for x := range width {
			if r, g, b, known := overWhite(m, x, y); known || flatten {
				colours = append(colours, float32(r)/perLevel, float32(g)/perLevel, float32(b)/perLevel)
			} else {
				colours = append(colours, unknown, unknown, unknown)
			}
		}
	}
	return colours
}

// inChannels keeps three channels, or makes them one: the luma of ITU-R BT.601.
func inChannels(colours []float32, channels int) []float32 {
	if channels == 3 {
		return colours
	}
	grey := make([]float32, len(colours)/3)
	for i := range grey {
		grey[i] = float32((299*float64(colours[3*i]) + 587*float64(colours[3*i+1]) + 114*float64(colours[3*i+2])) / 1000)
	}
	return grey
}
