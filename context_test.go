package flymem_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/flymem/flymem"
)

// impatient is a context that ends once it has been asked a number of times.
type impatient struct {
	context.Context
	cancel func()
	left   atomic.Int64
}

func endingAfter(t *testing.T, asks int64) context.Context {
	c := new(impatient)
	c.Context, c.cancel = context.WithCancel(t.Context())
	c.left.Store(asks)
	return c
}

func (c *impatient) Err() error {
	if c.left.Add(-1) < 0 {
		c.cancel()
	}
	return c.Context.Err()
}

func TestShortDeadlinesGetPastFirstUse(t *testing.T) {
	batch := records(clusters(1, 2000, 4, 1, 0))
	for i := range batch {
		batch[i].Meta = meta{"row": i}
	}
	m, query := filled(t, flymem.L2, nil), batch[7].Vector
	check(t, m.Put(t.Context(), batch...))
	for try := 0; ; try++ {
		hits, err := m.Search(endingAfter(t, 100), query, flymem.SearchOptions{Where: "row >= 5", K: 2000})
		if len(hits) == 1995 {
			break
		} else if !errors.Is(err, context.Canceled) || try == 100 {
			t.Fatalf("try %d: %d hits, %v", try, len(hits), err)
		}
	}
	if answer, err := m.Recall(endingAfter(t, 10), query, flymem.RecallOptions{}); answer.ID != "7" {
		t.Errorf("recalled %+v, %v", answer, err)
	}
}

func TestLoopsMayWriteAndEndWithTheirContext(t *testing.T) {
	m, seen := filled(t, flymem.L2, clusters(1, 50, 4, 1, 0)), 0
	for record, err := range m.Records(t.Context(), flymem.RecordsOptions{}) {
		check(t, err)
		must(m.DeleteWhere(t.Context(), "not kept", nil))
		record.Meta = meta{"kept": true}
		if _, stored, err := m.PutIfNew(t.Context(), record, 0); !stored {
			t.Fatalf("%s was not stored: %v", record.ID, err)
		}
		check(t, m.Compact(t.Context()))
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for around, err := range m.Neighbours(ctx, flymem.SearchOptions{}) {
		if err == nil {
			seen += must(m.Delete(t.Context(), around.ID))
			cancel()
		}
	}
	if left := must(m.Info()).Count; seen != 1 || left != 49 {
		t.Errorf("deleted %d, and left %d", seen, left)
	}
}
