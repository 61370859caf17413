package store

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/flymem/flymem/internal/vfs"
)

// generation returns one writer's records, all of which hold the same value.
func generation(writer, rows, value int) []record {
	records := numbered(fmt.Sprint(writer, "/"), 0, rows, 2)
	for _, r := range records {
		r.vector[0] = float32(value)
	}
	return records
}

// checkGenerations fails if a store shows part of a batch.
func checkGenerations(s *Store) error {
	records, err := tryRead(s)
	values := map[string]float32{}
	for _, r := range records {
		writer, _, _ := strings.Cut(r.id, "/")
		if value, seen := values[writer]; seen && value != r.vector[0] {
			return fmt.Errorf("writer %s has generations %v and %v", writer, value, r.vector[0])
		}
		values[writer] = r.vector[0]
	}
	return err
}

func TestReadersSeeWholeBatches(t *testing.T) {
	dir, options := t.TempDir(), Options{Deriver: &firstColumn{}}
	s, err := open(dir, options, tinyLimits)
	ok(t, err)
	options.ReadOnly = true
	follower, err := open(dir, options, tinyLimits)
	ok(t, err)

	var readers, writers errgroup.Group
	var done atomic.Bool
	repeat := func(step func() error) {
		readers.Go(func() (err error) {
			for ; err == nil && !done.Load(); runtime.Gosched() {
				err = step()
			}
			return err
		})
	}
	for range 3 {
		repeat(func() error { return checkGenerations(s) })
	}
	repeat(func() error { return checkGenerations(follower) })
	repeat(func() error {
		fresh, err := Open(dir, options)
		if err != nil {
			return err
		}
		defer func() { _ = fresh.Close() }()
		return checkGenerations(fresh)
	})
	repeat(func() error {
		found, err := Check(t.Context(), vfs.OS, dir, options.Deriver)
		if len(found) > 0 {
			return &found[0]
		}
		return err
	})
	repeat(func() error {
		options := Options{FS: newDisk(), ReadOnly: true}
		if err := follower.Backup(t.Context(), options.FS, "."); err != nil {
			return err
		}
		backup, err := Open(".", options)
		if err != nil {
			return err
		}
		defer func() { _ = backup.Close() }()
		return checkGenerations(backup)
	})
	for writer, rows := range []int{1, 3, 7, 40} {
		writers.Go(func() (err error) {
			for value := 0; value < 15 && err == nil; value++ {
				_, err = tryWrite(t.Context(), s, generation(writer, rows, value)...)
			}
			return err
		})
	}
	err = writers.Wait()
	done.Store(true)
	ok(t, readers.Wait())
	ok(t, err)
	want := read(t, s)
	equal(t, len(want), 51)
	ok(t, s.Close())
	for current(follower).Commit() < 60 {
		ok(t, follower.Err())
		runtime.Gosched()
	}
	equal(t, read(t, follower), want)
	ok(t, follower.Close())
}

func TestFollowerReusesSegmentsAndNeverWrites(t *testing.T) {
	d := newDisk()
	s := openTiny(t, d)
	write(t, s, numbered("", 0, 100, 2)...)
	follower := openWith(t, Options{FS: d, ReadOnly: true}, tinyLimits)
	segment := current(follower).Parts[0].segment
	write(t, s, record{id: "5"})
	d.onChange(func(op, name string) error { t.Errorf("%s %s", op, name); return nil })
	for current(follower).Commit() < 2 {
		runtime.Gosched()
	}
	equal(t, read(t, follower), read(t, s))
	equal(t, current(follower).Parts[0].segment == segment, true)
	_, err := follower.Begin(t.Context())
	wantError(t, err, ErrReadOnly, "")
	ok(t, follower.Close())
	d.heal()
}

func TestFollowerSeesCommitsWithinASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDisk()
		s, follower := openTiny(t, d), openWith(t, Options{FS: d, ReadOnly: true}, defaultLimits)
		for _, batch := range [][]record{numbered("", 0, 1, 2), numbered("", 0, 100, 2), {{id: "5"}}} {
			write(t, s, batch...)
			time.Sleep(time.Second) // of the test's own clock
			equal(t, read(t, follower), read(t, s))
		}
	})
}

