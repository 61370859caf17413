package vecfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var unknown = float32(math.NaN())

func mustSucceed(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// drain returns the layout and records of what Open or NewReader returned.
func drain(r *Reader, err error) (l Layout, records []Record, _ error) {
	if err != nil {
		return l, nil, err
	}
	for {
		record, err := r.Read()
		if errors.Is(err, io.EOF) {
			return r.Layout(), records, r.Close()
		} else if err != nil {
			return l, records, errors.Join(err, r.Close())
		}
		record.Vector = slices.Clone(record.Vector)
		records = append(records, record)
	}
}

func wantVectors(t *testing.T, name string, content []byte, options Options, want ...[]float32) {
	t.Helper()
	for way, in := range deliveries(content) {
		_, records, err := drain(NewReader(name, in, options))
		var got [][]float32
		for _, record := range records {
			got = append(got, record.Vector)
		}
		if err != nil || !sameRows(got, want) {
			t.Errorf("%s, %s: got %v, %v; want %v", name, way, got, err, want)
		}
	}
}

func wantRefusal(t *testing.T, name string, content []byte, options Options, want string) {
	t.Helper()
	for way, in := range deliveries(content) {
		if _, _, err := drain(NewReader(name, in, options)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s, %s: got error %v, want %q", name, way, err, want)
		}
	}
}

func pngOf(width int, pixels ...color.NRGBA) []byte {
	m := image.NewNRGBA(image.Rect(0, 0, width, len(pixels)/width))
	for i, c := range pixels {
		m.SetNRGBA(i%width, i/width, c)
	}
	var b bytes.Buffer
	_ = png.Encode(&b, m) // a bytes.Buffer takes everything
	return b.Bytes()
}

func grey(level uint8) color.NRGBA { return color.NRGBA{level, level, level, 255} }

func TestPictureValues(t *testing.T) {
	colour := pngOf(2, color.NRGBA{255, 0, 0, 255}, color.NRGBA{9, 9, 9, 0}, color.NRGBA{0, 0, 0, 51}, grey(7))
	wantVectors(t, "f", colour, Options{}, []float32{255, 0, 0, unknown, unknown, unknown, 204, 204, 204, 7, 7, 7})
	wantVectors(t, "f", colour, Options{Picture: Picture{2, 2, 1}}, []float32{0.299 * 255, unknown, 204, 7})
	plain := pngOf(1, grey(1), grey(200))
	wantVectors(t, "f", plain, Options{}, []float32{1, 200})
	wantVectors(t, "f", plain, Options{Picture: Picture{1, 2, 3}}, []float32{1, 1, 1, 200, 200, 200})
	wantRefusal(t, "f", plain, Options{Picture: Picture{2, 1, 1}}, "is 1 × 2, but the others are 2 × 1")
	wantRefusal(t, "f", plain[:len(plain)-5], Options{}, "truncated")
}

func TestJPEGAndGIF(t *testing.T) {
	var b bytes.Buffer
	m := image.NewRGBA(image.Rect(0, 0, 2, 1))
	copy(m.Pix, []byte{90, 90, 90, 255, 90, 90, 90, 255})
	mustSucceed(t, jpeg.Encode(&b, m, &jpeg.Options{Quality: 100}))
	wantVectors(t, "f", b.Bytes(), Options{}, []float32{90, 90})

	b.Reset()
	frame := image.NewPaletted(image.Rect(1, 0, 3, 1), color.Palette{color.Transparent, grey(40)})
	frame.Pix[1] = 1
	mustSucceed(t, gif.EncodeAll(&b, &gif.GIF{Image: []*image.Paletted{frame}, Delay: []int{0}, Config: image.Config{Width: 3, Height: 1}}))
	wantVectors(t, "f", b.Bytes(), Options{}, []float32{unknown, unknown, 40})
}

func TestAbsurdPicture(t *testing.T) {
	b := pngOf(1, grey(0))
	copy(b[16:], pack(binary.BigEndian, []uint32{500_000, 500_000}))
	binary.BigEndian.PutUint32(b[29:], crc32.ChecksumIEEE(b[12:29]))
	wantRefusal(t, "f", b, Options{}, "500000 × 500000 is over the limit")
	wantRefusal(t, "f", b, Options{Picture: Picture{1, 1, 1}}, "is 500000 × 500000, but")
}

func TestFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	save := func(path string, content []byte) {
		mustSucceed(t, os.MkdirAll(filepath.Dir(path), 0o700))
		mustSucceed(t, os.WriteFile(path, content, 0o600))
	}
	check := func(want ...Record) {
		t.Helper()
		l, got, err := drain(Open("./p/", Options{}))
		same := slices.EqualFunc(got, want, func(a, b Record) bool { return a.ID == b.ID && slices.Equal(a.Vector, b.Vector) })
		if err != nil || !same || l.Rows != len(want) || l.Picture != (Picture{1, 1, len(want[0].Vector)}) {
			t.Errorf("got %+v, %v, %v; want %v", l, got, err, want)
		}
	}
	for _, path := range []string{"p/notes.txt", "p/._b.png", "p/.cache/a.png"} {
		save(path, []byte("no picture"))
	}
	if _, err := Open("p", Options{}); !errors.Is(err, errNoPictures) {
		t.Errorf("got %v", err)
	}
	save("p/b.PNG", pngOf(1, grey(2)))
	save("p/a/z.png", pngOf(1, grey(1)))
	check(Record{ID: "p/a/z.png", Vector: []float32{1}}, Record{ID: "p/b.PNG", Vector: []float32{2}})
	save("p/b.PNG", pngOf(1, color.NRGBA{2, 3, 4, 255}))
	check(Record{ID: "p/a/z.png", Vector: []float32{1, 1, 1}}, Record{ID: "p/b.PNG", Vector: []float32{2, 3, 4}})
	save("p/c.png", pngOf(2, grey(1), grey(2)))
	if _, _, err := drain(Open("p", Options{})); err == nil || !strings.Contains(err.Error(), `c.png": the picture is 2 × 1, but the others are 1 × 1`) {
		t.Errorf("got %v", err)
	}
}

func FuzzPicture(f *testing.F) {
	fuzzNamed(f, "f", pngOf(2, grey(1), color.NRGBA{1, 2, 3, 4}), []byte("GIF89a\x01\x00\x01\x00"), []byte("\xff\xd8\xff\xe0"))
}

// fuzzNamed requires of a file with this name that every row fits the layout, and that an error is one line.
func fuzzNamed(f *testing.F, name string, seeds ...[]byte) {
	for _, seed := range seeds {
		f.Add(seed, false)
	}
	f.Fuzz(func(t *testing.T, content []byte, transpose bool) {
		r, err := NewReader(name, seekable(content), Options{Transpose: transpose})
		if err == nil {
			defer func() { mustSucceed(t, r.Close()) }()
		}
		for row := 0; err == nil && row < 1000; row++ {
			var record Record
			if record, err = r.Read(); err == nil && (len(record.Vector) != r.Layout().Dim || len(record.Vector) > MaxDim) {
				t.Fatalf("a row of %d values in %+v", len(record.Vector), r.Layout())
			}
		}
		if err != nil && strings.ContainsAny(err.Error(), "\n\r\x1b") {
			t.Fatalf("control character in %q", err)
		}
	})
}
