// Package input holds what every package that takes rows agrees on: how long a row may be, and how
// to say which one was refused, and for what.
package input

import "fmt"

// MaxDim is the most values that a row may hold.
const MaxDim = 1 << 16

// RowError says which of several rows was refused.
type RowError struct {
	Row int // from 0
	Err error
}

func (e *RowError) Error() string { return fmt.Sprintf("row %d: %v", e.Row, e.Err) }

// Unwrap returns the cause.
func (e *RowError) Unwrap() error { return e.Err }

// FieldError says that the caller is at fault, and in which part of a record, a query or its options.
type FieldError struct {
	Field string // in lower case, such as vector, id, meta or where
	Err   error
}

// Error is the cause's message, which stands alone.
func (e *FieldError) Error() string { return e.Err.Error() }

// Unwrap returns the cause.
func (e *FieldError) Unwrap() error { return e.Err }

// Errorf is fmt.Errorf for a *FieldError.
func Errorf(field, format string, args ...any) error {
	return &FieldError{field, fmt.Errorf(format, args...)}
}
