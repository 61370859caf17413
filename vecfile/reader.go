package vecfile

import (
	"errors"
	"io"
	"os"
)

// A decoder reads the records of one format. Reader adds the file's name and the row to its errors.
// It may also have the methods line() int, for Reader.Line, and close().
type decoder interface {
	layout() Layout
	// next returns the next record, or io.EOF after the last.
	next() (Record, error)
}

// Reader reads the records of one file in order. It is not safe for concurrent use.
type Reader struct {
	name    string
	source  *source // nil for a folder
	decoder decoder
	file    *os.File // nil unless Open opened it
	row     int
	err     error
}

// Open opens the file or folder of pictures at path, and reads its header. The caller must close
// the Reader.
func Open(path string, options Options) (*Reader, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		folder, err := openFolder(path, options)
		if err != nil {
			return nil, errorAt(path, NoRow, err)
		}
		return &Reader{name: path, decoder: folder}, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, errorAt(path, NoRow, err)
	}
	r, err := NewReader(path, file, options)
	if err != nil {
		_ = file.Close() // only read from
		return nil, err
	}
	r.file = file
	return r, nil
}

// NewReader reads a header from in, which errors call name. The name's extension tells formats
// apart where their first bytes cannot. If in can seek, a header that does not agree with the length
// is refused here; otherwise Read finds that out. The caller must close the Reader.
func NewReader(name string, in io.Reader, options Options) (*Reader, error) {
	r := &Reader{name: name}
	var err error
	if r.source, err = newSource(name, in, options); err == nil {
		r.decoder, err = recognise(r.source)
	}
	if err != nil {
		return nil, errorAt(name, NoRow, err)
	}
	return r, nil
}

// Name returns what errors call the file.
func (r *Reader) Name() string { return r.name }

// Layout describes the file.
func (r *Reader) Layout() Layout { return r.decoder.layout() }

// Line returns the line, from 1, on which the record last read starts, or 0 if the file is not text.
func (r *Reader) Line() int {
	if text, ok := r.decoder.(interface{ line() int }); ok {
		return text.line()
	}
	return 0
}

// Progress returns how many of the file's stored bytes have been read. The total is 0 for a pipe.
// A folder counts its files instead.
func (r *Reader) Progress() (done, total int64) {
	rows := int64(r.decoder.layout().Rows)
	switch {
	case r.source == nil:
		return int64(r.row), rows
	case r.source.stored == nil:
		return r.source.counter.n.Load(), 0
	}
	total = r.source.stored.Size()
	if rows > 0 { // such formats may be read out of order
		return int64(float64(total) * min(1, float64(r.row)/float64(rows))), total
	}
	return r.source.counter.n.Load(), total
}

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
		if r.source == nil {
			break
		}
		if err := r.source.end(); err != nil {
			r.err = errorAt(r.name, NoRow, err)
		}
	default:
		r.err = errorAt(r.name, r.row, err)
	}
	return Record{}, r.err
}

// Close ends the reading, and closes the file if Open opened it.
func (r *Reader) Close() error {
	if closer, ok := r.decoder.(interface{ close() }); ok {
		closer.close()
	}
	if r.file == nil {
		return nil
	}
	if err := r.file.Close(); err != nil {
		return errorAt(r.name, NoRow, err)
	}
	return nil
}
