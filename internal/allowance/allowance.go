// Package allowance bounds the memory that the metadata in one call's results take. A server puts an
// Allowance in the call's context, and whatever builds results spends it, so that too large an answer
// is given up as it grows.
package allowance

import (
	"context"
	"errors"
	"sync/atomic"
)

// ErrSpent means that the results would take more than the Allowance.
var ErrSpent = errors.New("the results are too large")

// An Allowance is safe for concurrent use. A nil one has no limit.
type Allowance struct {
	Limit int64 // in bytes
	spent atomic.Int64
}

// Key is what a context holds an *Allowance under.
type Key struct{}

// Of returns the Allowance of a context, or nil.
func Of(ctx context.Context) *Allowance {
	a, _ := ctx.Value(Key{}).(*Allowance)
	return a
}

// Spend counts some bytes, and returns ErrSpent if they are over the limit.
func (a *Allowance) Spend(bytes int) error {
	if a != nil && a.spent.Add(int64(bytes)) > a.Limit {
		return ErrSpent
	}
	return nil
}

// SpendOn is Spend for about what a record's decoded metadata take.
func (a *Allowance) SpendOn(meta map[string]any) error {
	if a == nil || len(meta) == 0 {
		return nil
	}
	const perField, perItem = 48, 16
	size := 0
	for name, value := range meta {
		size += perField + len(name)
		switch v := value.(type) {
		case string:
			size += len(v)
		case []string:
			for _, item := range v {
				size += perItem + len(item)
			}
		}
	}
	return a.Spend(size)
}
