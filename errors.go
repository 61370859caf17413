package flymem

import (
	"github.com/flymem/flymem/internal/filter"
	"github.com/flymem/flymem/internal/input"
	"github.com/flymem/flymem/internal/store"
)

var (
	// ErrNotFound is returned by Get for an id that is not stored.
	ErrNotFound = store.ErrNotFound
	// ErrUnknownField is returned by CheckWhere for a field that no record has.
	ErrUnknownField = filter.ErrUnknownField
	// ErrNotStore is returned by Open for a file, for a folder that holds other things and, when
	// read-only, for a folder that is missing or empty.
	ErrNotStore = store.ErrNotStore
	// ErrInUse is returned by Open while another writer has the store open.
	ErrInUse = store.ErrInUse
	// ErrReadOnly is returned by a write to a Memory that was opened read-only.
	ErrReadOnly = store.ErrReadOnly
	// ErrClosed is returned once Close has been called.
	ErrClosed = store.ErrClosed
	// ErrDamaged means that a file is missing or does not hold what was written. The message names it.
	ErrDamaged = store.ErrDamaged
	// ErrNewerVersion is returned by Open for a store that a later release wrote.
	ErrNewerVersion = store.ErrNewerVersion
)

// RowError says which of several records, queries or cues was refused. Its fields are Row, an int
// from 0, and Err, the cause, which it unwraps to. It is the same type as flyhash.RowError.
type RowError = input.RowError

// FieldError marks a refusal of bad input, as opposed to a failure of the store. Its fields are Field,
// a string such as "vector", "id", "meta" or "where", and Err, the cause, which it unwraps to.
type FieldError = input.FieldError
