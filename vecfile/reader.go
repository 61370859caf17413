package vecfile

import (
	"errors"
	"io"
	"os"
)

// A decoder reads the records of one format. Reader adds the file's name and the row to its errors.
type decoder interface {
	layout() Layout
	// next returns the next record, or io.EOF after the last.
	next() (Record, error)
}

// formats are tried in order on a file's first bytes, after decompression.
var formats = []struct {
	matches func(head []byte) bool
	open    func(*source) (decoder, error)
}{
	{isNPY, openNPY},
	{isIDX, openIDX},
}

var (
	errEmpty         = errors.New("the file is empty")
	errUnknownFormat = errors.New("not an npy or IDX file")
)

// Reader reads the records of one file in order. It is not safe for concurrent use.
type Reader struct {
	name    string
	source  *source
	decoder decoder
	file    *os.File // nil unless Open opened it
	row     int
	err     error
}

// Open opens the file at path and reads its header. The caller must close the Reader.
func Open(path string) (*Reader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, errorAt(path, NoRow, err)
	}
	r, err := NewReader(path, file)
	if err != nil {
		_ = file.Close() // only read from
		return nil, err
	}
	r.file = file
	return r, nil
}

// NewReader reads a header from in, which errors call name. If in can seek, a header that does not
// agree with the length is refused here; otherwise Read finds that out.
func NewReader(name string, in io.Reader) (*Reader, error) {
	r := &Reader{name: name}
	var err error
	if r.source, err = newSource(in); err == nil {
		r.decoder, err = recognise(r.source)
	}
	if err != nil {
		return nil, errorAt(name, NoRow, err)
	}
	return r, nil
}

func recognise(src *source) (decoder, error) {
	head, err := src.head()
	if err != nil {
		return nil, err
	}
	if len(head) == 0 {
		return nil, errEmpty
	}
	for _, format := range formats {
		if format.matches(head) {
			return format.open(src)
		}
	}
	return nil, errUnknownFormat
}

// Name returns what errors call the file.
func (r *Reader) Name() string { return r.name }

// Layout describes the file.
func (r *Reader) Layout() Layout { return r.decoder.layout() }

// Read returns the next record, whose Vector is valid until the next call. It returns io.EOF only
// once the whole file has proved sound: a gzip checksum, for one, follows the last row.
// After an error, every call returns that error.
func (r *Reader) Read() (Record, error) {
	if r.err != nil {
		return Record{}, r.err
	}
	record, err := r.decoder.next()
	switch {
	case err == nil:
		r.row++
		return record, nil
	case errors.Is(err, io.EOF):
		r.err = io.EOF
		if err := r.source.end(); err != nil {
			r.err = errorAt(r.name, NoRow, err)
		}
	default:
		r.err = errorAt(r.name, r.row, err)
	}
	return Record{}, r.err
}

// Close closes the file if Open opened it.
func (r *Reader) Close() error {
	if r.file == nil {
		return nil
	}
	if err := r.file.Close(); err != nil {
		return errorAt(r.name, NoRow, err)
	}
	return nil
}
