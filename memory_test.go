package flymem_test

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/flymem/flymem"
)

func TestRecordsComeBackAsPut(t *testing.T) {
	dir := t.TempDir()
	m := must(flymem.Open(dir, flymem.Options{Metric: flymem.Cosine, Model: "m1"}))
	want := flymem.Record{ID: "Zoë", Vector: []float32{0.1, 1e-40, 3e38}, Meta: map[string]any{"year": int64(2024), "tags": []string{"a"}}}
	check(t, m.Put(t.Context(), flymem.Record{ID: "Zoë", Vector: []float32{1, 2, 3}}, want, flymem.Record{Vector: []float32{1, 0, 0}}))
	check(t, m.Close())

	m = must(flymem.Open(dir, flymem.Options{ReadOnly: true}))
	if got := must(m.Get(t.Context(), "Zoë")); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
	hits := must(m.Search(t.Context(), want.Vector, flymem.SearchOptions{}))
	if len(hits) != 2 || !reflect.DeepEqual(hits[0], flymem.Hit{ID: "Zoë", Meta: want.Meta}) || hits[1].ID != "0" {
		t.Errorf("found %v", hits)
	}
	if got := must(flymem.Stat(dir)); !reflect.DeepEqual(got, flymem.Info{Count: 2, Dim: 3, Metric: flymem.Cosine, Model: "m1"}) {
		t.Errorf("info is %+v", got)
	}
	if _, err := m.Get(t.Context(), "zoë"); !errors.Is(err, flymem.ErrNotFound) {
		t.Errorf("a missing id gave %v", err)
	}
	if err := m.Put(t.Context(), want); !errors.Is(err, flymem.ErrReadOnly) {
		t.Errorf("a read-only put gave %v", err)
	}
	check(t, m.Close())
	if _, err := m.Search(t.Context(), want.Vector, flymem.SearchOptions{}); !errors.Is(err, flymem.ErrClosed) {
		t.Errorf("a search after Close gave %v", err)
	}
}

