// Package progress lets long work tell its caller, through the context, how far it has come.
package progress

import (
	"context"
	"sync"
)

// Func receives that done of total steps of a named stage are finished. Calls never overlap.
type Func func(stage string, done, total int)

type key struct{}

// With returns a context whose work reports to report.
func With(ctx context.Context, report Func) context.Context {
	return context.WithValue(ctx, key{}, report)
}

// Start begins a stage, and returns a function that counts steps as finished. Any goroutine may
// call that function.
func Start(ctx context.Context, stage string, total int) (advance func(steps int)) {
	report, ok := ctx.Value(key{}).(Func)
	if !ok {
		return func(int) {}
	}
	var mu sync.Mutex
	done := 0
	report(stage, done, total)
	return func(steps int) {
		mu.Lock()
		defer mu.Unlock()
		done += steps
		report(stage, done, total)
	}
}
