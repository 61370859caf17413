// Package vecfile reads vectors from the files that people keep them in, a row at a time.
//
// A file is recognised by its first bytes, whatever its name, and may be gzipped:
//
//   - npy, NumPy's format for one array: versions 1 to 3, either byte order, C or Fortran order,
//     and floats of 16 to 64 bits, integers or booleans. An array with one axis is one row.
//   - IDX, the format of MNIST, with any of its number types. An array with one axis, such as a
//     file of labels, is rows of one value.
//
// The first axis counts rows, and further axes are flattened with the last varying fastest.
// Values are rounded to float32. NaN and infinities pass through, but a finite value that float32
// cannot hold is an error.
//
// Memory use does not grow with the file, with one exception: an array in Fortran order that is
// gzipped or piped is held whole, since its first row ends only in its last column.
package vecfile

import (
	"errors"
	"fmt"
	"io/fs"
)

// Record is one row of a file. It converts to flymem.Record.
type Record struct {
	ID     string // empty if the file names no rows
	Vector []float32
	Meta   map[string]any // nil if the file holds only vectors
}

// Layout is what is known about a file before its rows are read.
type Layout struct {
	Format string // "npy" or "IDX"
	Dim    int    // values in each row
	Rows   int    // rows that the file claims to hold
	// Confirmed says that the file's length agrees with Rows, so that it is reasonable to set memory
	// aside for them. The length of a pipe is not known beforehand.
	Confirmed bool
}

// NoRow is the Row of an Error that concerns a file as a whole.
const NoRow = -1

// Error says where in a file something is wrong. Every error from this package, io.EOF apart, is one.
type Error struct {
	File string
	Row  int // from 0, or NoRow
	Err  error
}

func (e *Error) Error() string {
	if e.Row == NoRow {
		return fmt.Sprintf("%s: %v", e.File, e.Err)
	}
	return fmt.Sprintf("%s: row %d: %v", e.File, e.Row, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// errorAt places err in a file, without repeating the name that the system puts in its own errors.
func errorAt(file string, row int, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return &Error{File: file, Row: row, Err: err}
}
