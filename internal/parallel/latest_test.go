package parallel

import (
	"context"
	"errors"
	"testing"
)

func TestAJobIsSharedWhileItServesAndHasNotFailed(t *testing.T) {
	var latest Latest[int, string]
	join := func(key int, wantNew bool) *Job[string] {
		t.Helper()
		job, isNew := latest.Join(key, func(last int) bool { return last == key })
		if isNew != wantNew {
			t.Fatalf("under key %d, the job is new: %v", key, isNew)
		}
		return job
	}
	first := join(1, true)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := first.Wait(ended); !errors.Is(err, context.Canceled) {
		t.Errorf("a caller that leaves gets %v", err)
	}
	first.Finish("one", nil)
	if got, err := join(1, false).Wait(t.Context()); got != "one" || err != nil {
		t.Errorf("a later caller gets %q, %v", got, err)
	}
	join(2, true).Finish("", errors.New("failed"))
	join(2, true)
}
