// Package vecfile reads and writes the files that people keep vectors in, a row at a time.
//
// It reads arrays (npy, npz, safetensors, IDX, fvecs, fbin and their kin), tables (CSV, TSV, Parquet),
// JSON and JSON Lines, word vectors, and pictures or folders of them. Any may be compressed with gzip
// or zstd. Where a file could be read in two ways, the error names the command-line flag that settles
// it, and each such flag is a field of Options.
//
// Values are rounded to float32. An unknown value is NaN, and infinities pass through, but a finite
// value that float32 cannot hold is an error.
//
// docs/formats.md gives the rules of each format, and the few cases in which a file is held in memory.
package vecfile

import (
	"errors"
	"fmt"

	"github.com/flymem/flymem/internal/input"
)

// MaxDim is the most values that a row may hold: 65,536.
const MaxDim = input.MaxDim

// Record is one row of a file. It converts to flymem.Record.
type Record struct {
	ID     string // empty if the file names no rows
	Vector []float32
	Meta   map[string]any // nil if the file holds only vectors
}

// setMeta keeps a value unless it is nil, which stands for a missing one.
func (r *Record) setMeta(name string, value any) {
	if value == nil {
		return
	}
	if r.Meta == nil {
		r.Meta = map[string]any{}
	}
	r.Meta[name] = value
}

// Options say how to read a file where that cannot be told from the file. The zero value suits most.
type Options struct {
	// Format is one of Formats, and overrides recognition.
	Format string
	// ID is the column that names the rows, or NoID. By default it is the one called id.
	ID string
	// Columns are the vector's columns in order, or the one column that holds whole vectors.
	Columns []string
	// Expected are a store's column names. A table with named columns is matched to them by name, in
	// any order, and must have them all.
	Expected []string
	// KeysAsMeta keeps numeric columns that are keys or timestamps, such as order_id, out of the
	// vector, unless Columns or Expected names them.
	KeysAsMeta bool
	// Array is the array to read from an npz or safetensors file.
	Array string
	// Transpose reads each column as a record.
	Transpose bool
	// Picture is the shape that pictures must have. Grey and colour are converted to it, and another
	// size is an error. By default it is the first picture's size, with one channel if all are grey.
	// Each of its fields that is 0 has its default.
	Picture Picture
	// Resize stretches a picture of another size to fit, by averaging areas.
	Resize bool
	// Flatten makes transparent pixels white, in a picture that is resized or comes from a folder.
	Flatten bool
	// Mask is the path of a picture that is stretched over each picture. What lies under its transparent
	// pixels or, if it has none, under its light ones is unknown.
	Mask string
	// Header is "yes" or "no": whether the first row of a table names its columns.
	Header string
	// Decimal is "point" or "comma": what stands before the fraction of a number in a table.
	Decimal string
	// Threads bounds the goroutines that parse. By default there is one for each core.
	Threads int
}

// NoID as Options.ID says that no column names the rows.
const NoID = "none"

// Picture is the shape of rows that are pictures: lines from the top, a pixel's channels together.
type Picture struct{ Width, Height, Channels int }

// Layout is what is known about a file before its rows are read.
type Layout struct {
	Format string // as people write it, such as "npy" or "CSV"
	Dim    int    // values in each row
	Rows   int    // rows that the file claims to hold, or 0 if it does not say
	// Confirmed says that the file's length agrees with Rows, so that it is reasonable to set memory
	// aside for them. The length of a pipe is not known beforehand.
	Confirmed bool
	Columns   []string // names of the vector's values; nil if the file has none, or only counts 0, 1, 2
	ID        string   // the column that names the rows, if any
	Meta      []string // the columns kept as metadata
	Picture   Picture  // zero unless the rows are pictures
	Grid      Picture  // the shape of the rows of an IDX file that has two axes of bytes in each, as MNIST does
	Notes     []string // short phrases on anything else about how the file is read
}

// NoRow is the Row of an Error that concerns a file as a whole.
const NoRow = -1

// Error says where in a file something is wrong. Every error from this package, io.EOF apart, is one.
type Error struct {
	File string
	Row  int // from 0, or NoRow
	Line int // from 1 in a text file, or else 0
	Err  error
}

// Error names the file, and the row and line where they are known, before the cause.
func (e *Error) Error() string {
	switch {
	case e.Row == NoRow && e.Line == 0:
		return fmt.Sprintf("%s: %v", e.File, e.Err)
	case e.Row == NoRow:
		return fmt.Sprintf("%s: line %d: %v", e.File, e.Line, e.Err)
	case e.Line == 0:
		return fmt.Sprintf("%s: row %d: %v", e.File, e.Row, e.Err)
	}
	return fmt.Sprintf("%s: row %d (line %d): %v", e.File, e.Row, e.Line, e.Err)
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// lineError is how a text decoder says which line is wrong.
type lineError struct {
	line int
	error
}

// errorAt places err in a file, without repeating the name that the system puts in its own errors.
func errorAt(file string, row int, err error) error {
	placed := &Error{File: file, Row: row, Err: err}
	if onLine, ok := errors.AsType[lineError](err); ok {
		placed.Line, placed.Err = onLine.line, onLine.error
	}
	placed.Err = input.WithoutPath(placed.Err)
	return placed
}
