package experiment

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/flymem/flymem/internal/format"
)

// Picture is a drawing of a result.
type Picture interface {
	// Save writes a PNG or an SVG file, as the extension of path says. It replaces the file
	// entirely or not at all.
	Save(path string) error
}

const dotsPerInch = 144

// canvases holds a maker of blank pictures for each extension.
var canvases = map[string]func(width, height vg.Length) vg.CanvasWriterTo{
	".png": func(width, height vg.Length) vg.CanvasWriterTo {
		return vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(dotsPerInch))}
	},
	".svg": func(width, height vg.Length) vg.CanvasWriterTo { return vgsvg.New(width, height) },
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

// CheckPicturePath reports whether a [Picture] knows the format that path names, so that a caller
// can find out before a long run.
func CheckPicturePath(path string) error {
	if canvases[extension(path)] == nil {
		return fmt.Errorf("%s: a picture's name must end in .png or .svg", path)
	}
	return nil
}

// savePicture saves what paint draws.
func savePicture(path string, width, height vg.Length, paint func(draw.Canvas)) error {
	if err := CheckPicturePath(path); err != nil {
		return err
	}
	canvas := canvases[extension(path)](width, height)
	paint(draw.New(canvas))
	return format.Save(path, func(w io.Writer) error {
		_, err := canvas.WriteTo(w)
		return err
	})
}
