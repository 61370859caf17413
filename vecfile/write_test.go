package vecfile_test

import (
	"context"
	"errors"
	"image/color"
	"image/png"
	"io"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/flymem/flymem/vecfile"
)

func writeAll(t *testing.T, name string, options vecfile.WriteOptions, records ...vecfile.Record) (path string, leftOut []string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), name)
	leftOut, err := vecfile.WriteFile(t.Context(), path, options, func(w *vecfile.Writer) (err error) {
		for _, record := range records {
			err = errors.Join(err, w.Write(record))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return path, leftOut
}

func readBack(t *testing.T, path string, columns ...string) (records []vecfile.Record) {
	t.Helper()
	r, err := vecfile.Open(path, vecfile.Options{Columns: columns})
	for err == nil {
		var record vecfile.Record
		if record, err = r.Read(); err == nil {
			record.Vector = slices.Clone(record.Vector)
			records = append(records, record)
		}
	}
	if !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	if err := r.Close(); err != nil {
		t.Fatal(err)
	}
	return records
}

func awkwardRecords() []vecfile.Record {
	records := []vecfile.Record{
		{ID: "9007199254740993", Vector: []float32{0.1, math.MaxFloat32}, Meta: map[string]any{
			"s": "=1,\"x\"\n", "b": false, "i": int64(math.MinInt64), "f": 2.0, "l": []string{"a", ""},
			"t": time.Date(2024, 5, 6, 7, 8, 9, 10, time.UTC),
		}},
		{ID: "007", Vector: []float32{math.SmallestNonzeroFloat32, -3}},
		{ID: "'=Zoë\x1b", Vector: []float32{1e-7, 1 << 25}, Meta: map[string]any{"s": "", "l": []string{}}},
	}
	for i := range 5000 { // enough for several batches
		records = append(records, vecfile.Record{ID: "r" + strconv.Itoa(i), Vector: []float32{float32(i), 0.5}})
	}
	records[len(records)-1].Meta = map[string]any{"a late field": true}
	return records
}

func TestWrittenRecordsComeBackTheSame(t *testing.T) {
	mixed := append(awkwardRecords(), vecfile.Record{ID: "mixed", Vector: []float32{1, 2}, Meta: map[string]any{
		"i": "text", "t": time.Date(1500, 1, 2, 3, 4, 5, 6, time.FixedZone("", 3600)),
	}})
	for _, name := range []string{"a.jsonl", "a.jsonl.zst", "a.json", "A.JSON.GZ", "a.parquet"} {
		for _, want := range [][]vecfile.Record{awkwardRecords(), mixed} {
			path, leftOut := writeAll(t, name, vecfile.WriteOptions{}, want...)
			got := readBack(t, path)
			if len(got) != len(want) || len(leftOut) > 0 {
				t.Fatalf("%s holds %d of %d records, and leaves out %q", name, len(got), len(want), leftOut)
			}
			for i := range want {
				if !reflect.DeepEqual(got[i], want[i]) {
					t.Fatalf("%s: got %#v, want %#v", name, got[i], want[i])
				}
			}
		}
	}
}

func TestOtherFormatsSayWhatTheyLeaveOut(t *testing.T) {
	want := awkwardRecords()
	for name, missing := range map[string]string{
		"a.npy": "ids, metadata", "a.npy.gz": "ids, metadata", "a.csv": "the types of metadata", "a.tsv.zst": "the types of metadata",
	} {
		path, leftOut := writeAll(t, name, vecfile.WriteOptions{}, want...)
		var columns []string
		if !strings.Contains(name, "npy") {
			columns = []string{"v0", "v1"}
		}
		same := slices.EqualFunc(readBack(t, path, columns...), want, func(got, want vecfile.Record) bool {
			return slices.Equal(got.Vector, want.Vector) && (got.ID == want.ID || strings.HasPrefix(missing, "ids"))
		})
		if !same || strings.Join(leftOut, ", ") != missing {
			t.Errorf("%s: the same rows: %v; leaves out %q", name, same, leftOut)
		}
	}
}

func TestNPYHeaderCountsTheRows(t *testing.T) {
	for _, rows := range []int{0, 1, 700} {
		want := make([]vecfile.Record, rows)
		for i := range want {
			want[i].Vector = slices.Repeat([]float32{float32(i)}, 300)
		}
		for _, name := range []string{"a.npy", "a.npy.gz", "a.npy.zst"} {
			path, _ := writeAll(t, name, vecfile.WriteOptions{}, want...)
			if rows == 0 {
				if data, _ := os.ReadFile(path); name == "a.npy" && (len(data) != 128 || !strings.Contains(string(data), "(0, 0)")) {
					t.Errorf("no rows give %q", data)
				}
			} else if !slices.EqualFunc(readBack(t, path), want, func(a, b vecfile.Record) bool { return slices.Equal(a.Vector, b.Vector) }) {
				t.Errorf("%s of %d rows has others", name, rows)
			}
		}
	}
}

func TestWrittenCSVKeepsMetadataOutOfTheVector(t *testing.T) {
	want := vecfile.Record{ID: "a", Vector: []float32{1, 2}, Meta: map[string]any{"year": int64(2024), "v2": 0.5, "at": "[3, 4]", "id": "b"}}
	for _, columns := range [][]string{nil, {"width", "height"}, {"id", "meta.year"}} {
		path, _ := writeAll(t, "a.csv", vecfile.WriteOptions{Columns: columns}, want)
		if got := readBack(t, path); !reflect.DeepEqual(got, []vecfile.Record{want}) {
			t.Errorf("with columns %q: got %v", columns, got)
		}
	}
}

func TestWrittenCSVHoldsNoFormula(t *testing.T) {
	path, _ := writeAll(t, "a.csv", vecfile.WriteOptions{Columns: []string{"@x", "y"}},
		vecfile.Record{ID: "=1+1", Vector: []float32{-1, float32(math.NaN())}, Meta: map[string]any{"id": "''-a", "y": int64(-2)}},
		vecfile.Record{ID: "'a", Vector: []float32{0, 0.5}, Meta: map[string]any{"id": "\t+a", "y": []string{"a;=b"}}})
	want := "id,'@x,y,meta.id,meta.y\n'=1+1,-1,,'''-a,-2\n'a,0,0.5,\"'\t+a\",\"[\"\"a;=b\"\"]\"\n"
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestWrittenPictures(t *testing.T) {
	grey, blank := func(v uint8) color.NRGBA { return color.NRGBA{v, v, v, 255} }, color.NRGBA{}
	gap := grey(128)
	for name, c := range map[string]struct {
		options vecfile.WriteOptions
		vectors [][]float32
		width   int
		want    []color.NRGBA
	}{
		"bytes":  {vectors: [][]float32{{0, 7, 200, float32(math.NaN())}}, width: 2, want: []color.NRGBA{grey(0), grey(7), grey(200), blank}},
		"shares": {vectors: [][]float32{{0, 0.2, 1, 1}}, width: 2, want: []color.NRGBA{grey(0), grey(51), grey(255), grey(255)}},
		"a sheet of signs": {vectors: [][]float32{{-1}, {1}, {0.5}}, width: 3, want: []color.NRGBA{
			grey(0), gap, grey(255), gap, gap, gap, grey(191), gap, gap,
		}},
		"colour": {
			vecfile.WriteOptions{Picture: vecfile.Picture{Width: 1, Height: 2, Channels: 3}},
			[][]float32{{1, 2, 3, 4, 5, 6}}, 1, []color.NRGBA{{1, 2, 3, 255}, {4, 5, 6, 255}},
		},
		"colour with a gap": {
			vecfile.WriteOptions{Picture: vecfile.Picture{Width: 1, Height: 2, Channels: 3}, Across: 2},
			[][]float32{{1, 2, 3, 4, float32(math.Inf(1)), 6}, {9, 8, 7, 6, 5, 4}}, 3,
			[]color.NRGBA{{1, 2, 3, 255}, gap, {9, 8, 7, 255}, blank, gap, {6, 5, 4, 255}},
		},
		"grey with opacity": {
			vecfile.WriteOptions{Picture: vecfile.Picture{Width: 1, Height: 1, Channels: 2}, Across: 1},
			[][]float32{{7, 100}, {9, 255}}, 1, []color.NRGBA{{7, 7, 7, 100}, gap, grey(9)},
		},
		"colour with opacity": {
			vecfile.WriteOptions{Picture: vecfile.Picture{Width: 2, Height: 1, Channels: 4}},
			[][]float32{{1, 2, 3, 4, 5, 6, 7, 8}}, 2, []color.NRGBA{{1, 2, 3, 4}, {5, 6, 7, 8}},
		},
	} {
		var records []vecfile.Record
		for _, vector := range c.vectors {
			records = append(records, vecfile.Record{Vector: vector})
		}
		path, _ := writeAll(t, "a.png", c.options, records...)
		content, _ := os.ReadFile(path)
		picture, err := png.Decode(strings.NewReader(string(content)))
		if err != nil {
			t.Fatal(err)
		}
		var got []color.NRGBA
		size := picture.Bounds().Size()
		for i := range size.X * size.Y {
			got = append(got, color.NRGBAModel.Convert(picture.At(i%size.X, i/size.X)).(color.NRGBA))
		}
		if size.X != c.width || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v pixels: %v", name, size, got)
		}
	}
}

func TestAFullSheetSaysSo(t *testing.T) {
	_, leftOut := writeAll(t, "a.png", vecfile.WriteOptions{Across: 1}, slices.Repeat([]vecfile.Record{{Vector: []float32{1}}}, 4100)...)
	if !slices.Contains(leftOut, "the 4 pictures after the first 4096") {
		t.Errorf("left out: %q", leftOut)
	}
}

func TestAFailedWriteLeavesTheOldFile(t *testing.T) {
	for _, name := range []string{"a.npy", "a.csv.gz", "a.jsonl.zst", "a.parquet", "a.png"} {
		path, _ := writeAll(t, name, vecfile.WriteOptions{}, vecfile.Record{Vector: []float32{1}})
		before, _ := os.ReadFile(path)
		for _, cause := range []error{io.ErrUnexpectedEOF, context.Canceled} {
			ctx, cancel := context.WithCancel(t.Context())
			_, err := vecfile.WriteFile(ctx, path, vecfile.WriteOptions{}, func(w *vecfile.Writer) error {
				err := w.Write(vecfile.Record{Vector: []float32{0}})
				if errors.Is(cause, context.Canceled) {
					cancel()
					return err
				}
				return cause
			})
			cancel()
			after, _ := os.ReadFile(path)
			if entries, _ := os.ReadDir(filepath.Dir(path)); !errors.Is(err, cause) || len(entries) != 1 || !slices.Equal(before, after) {
				t.Errorf("%s: got %v, and the folder holds %v", name, err, entries)
			}
		}
	}
}

func TestWritingKeepsLinksAndPrivacy(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix permissions")
	}
	path, _ := writeAll(t, "a.json", vecfile.WriteOptions{}, vecfile.Record{Vector: []float32{1}})
	link := filepath.Join(t.TempDir(), "link.json")
	if err := errors.Join(os.Chmod(path, 0o600), os.Symlink(path, link)); err != nil {
		t.Fatal(err)
	}
	_, err := vecfile.WriteFile(t.Context(), link, vecfile.WriteOptions{}, func(*vecfile.Writer) error { return nil })
	if info, _ := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 || info.Size() != int64(len("[]\n")) {
		t.Errorf("got %v, and a file of mode %v and size %d", err, info.Mode(), info.Size())
	}
}
