package picture

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/image/bmp"
	"golang.org/x/image/tiff"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func asPNG(m image.Image) []byte {
	var b bytes.Buffer
	must(0, png.Encode(&b, m))
	return b.Bytes()
}

func near(a, b []float32, by float64) bool {
	return slices.EqualFunc(a, b, func(x, y float32) bool { return math.Abs(float64(x-y)) <= by || !known(x) && !known(y) })
}

func known(v float32) bool { return !math.IsNaN(float64(v)) }

// tagged returns a JPEG of two lines of three squares, with the levels 10, 20, 30 over 40, 50, 60.
func tagged(orientation byte) []byte {
	m := image.NewGray(image.Rect(0, 0, 24, 16))
	for i := range m.Pix {
		m.Pix[i] = uint8(10 + i%24/8*10 + i/24/8*30)
	}
	var b bytes.Buffer
	must(0, jpeg.Encode(&b, m, &jpeg.Options{Quality: 100}))
	exif := "\xff\xe1\x00\x22Exif\x00\x00MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00" + string(orientation) + "\x00\x00\x00\x00\x00\x00"
	return slices.Insert(b.Bytes(), 2, []byte(exif)...)
}

func TestPicturesAreTurnedUpright(t *testing.T) {
	for orientation, want := range [][]float32{
		{10, 20, 30, 40, 50, 60}, {10, 20, 30, 40, 50, 60}, {30, 20, 10, 60, 50, 40}, {60, 50, 40, 30, 20, 10}, {40, 50, 60, 10, 20, 30},
		{10, 40, 20, 50, 30, 60}, {40, 10, 50, 20, 60, 30}, {60, 30, 50, 20, 40, 10}, {30, 60, 20, 50, 10, 40}, {10, 20, 30, 40, 50, 60},
	} {
		f := must(parse(tagged(byte(orientation))))
		var whole bytes.Buffer
		must(0, f.WritePNG(&whole))
		for _, f := range []File{f, must(parse(whole.Bytes()))} {
			if got := must(f.Vector(Shape{f.Width / 8, f.Height / 8, 1}, false)); !near(got, want, 0.5) {
				t.Errorf("orientation %d, %s: got %v, want %v", orientation, f.Format(), got, want)
			}
		}
	}
}

func TestResamplingGivesExactMeans(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, size := range [][4]int{{7, 5, 3, 2}, {2, 3, 5, 4}, {700, 2, 1, 1}, {33, 31, 32, 32}} {
		width, height, across, down := size[0], size[1], size[2], size[3]
		m := image.NewNRGBA(image.Rect(0, 0, width, height))
		for i := range m.Pix {
			m.Pix[i] = uint8(random.IntN(256)) | uint8(255*(i%4/3))
		}
		// Each pixel is split into across × down parts, of which each area has width × height.
		sums, want := make([]float64, 3*across*down), []float32{}
		for y := range height * down {
			for x := range width * across {
				for c := range 3 {
					sums[3*(y/height*across+x/width)+c] += float64(m.Pix[m.PixOffset(x/across, y/down)+c])
				}
			}
		}
		for _, sum := range sums {
			want = append(want, float32(sum/float64(width*height)))
		}
		var asBMP, asTIFF bytes.Buffer
		must(0, bmp.Encode(&asBMP, m))
		must(0, tiff.Encode(&asTIFF, m, nil))
		for _, content := range [][]byte{asPNG(m), asBMP.Bytes(), asTIFF.Bytes()} {
			if f := must(parse(content)); !near(must(f.Vector(Shape{across, down, 3}, false)), want, 1e-3) {
				t.Errorf("%s, %v: the means are wrong", f.Format(), size)
			}
		}
	}
}

func TestTransparencyAndMasks(t *testing.T) {
	m := image.NewNRGBA(image.Rect(0, 0, 12, 1))
	for x := range 8 { // of three areas of four pixels, the second has one hole and the third only one pixel
		m.Set(x+x/7*2, 0, color.Gray{55})
	}
	f, shape := must(parse(asPNG(m))), Shape{3, 1, 1}
	if got := must(f.Vector(shape, true)); !near(got, []float32{55, 105, 205}, 0) {
		t.Errorf("flattened: got %v", got)
	}
	if got := must(f.Vector(shape, false)); !near(got, []float32{55, 55, unknown}, 0) {
		t.Errorf("got %v", got)
	}
	for _, light := range []uint8{1, 255} {
		mask := must(parse(asPNG(&image.Gray{Pix: []uint8{light, 0, 0}, Stride: 3, Rect: image.Rect(0, 0, 3, 1)})))
		if got := must(f.Masked(shape, &mask)); !near(got, []float32{unknown, 55, unknown}, 0) {
			t.Errorf("masked by %d: got %v", light, got)
		}
	}
}

func TestAbsurdSizesAreRefusedUndecoded(t *testing.T) {
	for _, side := range []uint16{16000, 65000} {
		inPNG, inJPEG := asPNG(image.NewNRGBA64(image.Rect(0, 0, 1, 1))), tagged(1)
		binary.BigEndian.PutUint64(inPNG[16:], uint64(side)<<32|uint64(side))
		binary.BigEndian.PutUint32(inPNG[29:], crc32.ChecksumIEEE(inPNG[12:29]))
		binary.BigEndian.PutUint32(inJPEG[bytes.Index(inJPEG, []byte("\xff\xc0"))+5:], uint32(side)<<16|uint32(side))
		for _, content := range [][]byte{inPNG, inJPEG} {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			f := must(parse(content))
			_, err := f.Vector(Thumbnail, true)
			runtime.ReadMemStats(&after)
			if taken := after.TotalAlloc - before.TotalAlloc; err == nil || !strings.Contains(err.Error(), fmt.Sprint("claims to be ", side)) || taken > 1<<20 {
				t.Errorf("%s: got %v, with %d bytes allocated", f.Format(), err, taken)
			}
		}
	}
}
