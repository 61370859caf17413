package store

import (
	"errors"
	"fmt"

	"github.com/flymem/flymem/internal/format"
)

var (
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

func damaged(path, cause string, args ...any) error {
	return fmt.Errorf("%s: %w: %s", path, ErrDamaged, fmt.Sprintf(cause, args...))
}

// CheckDim refuses a vector of the given length for a store of dim columns, or of any if dim is 0.
func CheckDim(length, dim int) error {
	switch {
	case dim != 0 && length != dim:
		return fmt.Errorf("vector has %d dimensions, but the store has %d", length, dim)
	case length == 0 || length > MaxDim:
		return fmt.Errorf("vector has %d dimensions, and must have 1 to %d", length, MaxDim)
	}
	return nil
}
