package vecfile

import (
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/flymem/flymem/internal/raw"
)

// Sparse is a matrix in compressed rows, as scipy.sparse.save_npz stores one.
type Sparse struct {
	Columns int
	// Row r has Values[Starts[r]:Starts[r+1]], in the columns at the same places in Indices.
	Starts  []int64
	Indices []uint32
	Values  []float32
}

// maxSparseArray is the most bytes in one array of a sparse file, which is read whole.
const maxSparseArray = 4 << 30

var errSparse = errors.New("not a sparse matrix in compressed rows; save one with scipy.sparse.save_npz(FILE, matrix.tocsr())")

// Write writes an npz file for scipy.sparse.load_npz.
func (s *Sparse) Write(w io.Writer) error {
	archive := zip.NewWriter(w)
	put := func(name, descr, shape string, data []byte) error {
		member, err := archive.CreateHeader(&zip.FileHeader{Name: name + ".npy"})
		if err == nil {
			err = writeNPYHeader(member, descr, shape)
		}
		if err == nil {
			_, err = member.Write(data)
		}
		return err
	}
	return cmp.Or(
		put("indices", "<i4", fmt.Sprint(len(s.Indices), ","), raw.Bytes(s.Indices)),
		put("indptr", "<i8", fmt.Sprint(len(s.Starts), ","), raw.Bytes(s.Starts)),
		put("format", "|S3", "", []byte("csr")),
		put("shape", "<i8", "2,", raw.Bytes([]int64{int64(len(s.Starts) - 1), int64(s.Columns)})),
		put("data", "<f4", fmt.Sprint(len(s.Values), ","), raw.Bytes(s.Values)),
		archive.Close())
}

// ReadSparse reads a file that [Sparse.Write] or SciPy wrote.
func ReadSparse(path string) (*Sparse, error) {
	archive, err := zip.OpenReader(path)
	if errors.Is(err, zip.ErrFormat) {
		err = errZip
	}
	if err != nil {
		return nil, errorAt(path, NoRow, err)
	}
	defer func() { _ = archive.Close() }() // only read from
	s, err := readSparse(&sparseReader{archive: &archive.Reader})
	if err != nil {
		return nil, errorAt(path, NoRow, err)
	}
	return s, nil
}

func readSparse(r *sparseReader) (*Sparse, error) {
	if _, layout := r.member("format"); string(bytes.ReplaceAll(layout, []byte{0}, nil)) != "csr" { // as bytes or as UTF-32
		return nil, cmp.Or(r.err, errSparse)
	}
	shape, indices := r.integers("shape"), r.integers("indices")
	s := &Sparse{Starts: r.integers("indptr"), Values: r.floats("data")}
	if r.err != nil || len(shape) != 2 || min(shape[0], shape[1]) < 0 || int64(len(s.Starts)) != shape[0]+1 || len(indices) != len(s.Values) ||
		!slices.IsSorted(s.Starts) || s.Starts[0] != 0 || s.Starts[shape[0]] > int64(len(indices)) {
		return nil, cmp.Or(r.err, errSparse)
	}
	s.Columns, s.Indices = int(shape[1]), make([]uint32, len(indices))
	for i, index := range indices {
		if s.Indices[i] = uint32(index); int64(s.Indices[i]) != index || index >= shape[1] {
			return nil, fmt.Errorf("no column %d in a matrix of %d", index, shape[1])
		}
	}
	return s, nil
}

// sparseReader reads whole arrays, and keeps the first error.
type sparseReader struct {
	archive *zip.Reader
	err     error
}

func (r *sparseReader) member(name string) (header string, data []byte) {
	in, err := r.archive.Open(name + ".npy") // closing it would release nothing
	if err != nil {
		r.err = cmp.Or(r.err, errSparse)
		return "", nil
	}
	if info, err := in.Stat(); err == nil && uint64(info.Size()) > maxSparseArray {
		r.err = cmp.Or(r.err, fmt.Errorf("the array %s claims %d bytes, and the limit is %d", name, uint64(info.Size()), uint64(maxSparseArray)))
		return "", nil
	}
	src := unzipped(in)
	if header, err = takeNPYHeader(src); err == nil {
		data, err = io.ReadAll(src.content)
	}
	r.err = cmp.Or(r.err, err)
	return header, data
}

func (r *sparseReader) floats(name string) []float32 {
	header, data := r.member(name)
	h, err := parseNPYHeader(header)
	var values []float32
	if err == nil && len(data) >= h.number.size {
		values, err = (&converter{number: h.number, bigEndian: h.bigEndian}).vectorOf(data[:len(data)-len(data)%h.number.size])
	}
	r.err = cmp.Or(r.err, err)
	return values
}

// integers reads either of SciPy's types of index.
func (r *sparseReader) integers(name string) (integers []int64) {
	header, data := r.member(name)
	switch descr := npyDescr().FindStringSubmatch(header); {
	case descr != nil && descr[1]+descr[2] == "<i8":
		return raw.As[int64](data)
	case descr != nil && descr[1]+descr[2] == "<i4":
		for _, v := range raw.As[int32](data) {
			integers = append(integers, int64(v))
		}
	default:
		r.err = cmp.Or(r.err, errSparse)
	}
	return integers
}
