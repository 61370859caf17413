package picture

import (
	"bufio"
	"errors"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bep/imagemeta"
	"golang.org/x/image/bmp"
	"golang.org/x/image/tiff"
	"golang.org/x/image/webp"
)

// Format is a kind of picture file.
type Format struct {
	Name       string
	Extensions []string

	magics []string // in which ? is any byte
	// byName says that a file must have one of the extensions too. Cameras' raw files start as TIFF
	// does, and would be taken for their previews.
	byName bool
	// pixelsPerByte is the most that the coding can pack, or 0 if it has no such limit.
	pixelsPerByte int
	exif          imagemeta.ImageFormat
	header        func(io.Reader) (image.Config, error)
	decode        func(io.Reader) (image.Image, error)
}

const longestMagic = 12

// Formats are those that can be read.
var Formats = []Format{
	{"PNG", []string{".png"}, []string{"\x89PNG\r\n\x1a\n"}, false, 8 * 1032, imagemeta.PNG, png.DecodeConfig, png.Decode},
	{"JPEG", []string{".jpg", ".jpeg", ".jpe", ".jfif"}, []string{"\xff\xd8\xff"}, false, 8 * 64, imagemeta.JPEG, jpeg.DecodeConfig, jpeg.Decode},
	{"GIF", []string{".gif"}, []string{"GIF87a", "GIF89a"}, false, 0, imagemeta.GIF, gif.DecodeConfig, gif.Decode},
	{"WebP", []string{".webp"}, []string{"RIFF????WEBP"}, false, 0, imagemeta.WebP, webp.DecodeConfig, decodeWebP},
	{"BMP", []string{".bmp"}, []string{"BM????\x00\x00\x00\x00"}, false, 8, imagemeta.ImageFormatAuto, bmp.DecodeConfig, bmp.Decode},
	{"TIFF", []string{".tif", ".tiff"}, []string{"II*\x00", "MM\x00*"}, true, 0, imagemeta.TIFF, tiff.DecodeConfig, tiff.Decode},
}

var errNoPicture = errors.New("not a JPEG, PNG, GIF, WebP, BMP or TIFF picture")

// Matches reports whether a file starts as those of this format do.
func (f Format) Matches(head []byte) bool {
	return slices.ContainsFunc(f.magics, func(magic string) bool {
		for i := range len(magic) {
			if i == len(head) || magic[i] != '?' && magic[i] != head[i] {
				return false
			}
		}
		return true
	})
}

func (f Format) names(path string) bool {
	return slices.Contains(f.Extensions, strings.ToLower(filepath.Ext(path)))
}

// IsName reports whether path has the extension of a picture.
func IsName(path string) bool {
	return slices.ContainsFunc(Formats, func(f Format) bool { return f.names(path) })
}

// IsNext reports whether in is about to give a picture. It takes nothing from it.
func IsNext(in *bufio.Reader) bool {
	head, _ := in.Peek(longestMagic) // an error will come again when it is read
	_, ok := formatOf(head)
	return ok
}

func formatOf(head []byte) (Format, bool) {
	for _, f := range Formats {
		if f.Matches(head) {
			return f, true
		}
	}
	return Format{}, false
}

// decodeWebP widens the levels of a lossy picture, which are those of video, to the full range that
// image.YCbCr stands for.
func decodeWebP(in io.Reader) (image.Image, error) {
	m, err := webp.Decode(in)
	planes, _ := m.(*image.YCbCr)
	if withAlpha, ok := m.(*image.NYCbCrA); ok {
		planes = &withAlpha.YCbCr
	}
	if err == nil && planes != nil {
		widen(planes.Y, 16, 235)
		widen(planes.Cb, 15.6, 239.6)
		widen(planes.Cr, 15.6, 239.6)
	}
	return m, err
}

func widen(plane []uint8, low, high float64) {
	var levels [256]uint8
	for i := range levels {
		levels[i] = uint8(min(max((float64(i)-low)*255/(high-low)+0.5, 0), 255))
	}
	for i, level := range plane {
		plane[i] = levels[level]
	}
}
