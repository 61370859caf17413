package store

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/flymem/flymem/internal/format"
	"github.com/flymem/flymem/internal/input"
)

var (
	// ErrNotFound is returned by Find for an id that is not stored.
	ErrNotFound = errors.New("no such record")
	// ErrNotStore is returned by Open for a file, for a folder that holds other things and,
	// when read-only, for a folder that is missing or empty.
	ErrNotStore = errors.New("not a flymem store")
	// ErrInUse is returned by Open while another writer has the store open.
	ErrInUse = errors.New("store is in use by another writer")
	// ErrReadOnly is returned by Begin on a store that was opened read-only.
	ErrReadOnly = errors.New("store is read-only")
	// ErrClosed is returned once Close has been called.
	ErrClosed = errors.New("store is closed")
	// ErrDamaged means that a file is missing or does not hold what was written. The message names it.
	ErrDamaged = format.ErrDamaged
	// ErrNewerVersion is returned by Open for a store in a later format.
	ErrNewerVersion = format.ErrNewerVersion
)

// Damage is one thing that is wrong with a file. As an error, it is an ErrDamaged.
type Damage struct {
	File string
	// ID is that of the record that is lost, if there is one and it can be told.
	ID    string
	Cause string
}

func (d *Damage) Error() string {
	if d.ID != "" {
		return fmt.Sprintf("%s: %v: record %q: %s", d.File, ErrDamaged, d.ID, d.Cause)
	}
	return fmt.Sprintf("%s: %v: %s", d.File, ErrDamaged, d.Cause)
}

// Unwrap returns ErrDamaged.
func (*Damage) Unwrap() error { return ErrDamaged }

func damaged(path, cause string, args ...any) error {
	return &Damage{File: path, Cause: fmt.Sprintf(cause, args...)}
}

// causeOf returns the words of an error from package format that follow ErrDamaged's.
func causeOf(err error) string { return strings.TrimPrefix(err.Error(), ErrDamaged.Error()+": ") }

// CheckDim refuses a vector of the given length for a store of dim columns, or of any if dim is 0.
func CheckDim(length, dim int) error {
	switch {
	case dim != 0 && length != dim:
		return input.Errorf("vector", "vector has %d dimensions, but the store has %d", length, dim)
	case length == 0 || length > MaxDim:
		return input.Errorf("vector", "vector has %d dimensions, and must have 1 to %d", length, MaxDim)
	}
	return nil
}

// CheckID refuses an id that cannot be stored.
func CheckID(id string) error {
	switch {
	case len(id) > MaxIDSize:
		return input.Errorf("id", "id has %d bytes, and the limit is %d", len(id), MaxIDSize)
	case !utf8.ValidString(id):
		return input.Errorf("id", "id %q is not valid UTF-8", id)
	}
	return nil
}
