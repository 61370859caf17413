package flyhash

import (
	"errors"
	"fmt"

	"github.com/flymem/flymem/internal/format"
)

var (
	// ErrDamaged means that a file does not hold what was saved.
	ErrDamaged = format.ErrDamaged
	// ErrNewerVersion means that a later release saved a file.
	ErrNewerVersion = format.ErrNewerVersion
	// ErrWrongKind means that a file holds something else than was asked for.
	ErrWrongKind = format.ErrWrongKind

	errUnwired = errors.New("the zero value cannot be used; call a constructor")
)

// RowError says which row of a batch or a matrix was refused.
type RowError struct {
	Row int // from 0
	Err error
}

func (e *RowError) Error() string { return fmt.Sprintf("row %d: %v", e.Row, e.Err) }

// Unwrap returns the cause.
func (e *RowError) Unwrap() error { return e.Err }
