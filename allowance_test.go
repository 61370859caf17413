package flymem_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/allowance"
)

func TestResultsStopAtTheirAllowance(t *testing.T) {
	m, err := flymem.New(flymem.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = m.Close() }()
	const rows, size = 20, 10_000
	for i := range rows {
		if err := m.Put(t.Context(), flymem.Record{Vector: []float32{float32(i)}, Meta: map[string]any{"text": strings.Repeat("a", size)}}); err != nil {
			t.Fatal(err)
		}
	}
	queries := slices.Repeat([][]float32{{3}}, rows)
	for name, call := range map[string]func(context.Context) error{
		"Search": func(ctx context.Context) error {
			_, err := m.Search(ctx, queries[0], flymem.SearchOptions{K: rows})
			return err
		},
		"SearchBatch": func(ctx context.Context) error {
			_, err := m.SearchBatch(ctx, queries, flymem.SearchOptions{K: 1})
			return err
		},
		"RecallBatch": func(ctx context.Context) error {
			_, err := m.RecallBatch(ctx, queries, flymem.RecallOptions{})
			return err
		},
	} {
		for limit, want := range map[int64]error{rows * size / 2: allowance.ErrSpent, rows * size * 2: nil} {
			if err := call(context.WithValue(t.Context(), allowance.Key{}, &allowance.Allowance{Limit: limit})); !errors.Is(err, want) {
				t.Errorf("%s within %d bytes: got %v, want %v", name, limit, err, want)
			}
		}
	}
}
