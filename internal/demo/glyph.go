package demo

import (
	"fmt"
	"image"
	"unicode"

	"golang.org/x/image/font/gofont/gobold"
	"golang.org/x/image/font/gofont/gobolditalic"
	"golang.org/x/image/font/gofont/goitalic"
	"golang.org/x/image/font/gofont/gomono"
	"golang.org/x/image/font/gofont/gomonobold"
	"golang.org/x/image/font/gofont/gomonoitalic"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"golang.org/x/image/vector"

	"github.com/flymem/flymem"
)

const (
	// side is a glyph's width and height in pixels. Four glyphs fit across 80 columns.
	side = 18
	// maxEm limits how far a small glyph is enlarged, so that a full stop stays a dot.
	maxEm = 30
	// lastRune ends the letters and signs of the Go fonts; box drawing and the like follow.
	lastRune = 0x22ff
)

var fonts = []struct {
	name string
	data []byte
}{
	{"Regular", goregular.TTF},
	{"Bold", gobold.TTF},
	{"Italic", goitalic.TTF},
	{"Bold Italic", gobolditalic.TTF},
	{"Mono", gomono.TTF},
	{"Mono Bold", gomonobold.TTF},
	{"Mono Italic", gomonoitalic.TTF},
}

// glyphs returns a record for each distinct picture in the fonts, with an id such as "R Bold".
// Its vector is the pixels row by row, from 0 for paper to 1 for ink.
func glyphs() ([]flymem.Record, error) {
	var (
		records []flymem.Record
		buffer  sfnt.Buffer
		pen     vector.Rasterizer
		seen    = map[string]bool{} // Latin, Greek and Cyrillic share many shapes
	)
	for _, f := range fonts {
		font, err := sfnt.Parse(f.data)
		if err != nil {
			return nil, err
		}
		for r := range rune(lastRune + 1) {
			index, err := font.GlyphIndex(&buffer, r)
			if err != nil {
				return nil, err
			}
			if index == 0 || !unicode.In(r, unicode.Letter, unicode.Number, unicode.Punct, unicode.Symbol) {
				continue
			}
			outline, err := font.LoadGlyph(&buffer, index, fixed.I(maxEm), nil)
			if err != nil {
				return nil, err
			}
			if pixels := render(&pen, outline); !seen[string(pixels)] {
				seen[string(pixels)] = true
				records = append(records, flymem.Record{ID: fmt.Sprintf("%c %s", r, f.name), Vector: inkOf(pixels)})
			}
		}
	}
	return records, nil
}

// render draws an outline in the middle of a square, shrunk if need be to leave a pixel all round.
func render(pen *vector.Rasterizer, outline sfnt.Segments) []uint8 {
	bounds := outline.Bounds()
	size, middle := bounds.Max.Sub(bounds.Min), bounds.Max.Add(bounds.Min).Div(fixed.I(2))
	scale := (side - 2) / float32(max(size.X, size.Y, fixed.I(side-2)))
	pen.Reset(side, side)
	for _, segment := range outline {
		var x, y [3]float32
		for i, point := range segment.Args {
			x[i], y[i] = side/2+scale*float32(point.X-middle.X), side/2+scale*float32(point.Y-middle.Y)
		}
		switch segment.Op {
		case sfnt.SegmentOpMoveTo:
			pen.MoveTo(x[0], y[0])
		case sfnt.SegmentOpLineTo:
			pen.LineTo(x[0], y[0])
		case sfnt.SegmentOpQuadTo:
			pen.QuadTo(x[0], y[0], x[1], y[1])
		case sfnt.SegmentOpCubeTo:
			pen.CubeTo(x[0], y[0], x[1], y[1], x[2], y[2])
		}
	}
	picture := image.NewAlpha(pen.Bounds())
	pen.Draw(picture, picture.Rect, image.Opaque, image.Point{})
	return picture.Pix
}

func inkOf(pixels []uint8) []float32 {
	ink := make([]float32, len(pixels))
	for i, pixel := range pixels {
		ink[i] = float32(pixel) / 255
	}
	return ink
}
