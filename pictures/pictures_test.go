package pictures_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/pictures"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func paint(m *image.RGBA, r image.Rectangle, c color.Color) *image.RGBA {
	draw.Draw(m, r, image.NewUniform(c), image.Point{}, draw.Src)
	return m
}

// scene draws the same coloured boxes for a seed at any width, lighter by so many levels.
func scene(seed uint64, width, lighter int) *image.RGBA {
	random, m := rand.New(rand.NewPCG(seed, 1)), image.NewRGBA(image.Rect(0, 0, width, width*3/4))
	level := func() uint8 { return uint8(min(random.IntN(256)+lighter, 255)) }
	paint(m, m.Rect, color.Gray{level()})
	for range 60 {
		x, y := random.IntN(80), random.IntN(60)
		r := image.Rect(x-8, y-8, x+random.IntN(12), y+random.IntN(12))
		paint(m, image.Rectangle{r.Min.Mul(width).Div(80), r.Max.Mul(width).Div(80)}, color.RGBA{level(), level(), level(), 255})
	}
	return m
}

func save(path string, m image.Image) {
	var b bytes.Buffer
	if filepath.Ext(path) == ".png" {
		must(0, png.Encode(&b, m))
	} else {
		must(0, jpeg.Encode(&b, m, nil))
	}
	must(0, os.MkdirAll(filepath.Dir(path), 0o700))
	must(0, os.WriteFile(path, b.Bytes(), 0o600))
}

// album moves to a new folder, in which p holds count scenes.
func album(t *testing.T, count int) *flymem.Memory {
	t.Chdir(t.TempDir())
	for i := range count {
		save(fmt.Sprintf("p/%d.jpg", i), scene(uint64(i), 320, 0))
	}
	memory := must(flymem.New(flymem.Options{}))
	t.Cleanup(func() { _ = memory.Close() })
	return memory
}

func add(t *testing.T, memory *flymem.Memory, paths ...string) pictures.Report {
	return must(pictures.Add(t.Context(), memory, paths, pictures.AddOptions{}))
}

func want(t *testing.T, what string, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("%s: got %v, want %s", what, got, want)
	}
}

func groups(t *testing.T, memory *flymem.Memory) (all [][]string) {
	found, _, err := pictures.Dupes(t.Context(), memory, flymem.DupesOptions{})
	for _, g := range must(found, err) {
		ids := []string{g.Keep}
		for _, hit := range g.Dupes {
			if ids = append(ids, hit.ID); hit.Distance > g.Within {
				t.Errorf("%s is at %v, beyond %v", hit.ID, hit.Distance, g.Within)
			}
		}
		slices.Sort(ids[1:])
		all = append(all, ids)
	}
	return all
}

func TestAddSkipsWhatIsNoPicture(t *testing.T) {
	memory := album(t, 2)
	save("p/.hidden/a.jpg", scene(5, 80, 0))
	save("p/below/no extension", scene(6, 80, 0))
	save("p/clear.png", image.NewRGBA(image.Rect(0, 0, 50, 50)))
	must(0, os.WriteFile("p/cut.jpg", must(os.ReadFile("p/0.jpg"))[:2000], 0o600))
	must(0, os.WriteFile("p/notes.txt", []byte("BMI"), 0o600))
	must(0, errors.Join(os.Symlink("1.jpg", "p/0 link.jpg"), os.Symlink("..", "p/loop"), os.Symlink("none", "p/none.jpg")))
	report := add(t, memory, "p")
	want(t, "added", report.Added, "4")
	want(t, "skipped", report.Skipped, "[{p/0 link.jpg the same file as p/1.jpg} {p/cut.jpg the file is truncated} {p/loop a link to a folder} "+
		"{p/none.jpg no such file or directory} {p/notes.txt not a JPEG, PNG, GIF, WebP, BMP or TIFF picture}]")
	want(t, "transparent", slices.Min(must(memory.Get(t.Context(), "p/clear.png")).Vector), "255")

	save("new.jpg", scene(7, 80, 0))
	_, err := pictures.Add(t.Context(), memory, []string{"new.jpg", "p/cut.jpg"}, pictures.AddOptions{})
	want(t, "a named file", err, "p/cut.jpg: the file is truncated")
	want(t, "count", must(memory.Info()).Count, "4")
}

