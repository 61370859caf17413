package vecfile

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
)

func parquetOf[T any](t testing.TB, rows []T, options ...parquet.WriterOption) []byte {
	var b bytes.Buffer
	mustSucceed(t, parquet.Write(&b, rows, options...))
	return b.Bytes()
}

type parquetRow struct {
	ID     int64     `parquet:"id,delta"`
	Vector []float32 `parquet:"embedding,list"`
	Title  string    `parquet:"title,delta"`
	Kind   string    `parquet:"kind,dict"`
	Score  *float64  `parquet:"score,optional"`
	Source struct {
		Seen bool      `parquet:"seen"`
		At   time.Time `parquet:"at,timestamp(microsecond)"`
	} `parquet:"source"`
	Meta struct {
		ID   uint32   `parquet:"id"`
		Tags []string `parquet:"tags,list"`
	} `parquet:"meta"`
}

func parquetRows(n int) (rows []parquetRow, records []Record) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range n {
		row := parquetRow{ID: int64(random.Uint64()), Title: fmt.Sprint("title ", i), Kind: fmt.Sprint(i % 3)}
		for range 20 {
			row.Vector = append(row.Vector, random.Float32())
		}
		row.Source.Seen, row.Source.At = i%3 == 0, time.UnixMicro(random.Int64N(2e15)-1e15).UTC()
		row.Meta.ID, row.Meta.Tags = random.Uint32(), []string{"a", "b"}[:i%3]
		meta := map[string]any{"title": row.Title, "kind": row.Kind, "source.seen": row.Source.Seen, "source.at": row.Source.At,
			"id": int64(row.Meta.ID), "tags": row.Meta.Tags}
		if i%4 != 0 {
			row.Score, meta["score"] = new(float64(i)), float64(i)
		}
		rows, records = append(rows, row), append(records, Record{fmt.Sprint(row.ID), row.Vector, meta})
	}
	return rows, records
}

var parquetCodecs = []compress.Codec{&parquet.Uncompressed, &parquet.Snappy, &parquet.Gzip, &parquet.Zstd, &parquet.Lz4Raw, &parquet.Brotli}

func TestParquetRecords(t *testing.T) {
	rows, want := parquetRows(300)
	for i, codec := range parquetCodecs {
		b := parquetOf(t, rows, parquet.Compression(codec), parquet.DataPageVersion(1+i%2), parquet.PageBufferSize(1000), parquet.MaxRowsPerRowGroup(200))
		for way, in := range deliveries(b) {
			l, got, err := drain(NewReader("f", in, Options{}))
			if err != nil || !reflect.DeepEqual(got, want) || l.ID != "id" || l.Rows != len(want) || l.Dim != 20 {
				t.Fatalf("%v, %s: got %+v, %v, %v; want %v", codec, way, l, got[:min(len(got), 1)], err, want[0])
			}
		}
	}
}

func TestParquetColumns(t *testing.T) {
	type row struct {
		A *float64 `parquet:"a,optional"`
		B int32    `parquet:"b,dict"`
		C float32  `parquet:"c,split"`
		D int64    `parquet:"d,decimal(2:10)"`
		E string   `parquet:"e"`
	}
	b := parquetOf(t, []row{{new(1.0), -2, 3, -425, "x"}, {nil, 5, 6, 700, "y"}})
	wantVectors(t, "f", b, Options{}, []float32{1, -2, 3, -4.25}, []float32{unknown, 5, 6, 7})
	wantVectors(t, "f", b, Options{Expected: []string{"c", "b"}}, []float32{3, -2}, []float32{6, 5})
	wantRefusal(t, "f", b, Options{Columns: []string{"e"}}, `column "e" holds no numbers`)
	wantRefusal(t, "f", b[:len(b)-1], Options{}, "truncated")
	wantRefusal(t, "f", parquetOf(t, []row{{}, {A: new(1e300)}}), Options{}, `row 1: column "a" is 1e+300`)
}

func TestParquetLists(t *testing.T) {
	type row struct {
		V []*float32 `parquet:"v,list,optional"`
	}
	one := new(float32(1))
	wantVectors(t, "f", parquetOf(t, []row{{nil}, {[]*float32{one, nil}}}), Options{}, []float32{unknown, unknown}, []float32{1, unknown})
	wantRefusal(t, "f", parquetOf(t, []row{{[]*float32{one}}, {[]*float32{one, one}}}), Options{}, `row 1: column "v": has 2 values`)
	wantRefusal(t, "f", parquetOf(t, []row{{make([]*float32, MaxDim+1)}}), Options{}, "over the limit")
}

func TestParquetExportReadsBack(t *testing.T) {
	moment := time.Unix(1e9, 5).UTC()
	typed := []Record{
		{"a", []float32{1, 2}, map[string]any{"id": int64(1), "vector": 2.0, "a.b": "", "on": false, "at": moment, "tags": []string{}}},
		{"b", []float32{3, 4}, nil},
	}
	mixed := append(slices.Clone(typed), Record{"c", []float32{5, 6}, map[string]any{"id": "one", "tags": []string{"x", ""}}})
	for _, want := range [][]Record{typed, mixed} {
		path := filepath.Join(t.TempDir(), "f.parquet")
		_, err := WriteFile(t.Context(), path, WriteOptions{}, func(w *Writer) (err error) {
			for _, record := range want {
				err = errors.Join(err, w.Write(record))
			}
			return err
		})
		mustSucceed(t, err)
		if _, got, err := drain(Open(path, Options{})); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
	}
}

// TestParquetFalseClaims writes the largest count that Parquet allows over each part of a file.
func TestParquetFalseClaims(t *testing.T) {
	rows, _ := parquetRows(2)
	sound := parquetOf(t, rows, parquet.DataPageVersion(1))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for at := range len(sound) - 8 {
		b := slices.Clone(sound)
		copy(b[at:], "\xfe\xff\xff\xff\x07")
		if _, records, err := drain(NewReader("f", seekable(b), Options{})); err == nil && len(records) != len(rows) {
			t.Fatalf("byte %d: %d rows", at, len(records))
		}
	}
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > uint64(len(sound))*(bufferSize+100<<10) {
		t.Errorf("allocated %d bytes for %d files", used, len(sound))
	}
}

func FuzzParquet(f *testing.F) {
	rows, _ := parquetRows(3)
	var seeds [][]byte
	for i, codec := range parquetCodecs {
		seeds = append(seeds, parquetOf(f, rows, parquet.Compression(codec), parquet.DataPageVersion(2-i%2)))
	}
	type wide struct {
		A *float64 `parquet:"a,optional,dict"`
		B int64    `parquet:"b,decimal(2:10)"`
	}
	fuzzNamed(f, "f", append(seeds, parquetOf(f, []wide{{new(1.0), 2}, {nil, 3}}))...)
}
