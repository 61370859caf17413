package store

import (
	"slices"
	"testing"
	"time"

	"github.com/flymem/flymem/internal/vfs"
)

// patient returns limits under which only Settle and Close start the merge of postponed segments.
func patient(postponed int) limits {
	l := tinyLimits
	l.postponed, l.gather = postponed, time.Hour
	return l
}

// unindexed counts the rows that a search would scan, but for the log's.
func unindexed(s *Store) (rows int) {
	for _, p := range current(s).segments() {
		if p.Derived == nil {
			rows += p.Len
		}
	}
	return rows
}

func writeInBatches(t *testing.T, s *Store, records []record) {
	t.Helper()
	for batch := range slices.Chunk(records, 20) {
		write(t, s, batch...)
	}
}

func TestStreamOfBatchesIsIndexedTogether(t *testing.T) {
	deriver, records := &firstColumn{}, numbered("", 0, 200, 2)
	s := openWith(t, Options{FS: newDisk(), Deriver: deriver}, patient(1<<20))
	writeInBatches(t, s, records)
	equal(t, read(t, s), records)
	ok(t, s.Settle(t.Context()))
	equal(t, unindexed(s), 0)
	equal(t, deriver.builds.Load(), 2) // of the first batch, and of all
}

func TestWritersIndexOnceTooMuchIsPostponed(t *testing.T) {
	batchSize := shape{rows: 20, dim: 2}.heap()
	s := openWith(t, Options{FS: newDisk(), Deriver: &firstColumn{}}, patient(3*batchSize))
	writeInBatches(t, s, numbered("", 0, 200, 2))
	equal(t, unindexed(s), 60)
}

func TestPostponedIndexIsNoDamageAndIsMadeUpFor(t *testing.T) {
	d, records := newDisk(), numbered("", 0, 60, 2)
	s := openWith(t, Options{FS: d, Deriver: &firstColumn{}}, patient(1<<20))
	writeInBatches(t, s, records)
	scanned := func(fsys vfs.FS) int {
		deriver := &firstColumn{}
		reader := openWith(t, Options{FS: fsys, Deriver: deriver, ReadOnly: true}, tinyLimits)
		equal(t, findDamage(t, fsys, testDir, deriver), nil)
		equal(t, read(t, reader), records)
		equal(t, deriver.builds.Load(), 0)
		return unindexed(reader)
	}
	equal(t, scanned(d.snapshot()), 40)

	killed := d.snapshot()
	ok(t, openTiny(t, killed).Settle(t.Context()))
	equal(t, scanned(killed), 0)

	backup := newDisk()
	ok(t, backup.Mkdir(testDir))
	ok(t, s.Backup(t.Context(), backup, testDir))
	equal(t, scanned(backup), 0)

	ok(t, s.Close())
	equal(t, scanned(d), 0)
}

func TestIndexedViewBuildsOnceAndOutlivesAMerge(t *testing.T) {
	deriver, records := &firstColumn{}, numbered("", 0, 60, 2)
	s := openWith(t, Options{FS: newDisk(), Deriver: deriver}, patient(1<<20))
	writeInBatches(t, s, records)
	var indexed [2]*View
	for i := range indexed {
		ok(t, s.withView(func(v *View) (err error) { indexed[i], err = v.Indexed(t.Context()); return err }))
	}
	indexed[0].Release()
	defer indexed[1].Release()
	equal(t, deriver.builds.Load(), 3)
	ok(t, s.Settle(t.Context()))
	got, err := viewRecords(indexed[1])
	ok(t, err)
	equal(t, got, records)
	for _, p := range indexed[1].segments() {
		equal(t, len(p.Derived.([]float32)), p.Len)
	}
}

func TestPostponedSegmentDoesNotWaitForALongMerge(t *testing.T) {
	deriver, building, resume := stalled(300)
	s := openWith(t, Options{FS: newDisk(), Deriver: deriver}, patient(2*shape{rows: 20, dim: 2}.heap()))
	write(t, s, numbered("a", 0, 300, 2)...)
	write(t, s, numbered("b", 0, 60, 2)...)
	write(t, s, numbered("c", 0, 20, 2)...)
	equal(t, unindexed(s), 20)
	settled := make(chan error)
	go func() { settled <- s.Settle(t.Context()) }()
	for <-building; unindexed(s) > 0; {
		time.Sleep(time.Millisecond)
	}
	close(resume)
	ok(t, <-settled)
}
