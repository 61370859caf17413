package jpegmean

import (
	"bytes"
	"errors"
	"image"
	"image/color"
	"image/jpeg"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

// encoded returns a JPEG of waves and noise, in levels that no decoder has to clip.
func encoded(width, height int, grey bool) []byte {
	random, bounds := rand.New(rand.NewPCG(1, 1)), image.Rect(0, 0, width, height)
	colour, plain := image.NewRGBA(bounds), image.NewGray(bounds)
	for y := range height {
		for x := range width {
			level := uint8(128 + 50*math.Sin(float64(x)/5)*math.Cos(float64(y)/3) + 30*random.Float64())
			colour.Set(x, y, color.RGBA{level, level - 20, level + uint8(20*x/width), 255})
			plain.Set(x, y, color.Gray{level})
		}
	}
	var b bytes.Buffer
	_ = jpeg.Encode(&b, map[bool]image.Image{false: colour, true: plain}[grey], &jpeg.Options{Quality: 97}) // a buffer takes everything
	return b.Bytes()
}

// worstError compares Means with the means of the pixels that image/jpeg decodes.
func worstError(t *testing.T, content []byte, across, down int) (worst float64) {
	t.Helper()
	got, err := Means(content, across, down)
	m, decodeErr := jpeg.Decode(bytes.NewReader(content))
	if err = errors.Join(err, decodeErr); err != nil {
		t.Fatal(err)
	}
	width, height := m.Bounds().Dx(), m.Bounds().Dy()
	overlap := func(pixel, area, pixels, areas int) float64 {
		return float64(max(min((pixel+1)*areas, (area+1)*pixels)-max(pixel*areas, area*pixels), 0)) / float64(pixels)
	}
	for area := range across * down {
		var want [3]float64
		for y := range height {
			for x, share := 0, overlap(y, area/across, height, down); x < width && share > 0; x++ {
				weight := share * overlap(x, area%across, width, across) / 0x101
				r, g, b, _ := m.At(x, y).RGBA()
				want = [3]float64{want[0] + weight*float64(r), want[1] + weight*float64(g), want[2] + weight*float64(b)}
			}
		}
		for c, level := range want {
			worst = max(worst, math.Abs(level-float64(got[3*area+c])))
		}
	}
	return worst
}

func TestMeansAreThoseOfThePixels(t *testing.T) {
	for _, size := range [][4]int{{200, 150, 7, 5}, {64, 64, 8, 8}, {37, 53, 16, 16}, {5, 3, 8, 8}, {1, 1, 1, 1}, {300, 9, 2, 1}} {
		for _, grey := range []bool{false, true} {
			if worst := worstError(t, encoded(size[0], size[1], grey), size[2], size[3]); worst > 2 {
				t.Errorf("%v, grey %v: off by %v levels", size, grey, worst)
			}
		}
	}
}

// The files hold a generated pattern, in the codings that image/jpeg cannot write.
func otherCodings(t testing.TB) map[string][]byte {
	paths, _ := filepath.Glob("testdata/*.jpg")
	files := map[string][]byte{}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files[filepath.Base(path)] = content
	}
	if len(files) == 0 {
		t.Fatal("no files")
	}
	return files
}

func TestOtherCodings(t *testing.T) {
	files := otherCodings(t)
	for name, content := range files {
		if worst := worstError(t, content, 2, 2); worst > 2 {
			t.Errorf("%s: off by %v levels", name, worst)
		}
	}
	if _, err := Means(files["progressive.jpg"], 32, 32); !errors.Is(err, ErrUnsuited) {
		t.Errorf("a small progressive picture gave %v", err)
	}
}

func TestTruncationIsAnError(t *testing.T) {
	for name, content := range otherCodings(t) {
		for end := range len(content) - 3 {
			if _, err := Means(content[:end], 2, 2); err == nil {
				t.Fatalf("%s: %d of %d bytes passed", name, end, len(content))
			}
		}
	}
}

func TestDamageNeverPanics(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for name, content := range otherCodings(t) {
		for at := range min(len(content), 1000) {
			for _, value := range []byte{0, 0xff, byte(random.Uint32())} {
				damaged := bytes.Clone(content)
				damaged[at] = value
				if means, err := Means(damaged, 2, 2); err == nil && len(means) != 12 {
					t.Fatalf("%s with byte %d set to %d gave %d levels", name, at, value, len(means))
				}
			}
		}
	}
}

func FuzzMeans(f *testing.F) {
	f.Add(encoded(20, 20, true))
	for _, content := range otherCodings(f) {
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		means, _ := Means(content, 2, 2)
		for _, level := range means {
			if !(level >= 0 && level <= 255) {
				t.Fatalf("a level of %v", level)
			}
		}
	})
}

func BenchmarkMeans(b *testing.B) {
	content := encoded(2000, 1500, false)
	b.SetBytes(int64(len(content)))
	for b.Loop() {
		if _, err := Means(content, 32, 32); err != nil {
			b.Fatal(err)
		}
	}
}