func TestLayoutIsKeptIfItFits(t *testing.T) {
	m, want := filled(t, flymem.L2, nil), flymem.Layout{Columns: []string{"a", "b"}, Picture: flymem.Picture{Width: 2, Height: 1, Channels: 1}}
	batch := must(m.Begin(t.Context()))
	check(t, batch.Put(flymem.Record{Vector: []float32{1, 2}}))
	for _, bad := range []flymem.Layout{{Columns: []string{"a"}}, {Picture: flymem.Picture{Width: -2, Height: -1, Channels: 1}}} {
		if batch.SetLayout(bad) == nil {
			t.Errorf("%+v was accepted", bad)
		}
	}
	check(t, batch.SetLayout(want))
	must(batch.Commit())
	if got := must(m.Info()).Layout; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestRecordsComeOldestFirst(t *testing.T) {
	m := filled(t, flymem.L2, [][]float32{{0}, {1}, {2}})
	check(t, m.Put(t.Context(), flymem.Record{ID: "0", Vector: []float32{3}, Meta: map[string]any{"new": true}}))
	var got []flymem.Record
	for record, err := range m.Records(t.Context(), flymem.RecordsOptions{}) {
		check(t, err)
		got = append(got, record)
	}
	want := []flymem.Record{{ID: "1", Vector: []float32{1}}, {ID: "2", Vector: []float32{2}}, {ID: "0", Vector: []float32{3}, Meta: map[string]any{"new": true}}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestIndexIsSavedAndRebuilt(t *testing.T) {
	for _, kind := range []string{"loose clusters", "bytes"} {
		dir, all := t.TempDir(), dataKinds[kind](5100)
		answers := func(m *flymem.Memory) []any {
			defer func() { check(t, m.Close()) }()
			return []any{
				must(m.SearchBatch(t.Context(), all[:100], flymem.SearchOptions{Accuracy: 0.6})),
				must(m.RecallBatch(t.Context(), all[:10], flymem.RecallOptions{})),
			}
		}
		m := must(flymem.Open(dir, flymem.Options{}))
		check(t, m.Put(t.Context(), records(all[100:])...))
		want := answers(m)

		path := must(filepath.Glob(filepath.Join(dir, "*.idx")))[0]
		saved := must(os.Stat(path))
		if got := answers(must(flymem.Open(dir, flymem.Options{}))); !reflect.DeepEqual(got, want) || !os.SameFile(saved, must(os.Stat(path))) {
			t.Errorf("%s: the saved index was not used as it was", kind)
		}
		whole := must(os.ReadFile(path))
		damaged := append([]byte(nil), whole...)
		damaged[len(damaged)/2] ^= 1
		check(t, os.WriteFile(path, damaged, 0o600))
		if got := answers(must(flymem.Open(dir, flymem.Options{Threads: 1}))); !reflect.DeepEqual(got, want) || !reflect.DeepEqual(must(os.ReadFile(path)), whole) {
			t.Errorf("%s: the damaged index was not rebuilt as it was", kind)
		}
	}
}

func TestDamagedRowIsAnErrorNotAnAnswer(t *testing.T) {
	dir, rows := t.TempDir(), clusters(1, 5000, 64, 10, 1)
	m := must(flymem.Open(dir, flymem.Options{}))
	check(t, errors.Join(m.Put(t.Context(), records(rows)...), m.Close()))
	path := must(filepath.Glob(filepath.Join(dir, "*.seg")))[0]
	data := must(os.ReadFile(path))
	data[0] ^= 1
	check(t, os.WriteFile(path, data, 0o600))

	m = must(flymem.Open(dir, flymem.Options{}))
	defer func() { check(t, m.Close()) }()
	_, getErr := m.Get(t.Context(), "0")
	_, searchErr := m.Search(t.Context(), rows[0], flymem.SearchOptions{})
	_, batchErr := m.SearchBatch(t.Context(), rows[:20], flymem.SearchOptions{Exact: true})
	_, recallErr := m.Recall(t.Context(), rows[0], flymem.RecallOptions{})
	for _, err := range []error{getErr, searchErr, batchErr, recallErr} {
		if !errors.Is(err, flymem.ErrDamaged) || !strings.Contains(err.Error(), filepath.Base(path)) {
			t.Errorf("got %v", err)
		}
	}
}

func TestBadVectorsAreNamedAndStoreNothing(t *testing.T) {
	good := []float32{1, 2}
	m := filled(t, flymem.Cosine, [][]float32{good})
	for cause, v := range map[string][]float32{
		"column 1 is NaN":  {1, nan},
		"column 0 is -Inf": {float32(math.Inf(-1)), 1},
		"has 3 dimensions": {1, 2, 3},
		"has 0 dimensions": nil,
		"no direction":     {0, 0},
	} {
		_, searchErr := m.SearchBatch(t.Context(), [][]float32{good, v}, flymem.SearchOptions{})
		for _, err := range []error{m.Put(t.Context(), records([][]float32{good, v})...), searchErr} {
			if row, ok := errors.AsType[*flymem.RowError](err); !ok || row.Row != 1 || !strings.Contains(err.Error(), cause) {
				t.Errorf("%v gave %v", v, err)
			}
		}
		if _, err := m.Search(t.Context(), v, flymem.SearchOptions{}); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("a search for %v gave %v", v, err)
		}
	}
	if count := must(m.Info()).Count; count != 1 {
		t.Errorf("the store has %d records", count)
	}
}

func TestBadOptions(t *testing.T) {
	dir := t.TempDir()
	m := must(flymem.Open(dir, flymem.Options{Dim: 2, Model: "a"}))
	for _, options := range []flymem.SearchOptions{{K: -1}, {Accuracy: 1.5}, {Accuracy: -1}, {Accuracy: math.NaN()}} {
		if _, err := m.Search(t.Context(), []float32{1, 2}, options); err == nil {
			t.Errorf("%+v was accepted", options)
		}
	}
	if _, err := flymem.Open(dir, flymem.Options{LockWait: time.Millisecond}); !errors.Is(err, flymem.ErrInUse) {
		t.Errorf("a second writer got %v", err)
	}
	check(t, m.Close())
	for cause, options := range map[string]flymem.Options{
		"metric is l2, not dot": {Metric: flymem.Dot},
		"dimension is 2, not 3": {Dim: 3},
		`model is "a", not "b"`: {Model: "b"},
		"unknown metric":        {Metric: "manhattan"},
		"dimension is -1":       {Dim: -1},
		"threads is -1":         {Threads: -1},
	} {
		if _, err := flymem.Open(dir, options); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%+v gave %v", options, err)
		}
	}
}

func TestCancelledPutStoresNothing(t *testing.T) {
	m := filled(t, flymem.L2, nil)
	ctx, cancel := context.WithCancel(t.Context())
	batch := must(m.Begin(ctx))
	for _, record := range records(clusters(1, 5000, 64, 1, 0)) {
		check(t, batch.Put(record))
	}
	cancel()
	if _, err := batch.Commit(); !errors.Is(err, context.Canceled) || must(m.Info()).Count != 0 {
		t.Errorf("got %v, and %+v", err, must(m.Info()))
	}
}

func TestReadersBesideAWriter(t *testing.T) {
	rows := clusters(1, 9000, 64, 10, 1)
	m := filled(t, flymem.L2, rows[:5000])
	var group sync.WaitGroup
	for reader := range 64 {
		group.Go(func() {
			for i := reader; i < 1000; i += 64 {
				hits, answer := must(m.Search(t.Context(), rows[i], flymem.SearchOptions{})), must(m.Recall(t.Context(), rows[i], flymem.RecallOptions{}))
				if want := strconv.Itoa(i); hits[0].ID != want || answer.ID != want {
					t.Errorf("row %d found %v and recalled %s", i, hits[0], answer.ID)
				}
			}
		})
	}
	for i := 5000; i < len(rows); i += 100 {
		check(t, m.Put(t.Context(), records(rows[i:i+100])...))
		if hits := must(m.Search(t.Context(), rows[i], flymem.SearchOptions{K: 1})); hits[0].ID != strconv.Itoa(i) {
			t.Errorf("new row %d found %v", i, hits)
		}
	}
	group.Wait()
}
