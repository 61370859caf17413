package demo

import (
	"cmp"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"io"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gobold"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"github.com/flymem/flymem"
)

// Sizes on the sheet, in its pixels.
const (
	zoom       = 8
	tile       = side * zoom
	gap        = 20
	margin     = 40
	lineHeight = 20
)

var (
	paper      = color.RGBA{0xf4, 0xf3, 0xef, 0xff}
	black      = color.RGBA{0x1c, 0x1e, 0x22, 0xff}
	grey       = color.RGBA{0x62, 0x66, 0x6d, 0xff}
	rule       = color.RGBA{0xd4, 0xd2, 0xcb, 0xff}
	hiddenTint = color.RGBA{0xa9, 0xcb, 0xe8, 0xff}

	captionColours = map[flymem.Status]color.RGBA{
		"":               black,
		flymem.Match:     {0x1a, 0x7a, 0x3c, 0xff},
		flymem.Ambiguous: {0xa8, 0x62, 0x00, 0xff},
		flymem.Unknown:   {0xb4, 0x2d, 0x2d, 0xff},
	}
)

// sheet is a picture that is drawn from the top down.
type sheet struct {
	*image.RGBA
	y                      int
	heading, caption, body font.Face
}

// WritePNG writes the whole show as a labelled picture.
func (s *Show) WritePNG(w io.Writer) error {
	const rows, linesOfText = 3, 16
	cues, answers := s.recallPanels()
	page, err := newSheet(2*margin+len(cues)*(tile+gap)-gap, 2*margin+rows*(tile+gap)+linesOfText*lineHeight)
	if err != nil {
		return err
	}
	page.writeLine(page.body, grey, s.introduction())
	page.writeHeading(recallHeading, "Each cue is above the memory's answer. Blue pixels are hidden from it.")
	page.drawPanels(cues)
	page.drawArrows(len(cues))
	page.drawPanels(answers)
	page.writeHeading(searchHeading, "The stored glyphs that are nearest to the first, in order.")
	page.drawPanels(s.searchPanels())
	return png.Encode(w, page.SubImage(image.Rect(0, 0, page.Rect.Dx(), page.y+margin)))
}

func newSheet(width, height int) (*sheet, error) {
	heading, headingErr := newFace(gobold.TTF, 24)
	caption, captionErr := newFace(gobold.TTF, 15)
	body, bodyErr := newFace(goregular.TTF, 15)
	page := &sheet{image.NewRGBA(image.Rect(0, 0, width, height)), margin - lineHeight/2, heading, caption, body}
	page.fill(page.Rect, paper)
	return page, cmp.Or(headingErr, captionErr, bodyErr)
}

func newFace(data []byte, size float64) (font.Face, error) {
	parsed, err := opentype.Parse(data)
	if err != nil {
		return nil, err
	}
	return opentype.NewFace(parsed, &opentype.FaceOptions{Size: size, DPI: 72})
}

func (s *sheet) fill(area image.Rectangle, c color.Color) {
	draw.Draw(s.RGBA, area, image.NewUniform(c), image.Point{}, draw.Src)
}

func (s *sheet) write(face font.Face, c color.Color, x, baseline int, text string) {
	pen := font.Drawer{Dst: s.RGBA, Src: image.NewUniform(c), Face: face, Dot: fixed.P(x, baseline)}
	pen.DrawString(text)
}

func (s *sheet) writeCentred(face font.Face, c color.Color, column, baseline int, text string) {
	s.write(face, c, left(column)+(tile-font.MeasureString(face, text).Round())/2, baseline, text)
}

func (s *sheet) writeLine(face font.Face, c color.Color, text string) {
	s.y += lineHeight
	s.write(face, c, margin, s.y, text)
}

func (s *sheet) writeHeading(heading, explanation string) {
	s.y += lineHeight * 3 / 2
	s.writeLine(s.heading, black, heading)
	s.y += lineHeight / 4
	s.writeLine(s.body, grey, explanation)
	s.y += gap
}

func left(column int) int { return margin + column*(tile+gap) }

func (s *sheet) drawArrows(columns int) {
	for column := range columns {
		s.writeCentred(s.heading, grey, column, s.y+lineHeight*3/2, "↓")
	}
	s.y += 2 * lineHeight
}

func (s *sheet) drawPanels(panels []panel) {
	for column, p := range panels {
		area := image.Rect(0, 0, tile, tile).Add(image.Pt(left(column), s.y))
		s.fill(area.Inset(-1), rule)
		s.fill(area, paper)
		for i, ink := range p.ink {
			s.fill(image.Rect(0, 0, zoom, zoom).Add(area.Min).Add(image.Pt(i%side, i/side).Mul(zoom)), sheetColour(ink))
		}
		if p.ink == nil {
			s.writeCentred(s.body, grey, column, s.y+tile/2+lineHeight/4, noAnswer)
		}
		s.writeCentred(s.caption, captionColours[p.status], column, area.Max.Y+lineHeight, p.caption)
		s.writeCentred(s.body, grey, column, area.Max.Y+2*lineHeight, p.detail)
	}
	s.y += tile + 2*lineHeight
}

func sheetColour(ink float32) color.Color {
	if isHidden(ink) {
		return hiddenTint
	}
	return color.Gray{Y: uint8(255.5 - 235*ink)}
}