func TestWritersShareOneSync(t *testing.T) {
	const writers = 10
	d := newDisk()
	s := openWith(t, Options{FS: d}, defaultLimits)
	var syncs atomic.Int32
	d.onChange(func(op, _ string) error {
		if op == "sync" {
			syncs.Add(1)
		}
		return nil
	})
	s.writing.lock()
	var group errgroup.Group
	for range writers {
		group.Go(func() error {
			_, err := tryWrite(t.Context(), s, record{vector: []float32{1}})
			return err
		})
	}
	for queued := 0; queued < writers; runtime.Gosched() {
		s.mu.Lock()
		queued = len(s.queue)
		s.mu.Unlock()
	}
	s.writing.unlock()
	ok(t, group.Wait())
	equal(t, syncs.Load(), 1)
	equal(t, len(read(t, s)), writers)
}

func TestSmallWritersPassALargeBatch(t *testing.T) {
	type key struct{}
	large := make([]record, 100)
	for i := range large {
		large[i].vector = []float32{float32(i)}
	}
	for _, id := range []string{"other", "7"} {
		deriver, building, resume := stalled(50)
		d := newDisk()
		s := openWith(t, Options{FS: d, Deriver: deriver}, tinyLimits)
		var group errgroup.Group
		var result Result
		group.Go(func() (err error) {
			result, err = tryWrite(context.WithValue(t.Context(), key{}, "progress"), s, large...)
			return err
		})
		equal(t, (<-building).Value(key{}), "progress")
		equal(t, write(t, s, record{vector: []float32{-2}}, record{id: id, vector: []float32{-3}}).AutoIDs, []uint64{100})
		close(resume)
		ok(t, group.Wait())

		// Even if the small writer has taken one of the large batch's numbers, no record replaces another.
		want := map[string]float32{"100": -2, id: -3}
		for row, number := range result.AutoIDs {
			want[fmt.Sprint(number)] = float32(row)
		}
		equal(t, []int{len(want), result.Added, result.Replaced}, []int{102, 100, 0})
		for _, s := range []*Store{s, openTiny(t, d.snapshot())} {
			got := map[string]float32{}
			for _, r := range read(t, s) {
				got[r.id] = r.vector[0]
			}
			equal(t, got, want)
		}
	}
}

func TestReadsAndWritesPassACompaction(t *testing.T) {
	deriver, building, resume := stalled(100)
	s, m := openWith(t, Options{FS: newDisk(), Deriver: deriver}, tinyLimits), &model{}
	apply := func(batch ...record) { equal(t, write(t, s, batch...), m.apply(batch)); m.check(t, s) }
	apply(numbered("a", 0, 100, 2)...)
	apply(numbered("b", 0, 3, 2)...)
	var group errgroup.Group
	group.Go(func() error { _, err := s.Compact(t.Context(), false); return err })
	<-building
	apply(record{id: "a7"}, record{id: "b1"})
	apply(numbered("a", 90, 110, 2)...)
	close(resume)
	ok(t, group.Wait())
	m.check(t, s)
}

func TestCloseCancelsBuildsAndWaitsForPins(t *testing.T) {
	deriver, building, _ := stalled(100)
	s, err := open(t.TempDir(), Options{Deriver: deriver}, tinyLimits)
	ok(t, err)
	records := numbered("", 0, 100, 2)
	write(t, s, records...)
	v, err := s.Pin()
	ok(t, err)
	write(t, s, records...)
	ok(t, s.Settle(t.Context()))

	var group sync.WaitGroup
	var writeErr, closeErr error
	var closed atomic.Bool
	group.Go(func() { _, writeErr = tryWrite(t.Context(), s, numbered("", 0, 200, 2)...) })
	<-building
	group.Go(func() { closeErr = s.Close(); closed.Store(true) })
	for current(s) != nil {
		runtime.Gosched()
	}
	pinned, err := viewRecords(v)
	ok(t, err)
	equal(t, pinned, records)
	equal(t, closed.Load(), false)
	v.Release()
	group.Wait()
	ok(t, closeErr)
	wantError(t, writeErr, ErrClosed, "")
}
