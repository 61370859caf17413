package flymem_test

import (
	"slices"
	"strconv"
	"testing"

	"github.com/flymem/flymem"
)

func TestSkipPassesOverChosenRecords(t *testing.T) {
	m, all := must(flymem.New(flymem.Options{})), records(clusters(1, 400, 2, 1, 0))
	defer func() { check(t, m.Close()) }()
	for i := range all {
		all[i].Meta = map[string]any{"odd": i%2 == 1}
	}
	check(t, m.Put(t.Context(), all[:300]...))
	check(t, m.Compact(t.Context()))
	check(t, m.Put(t.Context(), all[300:]...))
	for _, row := range seeded(1).Perm(200)[:150] {
		must(m.Delete(t.Context(), strconv.Itoa(row)))
	}
	list := func(options flymem.RecordsOptions) (ids []string) {
		for record, err := range m.Records(t.Context(), options) {
			ids = append(ids, must(record, err).ID)
		}
		return ids
	}
	for _, where := range []string{"", "odd"} {
		whole := list(flymem.RecordsOptions{Where: where})
		for skip := range len(whole) + 2 {
			if got, want := list(flymem.RecordsOptions{Where: where, Skip: skip}), whole[min(skip, len(whole)):]; !slices.Equal(got, want) {
				t.Fatalf("where %q, skip %d: got %v, want %v", where, skip, got, want)
			}
		}
	}
}

func TestRecordsCanBeKeptAndGrown(t *testing.T) {
	rows := clusters(1, 200, 3, 1, 1)
	var kept [][]float32
	for record, err := range filled(t, flymem.L2, rows).Records(t.Context(), flymem.RecordsOptions{}) {
		kept = append(kept, must(record, err).Vector)
	}
	for _, vector := range kept {
		_ = append(vector, -1)
	}
	if !slices.EqualFunc(kept, rows, slices.Equal) {
		t.Error("one vector has changed another")
	}
}
