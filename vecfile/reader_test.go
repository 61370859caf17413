package vecfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/flymem/flymem/internal/input"
)

var sample = npy("<f4", "False", "(3, 2)", little([]float32{1, 2, 3, 4, 5, 6}))

func TestOpen(t *testing.T) {
	path := filepath.Join(t.TempDir(), "any name")
	if _, err := Open(path, Options{}); !errors.Is(err, fs.ErrNotExist) || strings.Count(err.Error(), path) != 1 {
		t.Errorf("a missing file gives %v", err)
	}
	if err := os.WriteFile(path, gzipped(sample), 0o600); err != nil {
		t.Fatal(err)
	}
	r, err := Open(path, Options{})
	if err != nil {
		t.Fatal(err)
	}
	if got, want := r.Layout(), (Layout{Format: "npy", Dim: 2, Rows: 3, Confirmed: true}); !reflect.DeepEqual(got, want) || r.Name() != path {
		t.Errorf("%s has layout %+v, want %+v", r.Name(), got, want)
	}
	for row := range 5 {
		if _, err := r.Read(); errors.Is(err, io.EOF) != (row >= 3) {
			t.Errorf("read %d gives %v", row, err)
		}
	}
	if err := r.Close(); err != nil {
		t.Error(err)
	}
}

func TestReadingStartsAtTheCurrentOffset(t *testing.T) {
	in := strings.NewReader("skip" + string(npy("|u1", "True", "(2, 2)", []byte{1, 3, 2, 4})))
	if _, err := in.Seek(4, io.SeekStart); err != nil {
		t.Fatal(err)
	}
	if got, err := readAll(in); err != nil || !sameRows(got, [][]float32{{1, 2}, {3, 4}}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestRowsLongerThanTheBuffer(t *testing.T) {
	values := make([]float32, bufferSize)
	for i := range values {
		values[i] = float32(i)
	}
	wantRows(t, idx(0x0d, values, 2, bufferSize/2), values[:bufferSize/2], values[bufferSize/2:])
}

func TestGzipMembersAreJoined(t *testing.T) {
	got, err := readAll(seekable(slices.Concat(gzipped(sample[:20]), gzipped(nil), gzipped(sample[20:]))))
	if err != nil || !sameRows(got, [][]float32{{1, 2}, {3, 4}, {5, 6}}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestEveryCutIsTruncation(t *testing.T) {
	fortran := npy("|u1", "True", "(2, 2)", []byte{1, 3, 2, 4})
	for _, whole := range [][]byte{sample, fortran, idx(0x08, []uint8{1, 2, 3, 4}, 2, 2), gzipped(sample), gzipped(fortran)} {
		for length := len(npyMagic); length < len(whole); length++ {
			wantError(t, seekable(whole[:length]), "the file is truncated")
			wantError(t, piped(whole[:length]), "the file is truncated")
		}
	}
}

func TestDamage(t *testing.T) {
	cut, longer, compressed := sample[:len(sample)-1], append(slices.Clone(sample), 0), gzipped(sample)
	badChecksum, badBlock := slices.Clone(compressed), slices.Clone(compressed)
	badChecksum[len(badChecksum)-8]++
	badBlock[10] = 0xff
	for _, c := range []struct {
		in   io.Reader
		want string
	}{
		{seekable(nil), "f: the file is empty"},
		{seekable(gzipped(nil)), "f: the file is empty"},
		{seekable([]byte("\x01\x00\x02\x00")), "f: the format is not recognised"},
		{seekable(cut), "f: the header claims 3 rows of 2 values, but the file is truncated: it holds 23 of 24 bytes"},
		{piped(cut), "f: row 2: the file is truncated"},
		{seekable(longer), "unexpected bytes follow the last row: it holds 25 bytes, not 24"},
		{piped(longer), "f: unexpected bytes follow the last row"},
		{seekable(gzipped(longer)), "f: unexpected bytes follow the last row"},
		{seekable(append(compressed, "and then some"...)), "f: the gzip data is damaged: gzip: invalid header"},
		{seekable(badChecksum), "the gzip data is damaged: gzip: invalid checksum"},
		{seekable(badBlock), "f: the gzip data is damaged"},
	} {
		wantError(t, c.in, c.want)
	}
}

func TestFalseClaimsAllocateNothing(t *testing.T) {
	for _, order := range []string{"False", "True"} {
		for _, shape := range []string{"(1099511627776, 8)", "(8, 1099511627776)"} {
			for way, in := range deliveries(npy("<f4", order, shape, make([]byte, 20))) {
				var before, after runtime.MemStats
				runtime.ReadMemStats(&before)
				r, err := NewReader("f", in, Options{})
				if err == nil && way != "file" && !r.Layout().Confirmed {
					_, err = r.Read()
				}
				runtime.ReadMemStats(&after)
				if allocated := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, input.ErrTruncated) || allocated > 1<<20 {
					t.Errorf("%s, shape %s: error %v after allocating %d bytes", way, shape, err, allocated)
				}
			}
		}
	}
}

func BenchmarkRead(b *testing.B) {
	const rows, dim = 20000, 384
	for _, c := range [][2]string{{"<f4", "False"}, {"<f4", "True"}, {">f4", "False"}, {"<f2", "False"}, {"<f8", "False"}, {"|u1", "False"}} {
		content := npy(c[0], c[1], fmt.Sprintf("(%d, %d)", rows, dim), slices.Repeat([]byte{0x3c}, rows*dim*numbers[c[0][1:]].size))
		b.Run(c[0]+",fortran="+c[1], func(b *testing.B) {
			b.SetBytes(int64(len(content)))
			for b.Loop() {
				r, err := NewReader("f", seekable(content), Options{})
				for err == nil {
					_, err = r.Read()
				}
				if !errors.Is(err, io.EOF) {
					b.Fatal(err)
				}
			}
		})
	}
}
