package flymem_test

import (
	"errors"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/flymem/flymem"
)

func TestDeletedRecordsStayGone(t *testing.T) {
	dir, rows, newer := t.TempDir(), clusters(1, 4000, 80, 10, 1), clusters(2, 4000, 80, 10, 1)
	m := must(flymem.Open(dir, flymem.Options{}))
	check(t, m.Put(t.Context(), records(rows)...))
	batch := must(m.Begin(t.Context()))
	for i := range rows {
		if i%2 == 0 {
			batch.Delete(strconv.Itoa(i))
		} else if i%3 == 0 {
			check(t, batch.Put(flymem.Record{ID: strconv.Itoa(i), Vector: newer[i]}))
		}
	}
	if written := must(batch.Commit()); written.Deleted != 2000 || written.Replaced != 667 || written.Added != 0 {
		t.Errorf("wrote %+v", written)
	}
	check(t, m.Close())

	m = must(flymem.Open(dir, flymem.Options{}))
	defer func() { check(t, m.Close()) }()
	for i, row := range rows {
		stays := i%2 == 1 && i%3 != 0
		if hit := must(m.Search(t.Context(), row, flymem.SearchOptions{K: 1}))[0]; (hit.Distance == 0) != stays {
			t.Fatalf("the old row %d found %v", i, hit)
		}
		if hit := must(m.Search(t.Context(), newer[i], flymem.SearchOptions{K: 1}))[0]; i%6 == 3 && hit.ID != strconv.Itoa(i) {
			t.Fatalf("the new row %d found %v", i, hit)
		}
	}
}

func TestDeleteTheOnlyRecord(t *testing.T) {
	m, v := filled(t, flymem.L2, nil), []float32{1, 2}
	for range 2 {
		check(t, m.Put(t.Context(), flymem.Record{ID: "a", Vector: v}))
		before := must(m.Search(t.Context(), v, flymem.SearchOptions{}))
		deleted := must(m.Delete(t.Context(), "a", "a", "b"))
		if after := must(m.Search(t.Context(), v, flymem.SearchOptions{})); len(before) != 1 || deleted != 1 || len(after) != 0 {
			t.Errorf("found %v, deleted %d, found %v", before, deleted, after)
		}
	}
}

func TestDeleteWhere(t *testing.T) {
	m := typedRecords(t)
	for _, where := range []string{"", `n == "text"`} {
		if _, err := m.DeleteWhere(t.Context(), where, nil); err == nil {
			t.Errorf("%q was accepted", where)
		}
	}
	deleted := must(m.DeleteWhere(t.Context(), "n > $least", meta{"least": 0}))
	if left := matching(t, m, "", nil); deleted != 2 || !slices.Equal(left, []string{"2"}) {
		t.Errorf("deleted %d, and left %v", deleted, left)
	}
	if _, err := m.Get(t.Context(), "0"); !errors.Is(err, flymem.ErrNotFound) {
		t.Errorf("Get gave %v", err)
	}
}

func TestPutIfNewStoresOneOfManyAlike(t *testing.T) {
	rows := clusters(1, 6020, 64, 10, 1)
	m := filled(t, flymem.L2, rows[20:])
	var stored atomic.Int32
	var group sync.WaitGroup
	for writer := range 8 {
		group.Go(func() {
			for _, row := range rows[:40] { // half are there already
				v := damaged(writer, row, 0.05, func(int) bool { return true })
				there, isNew, err := m.PutIfNew(t.Context(), flymem.Record{Vector: v}, 1)
				if err != nil || distance(flymem.L2, v, must(m.Get(t.Context(), there.ID)).Vector) > 1 {
					t.Errorf("got %v, %v", there, err)
				}
				if isNew {
					stored.Add(1)
				}
			}
		})
	}
	group.Wait()
	if count := must(m.Info()).Count; stored.Load() != 20 || count != 6020 {
		t.Errorf("stored %d, making %d", stored.Load(), count)
	}
}

func TestPutIfNewMissesNothingAtTheEdge(t *testing.T) {
	for _, metric := range metrics {
		all := clusters(1, 8300, 48, 1, 0)
		m := filled(t, metric, all[300:])
		for i, hits := range must(m.SearchBatch(t.Context(), all[:300], flymem.SearchOptions{K: 1, Exact: true})) {
			if there, stored, err := m.PutIfNew(t.Context(), flymem.Record{Vector: all[i]}, hits[0].Distance); stored || there.ID != hits[0].ID {
				t.Fatalf("%s: got %v, %v, with %v in the way", metric, there, err, hits[0])
			}
		}
	}
}

func TestAccuracyHoldsWhereAClassWasDeleted(t *testing.T) {
	all := clusters(1, 12200, 32, 20, 2)
	m := filled(t, flymem.L2, all)
	class := must(m.Search(t.Context(), all[0], flymem.SearchOptions{K: 600, Exact: true}))
	var queries [][]float32
	for _, hit := range class[:100] {
		queries = append(queries, must(m.Get(t.Context(), hit.ID)).Vector)
	}
	must(m.Delete(t.Context(), ids(class)...))
	for _, k := range []int{10, 100} {
		if got := accuracy(t, m, queries, flymem.SearchOptions{K: k}); got < 0.98 {
			t.Errorf("k = %d: accuracy %.3f", k, got)
		}
	}
}

func TestAccuracyHoldsWhileEveryRowIsReplaced(t *testing.T) {
	const n = 10000
	old, newer := clusters(1, n+100, 48, 10, 1), clusters(2, n+100, 48, 10, 1)
	m, batch := filled(t, flymem.L2, old[:n]), records(newer[:n])
	for i := range batch {
		batch[i].ID = strconv.Itoa(i)
	}
	for tenth := range slices.Chunk(batch, n/10) {
		check(t, m.Put(t.Context(), tenth...))
		if got := accuracy(t, m, slices.Concat(old[n:], newer[n:]), flymem.SearchOptions{}); got < 0.98 {
			t.Errorf("up to row %s: accuracy %.3f", tenth[len(tenth)-1].ID, got)
		}
	}
}

func TestCloseBesideEveryKindOfWriter(t *testing.T) {
	dir, rows := t.TempDir(), clusters(1, 600, 512, 1, 0)
	m, kept := must(flymem.Open(dir, flymem.Options{})), make(chan string, 1<<16)
	var group sync.WaitGroup
	for _, write := range []func(i int) error{
		func(int) error { return m.Put(t.Context(), records(rows)...) },
		func(int) error { _, err := m.DeleteWhere(t.Context(), "not kept", nil); return err },
		func(int) error {
			_, err := m.Recall(t.Context(), rows[0], flymem.RecallOptions{Where: "kept"})
			return err
		},
		func(i int) error {
			there, stored, err := m.PutIfNew(t.Context(), flymem.Record{Vector: gaussian(seeded(uint64(100+i)), 512), Meta: meta{"kept": true}}, 0)
			if stored {
				kept <- there.ID
			}
			return err
		},
	} {
		group.Go(func() {
			var err error
			for i := 0; err == nil; i++ {
				err = write(i)
			}
			if _, blamesRow := errors.AsType[*flymem.RowError](err); blamesRow || !errors.Is(err, flymem.ErrClosed) {
				t.Error(err)
			}
		})
	}
	var want []string
	for range 10 {
		want = append(want, <-kept)
	}
	check(t, m.Close())
	group.Wait()
	for close(kept); len(kept) > 0; {
		want = append(want, <-kept)
	}
	m = must(flymem.Open(dir, flymem.Options{}))
	defer func() { check(t, m.Close()) }()
	if got := matching(t, m, "kept", nil); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
