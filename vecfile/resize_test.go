package vecfile

import (
	"image/color"
	"testing"
)

func TestResizingAveragesAreas(t *testing.T) {
	var hole color.NRGBA
	wide := pngOf(6, grey(0), grey(100), grey(9), grey(9), hole, hole, grey(200), grey(100), grey(9), grey(9), hole, hole)
	wantVectors(t, "f", wide, Options{Picture: Picture{Width: 3, Height: 1}, Resize: true}, []float32{100, 9, unknown})
	wantVectors(t, "f", pngOf(2, grey(0), grey(200)), Options{Picture: Picture{3, 1, 1}, Resize: true}, []float32{0, 100, 200})
}

func TestAShapeMayGiveOnlyItsChannels(t *testing.T) {
	wantVectors(t, "f", pngOf(1, color.NRGBA{255, 0, 0, 255}), Options{Picture: Picture{Channels: 1}}, []float32{0.299 * 255})
}
