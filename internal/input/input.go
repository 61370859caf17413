// Package input holds what every package that takes rows agrees on: how long a row may be, and how
// to say which one was refused.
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
