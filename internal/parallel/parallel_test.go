package parallel

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"testing"
)

func TestEveryItemIsVisitedOnce(t *testing.T) {
	for _, n := range []int{0, 1, 7, 1000} {
		visits := make([]int, n)
		err := For(t.Context(), 0, n, 3, func(_, lo, hi int) error {
			for i := lo; i < hi; i++ {
				visits[i]++
			}
			return nil
		})
		if err != nil || !slices.Equal(visits, slices.Repeat([]int{1}, n)) {
			t.Errorf("%d items: %v, %v", n, visits, err)
		}
	}
}

func TestTheLowestErrorWins(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	laterFailed := make(chan struct{})
	err := For(t.Context(), 2, 2, 1, func(_, lo, _ int) error {
		if lo == 0 {
			<-laterFailed
		} else {
			defer close(laterFailed)
		}
		return fmt.Errorf("item %d", lo)
	})
	if fmt.Sprint(err) != "item 0" {
		t.Errorf("got %v", err)
	}
}

func TestCancellingStopsTheLoop(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	calls := 0
	err := For(ctx, 1, 100, 1, func(_, _, _ int) error {
		calls++
		cancel()
		return nil
	})
	if !errors.Is(err, context.Canceled) || calls != 1 {
		t.Errorf("got %v after %d calls", err, calls)
	}
}
