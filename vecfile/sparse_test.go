package vecfile

import (
	"archive/zip"
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

var sparseNames = []string{"format", "shape", "indptr", "indices", "data"}

func sparseMembers(layout string, indices ...int32) [][]byte {
	return [][]byte{
		npy("|S3", "False", "()", []byte(layout)),
		npy("<i8", "False", "(2,)", little([]int64{2, 4})),
		npy("<i4", "False", "(3,)", little([]int32{0, 2, 3})),
		npy("<i4", "False", "(3,)", little(indices)),
		npy("<f8", "False", "(3,)", little([]float64{1, -2, 0.5})),
	}
}

func sparseFile(members ...[]byte) []byte {
	var b bytes.Buffer
	archive := zip.NewWriter(&b)
	for i, content := range members {
		member, _ := archive.CreateHeader(&zip.FileHeader{Name: sparseNames[i] + ".npy"}) // a bytes.Buffer takes everything
		_, _ = member.Write(content)
	}
	_ = archive.Close()
	return b.Bytes()
}

func FuzzSparse(f *testing.F) {
	m := sparseMembers("csr", 3, 0, 1)
	f.Add(m[0], m[1], m[2], m[3], m[4])
	f.Fuzz(func(t *testing.T, layout, shape, starts, indices, values []byte) {
		file := sparseFile(layout, shape, starts, indices, values)
		archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
		if err != nil {
			t.Fatal(err)
		}
		s, err := readSparse(&sparseReader{archive: archive})
		for row := 1; err == nil && row < len(s.Starts); row++ {
			for _, column := range s.Indices[s.Starts[row-1]:s.Starts[row]] {
				if int(column) >= s.Columns || len(s.Values) != len(s.Indices) {
					t.Fatalf("accepted %+v", s)
				}
			}
		}
	})
}

func TestReadSparseRefusesAHugeArray(t *testing.T) {
	file := sparseFile(sparseMembers("csr", 3, 0, 1)...)
	archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		t.Fatal(err)
	}
	archive.File[3].UncompressedSize64 = 1 << 40
	if _, err := readSparse(&sparseReader{archive: archive}); err == nil || !strings.Contains(err.Error(), "indices claims 1099511627776 bytes") {
		t.Errorf("got %v", err)
	}
}

func TestReadSparseTakesSciPysTypes(t *testing.T) {
	read := func(layout string, indices ...int32) (*Sparse, error) {
		path := filepath.Join(t.TempDir(), "m.npz")
		if err := os.WriteFile(path, sparseFile(sparseMembers(layout, indices...)...), 0o600); err != nil {
			t.Fatal(err)
		}
		return ReadSparse(path)
	}
	want := &Sparse{4, []int64{0, 2, 3}, []uint32{3, 0, 1}, []float32{1, -2, 0.5}}
	if got, err := read("csr", 3, 0, 1); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v, want %v", got, err, want)
	}
	if _, err := read("csc", 3, 0, 1); err == nil || !strings.Contains(err.Error(), "tocsr") {
		t.Errorf("compressed columns: got %v", err)
	}
	if _, err := read("csr", 4, 0, 1); err == nil || !strings.Contains(err.Error(), "m.npz: no column 4") {
		t.Errorf("an index past the columns: got %v", err)
	}
}
