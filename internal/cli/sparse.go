package cli

import (
	"archive/zip"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/flymem/flymem/flyhash"
	"github.com/flymem/flymem/internal/format"
	"github.com/flymem/flymem/internal/raw"
	"github.com/flymem/flymem/internal/vfs"
)

// sparseTags are tags as the CSR matrix that scipy.sparse.save_npz writes. It holds no ids.
type sparseTags struct {
	cells  []uint32
	values []float32
	ends   []int64
}

const npyHeaderSize = 128

func isSparsePath(path string) bool { return strings.EqualFold(filepath.Ext(path), ".npz") }

func (s *sparseTags) add(_ context.Context, _ *chunk, tags []flyhash.Tag) error {
	for _, tag := range tags {
		s.cells, s.values = append(s.cells, tag.Cells...), append(s.values, tag.Values...)
		for cell := uint32(0); len(s.cells) < len(s.values); cell++ { // a full expansion
			s.cells = append(s.cells, cell)
		}
		for len(s.values) < len(s.cells) {
			s.values = append(s.values, 1)
		}
		s.ends = append(s.ends, int64(len(s.cells)))
	}
	return nil
}

func (s *sparseTags) save(path string, cells int) error {
	return format.Replace(vfs.OS, path, 0o666, func(w io.Writer) error {
		archive := zip.NewWriter(w)
		put := func(name, kind, shape string, data []byte) error {
			member, err := archive.CreateHeader(&zip.FileHeader{Name: name + ".npy"})
			if err == nil {
				_, err = fmt.Fprintf(member, "\x93NUMPY\x01\x00\x76\x00%-117s\n", fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", kind, shape))
			}
			if err == nil {
				_, err = member.Write(data)
			}
			return err
		}
		stored := fmt.Sprint(len(s.cells), ",")
		return cmp.Or(
			put("indices", "<i4", stored, raw.Bytes(s.cells)),
			put("indptr", "<i8", fmt.Sprint(len(s.ends)+1, ","), raw.Bytes(append([]int64{0}, s.ends...))),
			put("format", "|S3", "", []byte("csr")),
			put("shape", "<i8", "2,", raw.Bytes([]int64{int64(len(s.ends)), int64(cells)})),
			put("data", "<f4", stored, raw.Bytes(s.values)),
			archive.Close())
	})
}

var errNotTags = errors.New("not a sparse matrix of tags as flymem hash writes it")

// readSparseRows passes each row of a file that save wrote to use, with a value for every cell.
func readSparseRows(path string, cells int, use func(name string, row []float32) error) error {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return err
	}
	defer func() { _ = archive.Close() }() // only read from
	member := func(name, kind string) []byte {
		data, readErr := fs.ReadFile(archive, name+".npy")
		if readErr != nil || len(data) < npyHeaderSize || binary.LittleEndian.Uint16(data[8:]) != 0x76 || !strings.Contains(string(data[:npyHeaderSize]), kind) {
			err = cmp.Or(readErr, errNotTags)
			return nil
		}
		return data[npyHeaderSize:]
	}
	indices, values := raw.As[uint32](member("indices", "<i4")), raw.As[float32](member("data", "<f4"))
	starts, shape := raw.As[int64](member("indptr", "<i8")), raw.As[int64](member("shape", "<i8"))
	if string(member("format", "|S3")) != "csr" || err != nil || len(shape) != 2 || len(indices) != len(values) {
		return cmp.Or(err, errNotTags)
	}
	if shape[1] != int64(cells) {
		return fmt.Errorf("the tags have %d cells, and the circuit %d", shape[1], cells)
	}
	for r := 0; r+1 < len(starts) && err == nil; r++ {
		row := make([]float32, cells)
		for i := starts[r]; i < starts[r+1]; i++ {
			if i < 0 || i >= int64(len(indices)) || indices[i] >= uint32(cells) {
				return errNotTags
			}
			row[indices[i]] = values[i]
		}
		err = use(fmt.Sprint(r), row)
	}
	return err
}
