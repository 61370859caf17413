package vecfile

import (
	"image"

	"golang.org/x/image/draw"
)

// maxResizedPixels is the largest picture that is decoded in order to be resized.
const maxResizedPixels = 1 << 27

// area gives equal weight to the pixels that a new one covers. It reaches a little past a half, so
// that a new pixel on the border of two old ones is not left with neither.
var area = draw.Kernel{Support: 0.5 + 1e-9, At: func(float64) float64 { return 1 }}

// resized stretches m, which lies within whole, to the size of shape.
func resized(m image.Image, whole image.Rectangle, shape Picture) image.Image {
	if m.Bounds() != whole { // the rest of a GIF's frame is transparent
		full := image.NewRGBA(whole)
		draw.Draw(full, whole, m, image.Point{}, draw.Src)
		m = full
	}
	small := image.NewRGBA(image.Rect(0, 0, shape.Width, shape.Height))
	area.Scale(small, small.Rect, m, whole, draw.Src, nil)
	return small
}