// closing is a memory that is closed as soon as a batch has begun.
type closing struct{ *flymem.Memory }

func (m closing) Begin(ctx context.Context) (*flymem.Batch, error) {
	batch, err := m.Memory.Begin(ctx)
	return batch, errors.Join(err, m.Close())
}

func TestAFailedStoreIsNotBlamedOnPictures(t *testing.T) {
	report, err := pictures.Add(t.Context(), closing{album(t, 2)}, []string{"p"}, pictures.AddOptions{})
	want(t, "closed", errors.Is(err, flymem.ErrClosed), "true")
	want(t, "skipped", report.Skipped, "[]")
}

func TestAddingAgainReadsWhatChanged(t *testing.T) {
	memory := album(t, 4)
	add(t, memory, "p")
	save("p/1.jpg", scene(11, 240, 0))
	save("p/4.jpg", scene(4, 240, 0))
	must(0, os.Rename("p/2.jpg", "p/moved.jpg"))
	report := add(t, memory, "p")
	want(t, "again", []any{report.Sources, report.Added, report.Replaced, report.Gone}, "[[{ 3 2 0}] 2 1 [p/2.jpg]]")
	want(t, "a moved file is no copy", groups(t, memory), "[]")
	report = must(pictures.Add(t.Context(), memory, []string{must(filepath.Abs("p"))}, pictures.AddOptions{Prune: true}))
	want(t, "by another name", []any{report.Sources, report.Added, report.Deleted}, "[[{ 0 5 0}] 0 1]")
}

func TestShapes(t *testing.T) {
	album(t, 0)
	save("grey/a.png", image.NewGray(image.Rect(0, 0, 40, 30)))
	save("colour/a.png", scene(1, 40, 0))
	save("other/a.png", scene(1, 44, 0))
	for shape, folders := range map[string][]string{"{40 30 1}": {"grey"}, "{40 30 3}": {"grey", "colour"}, "{32 32 3}": {"colour", "other"}} {
		want(t, "shape", add(t, must(flymem.New(flymem.Options{})), folders...).Picture, shape)
	}
	memory := must(flymem.New(flymem.Options{}))
	must(pictures.Add(t.Context(), memory, []string{"grey"}, pictures.AddOptions{Width: 16, Height: 12}))
	want(t, "kept", add(t, memory, "other").Picture, "{16 12 3}")
	_, err := pictures.Add(t.Context(), memory, []string{"colour"}, pictures.AddOptions{Width: 8, Height: 8})
	want(t, "another size", err, "the store's pictures are 16 × 12, not 8 × 8")
}

func TestDupesAreCopiesOfTheLargest(t *testing.T) {
	memory := album(t, 20)
	save("p/burst.jpg", paint(scene(3, 320, 0), image.Rect(100, 100, 115, 115), color.White))
	save("p/sky.png", paint(scene(0, 80, 0), image.Rect(0, 0, 80, 80), color.Gray{200}))
	save("p/haze.png", paint(scene(0, 80, 0), image.Rect(0, 0, 80, 80), color.Gray{201}))
	add(t, memory, "p")
	want(t, "without copies", groups(t, memory), "[]")
	save("q/small.jpg", scene(1, 80, 0))
	save("q/light.jpg", scene(1, 160, 15))
	save("q/large.png", scene(2, 640, 0))
	add(t, memory, "q")
	want(t, "with", groups(t, memory), "[[p/1.jpg q/light.jpg q/small.jpg] [q/large.png p/2.jpg]]")
	must(0, os.Remove("p/1.jpg"))
	want(t, "without the one to keep", groups(t, memory), "[[q/large.png p/2.jpg] [q/light.jpg q/small.jpg]]")
}

