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

func TestReadSparseTakesSciPysTypes(t *testing.T) {
	read := func(layout string, indices ...int32) (*Sparse, error) {
		var b bytes.Buffer
		archive := zip.NewWriter(&b)
		for name, content := range map[string][]byte{
			"format":  npy("|S3", "False", "()", []byte(layout)),
			"shape":   npy("<i8", "False", "(2,)", little([]int64{2, 4})),
			"indptr":  npy("<i4", "False", "(3,)", little([]int32{0, 2, 3})),
			"indices": npy("<i4", "False", "(3,)", little(indices)),
			"data":    npy("<f8", "False", "(3,)", little([]float64{1, -2, 0.5})),
		} {
			member, _ := archive.Create(name + ".npy") // a bytes.Buffer takes everything
			_, _ = member.Write(content)
		}
		_ = archive.Close()
		path := filepath.Join(t.TempDir(), "m.npz")
		if err := os.WriteFile(path, b.Bytes(), 0o600); err != nil {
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
