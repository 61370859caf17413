package vecfile

import (
	"image"
	"image/color"
	"math"
)

const (
	opaque = 0xffff
	// perLevel brings the 16 bits of a color.Color to the range 0 to 255.
	perLevel = 0x101
)

// overWhite returns the colour that shows at a point, and false if the point is fully transparent.
// The first frame of a GIF may cover only part of the picture, and the rest is transparent.
func overWhite(m image.Image, x, y int) (r, g, b uint32, known bool) {
	if !image.Pt(x, y).In(m.Bounds()) {
		return 0, 0, 0, false
	}
	var a uint32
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
	return r + opaque - a, g + opaque - a, b + opaque - a, a != 0
}

// isGrey reports whether no pixel of m shows a colour.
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

// appendPixels appends the values of m, row by row with the channels together.
func appendPixels(vector []float32, m image.Image, shape Picture) []float32 {
	for y := range shape.Height {
		for x := range shape.Width {
			switch r, g, b, known := overWhite(m, x, y); {
			case !known:
				for range shape.Channels {
					vector = append(vector, float32(math.NaN()))
				}
			case shape.Channels == 1: // the luma of ITU-R BT.601
				vector = append(vector, float32(float64(299*r+587*g+114*b)/(1000*perLevel)))
			default:
				vector = append(vector, float32(r)/perLevel, float32(g)/perLevel, float32(b)/perLevel)
			}
		}
	}
	return vector
}
