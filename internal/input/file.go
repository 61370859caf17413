package input

import (
	"errors"
	"io"
	"io/fs"
)

// ErrTruncated is the cause when a file ends before it should.
var ErrTruncated = errors.New("the file is truncated")

// Truncation renames the end of the input where more was due, lest it pass for the end of the rows.
func Truncation(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return ErrTruncated
	}
	return err
}

// WithoutPath returns the cause of a system's error about a file, for a message that names the file itself.
func WithoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
