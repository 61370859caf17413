package flyhash

import (
	"errors"

	"github.com/flymem/flymem/internal/format"
	"github.com/flymem/flymem/internal/input"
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

// RowError says which row of a batch or a matrix was refused. Its fields are Row, an int from 0,
// and Err, the cause, which it unwraps to. It is the same type as flymem.RowError.
type RowError = input.RowError