func TestRecallSeesThroughPaint(t *testing.T) {
	memory, random := album(t, 20), rand.New(rand.NewPCG(1, 1))
	save("p/0 small.jpg", scene(0, 160, 0))
	add(t, memory, "p")
	recall := func(cue image.Image, mask string) string {
		save("cue.jpg", cue)
		answer := must(pictures.Recall(t.Context(), memory, "cue.jpg", mask))
		return string(answer.Status) + " " + answer.ID
	}
	for i := range 30 {
		quarter := image.Rect(0, 0, 80, 60).Add(image.Pt(random.IntN(80), random.IntN(60)))
		expected := fmt.Sprintf("match p/%d.jpg", i)
		if i >= 20 {
			expected = "unknown "
		}
		want(t, "painted", recall(paint(scene(uint64(i), 160, i%2*10), quarter, color.Gray{uint8(i % 3 * 127)}), ""), expected)
	}
	most, mask := image.Rect(0, 0, 320, 180), image.NewRGBA(image.Rect(0, 0, 4, 4))
	save("mask.png", paint(paint(mask, mask.Rect, color.Black), image.Rect(0, 0, 4, 3), color.White))
	want(t, "masked", recall(paint(scene(5, 320, 0), most, color.White), "mask.png"), "match p/5.jpg")
}

func TestWriteOriginal(t *testing.T) {
	memory := album(t, 2)
	add(t, memory, "p")
	var b bytes.Buffer
	must(0, pictures.WriteOriginal(t.Context(), &b, memory, "p/0.jpg"))
	original := must(jpeg.Decode(bytes.NewReader(must(os.ReadFile("p/0.jpg")))))
	expected := image.NewRGBA(original.Bounds())
	if draw.Draw(expected, expected.Rect, original, image.Point{}, draw.Src); !bytes.Equal(must(png.Decode(&b)).(*image.RGBA).Pix, expected.Pix) {
		t.Error("the pixels are not the original's")
	}
	must(0, os.Rename("p/1.jpg", "p/0.jpg"))
	for _, id := range []string{"p/0.jpg", "p/1.jpg"} {
		if err := pictures.WriteOriginal(t.Context(), &b, memory, id); !errors.Is(err, pictures.ErrGone) {
			t.Errorf("%s: got %v", id, err)
		}
	}
}

func TestARenamedFolderIsAddedAgain(t *testing.T) {
	memory := album(t, 2)
	add(t, memory, "p")
	must(0, os.Rename("p", "q"))
	want(t, "gone", add(t, memory, "q").Gone, "[p/0.jpg p/1.jpg]")
	want(t, "copies", groups(t, memory), "[]")
	want(t, "the old record's original", pictures.WriteOriginal(t.Context(), io.Discard, memory, "p/1.jpg"), "<nil>")
	must(pictures.Add(t.Context(), memory, []string{"q"}, pictures.AddOptions{Prune: true}))
	want(t, "pruned", must(memory.Info()).Count, "2")
}

func TestGradients(t *testing.T) {
	memory := album(t, 0)
	gradient := func(width int, gain, offset float64) *image.RGBA {
		m := image.NewRGBA(image.Rect(0, 0, width, width))
		for y := range width {
			level := func(top float64) uint8 { return uint8(gain*(top+40*float64(y)/float64(width)) + offset) }
			paint(m, image.Rect(0, y, width, y+1), color.RGBA{level(60), level(110), level(170), 255})
		}
		return m
	}
	save("p/sky.jpg", gradient(320, 1, 0))
	save("p/lower.jpg", gradient(320, 1, 12))
	save("p/bird.jpg", paint(gradient(320, 1, 0), image.Rect(100, 100, 104, 104), color.Black))
	save("p/small.jpg", gradient(160, 1, 0))
	save("p/light.jpg", gradient(240, 1.08, 0))
	add(t, memory, "p")
	want(t, "copies", groups(t, memory), "[[p/sky.jpg p/light.jpg p/small.jpg]]")
}
