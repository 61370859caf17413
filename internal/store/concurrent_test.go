package store

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"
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
		large[i].vector = []float32{1}
	}
	for id, wantCount := range map[string]int{"other": 102, "7": 2} {
		deriver, building, resume := stalled(50)
		s := openWith(t, Options{FS: newDisk(), Deriver: deriver}, tinyLimits)
		var group errgroup.Group
		group.Go(func() error {
			_, err := tryWrite(context.WithValue(t.Context(), key{}, "progress"), s, large...)
			return err
		})
		equal(t, (<-building).Value(key{}), "progress")
		equal(t, write(t, s, record{vector: []float32{2}}, record{id: id, vector: []float32{3}}).AutoIDs, []uint64{100})
		close(resume)
		if err := group.Wait(); id == "7" {
			wantError(t, err, nil, `another writer put the id "7"`)
		} else {
			ok(t, err)
		}
		equal(t, len(read(t, s)), wantCount)
	}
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
