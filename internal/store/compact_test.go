package store

import (
	"cmp"
	"context"
	"slices"
	"testing"
	"time"
)

func TestSingleWritesAndThenAKillLeaveLittleToDo(t *testing.T) {
	d := newDisk()
	s := openWith(t, Options{FS: d, Deriver: &firstColumn{}}, defaultLimits)
	records := numbered("", 0, 100_000, 2)
	for _, r := range records {
		write(t, s, r)
	}
	d, deriver := d.snapshot(), &firstColumn{}
	s = openWith(t, Options{FS: d, Deriver: deriver, ReadOnly: true}, defaultLimits)
	equal(t, read(t, s), records)
	equal(t, deriver.builds.Load(), 0)
	if n, replayed := len(readFiles(t, d, testDir)), current(s).logPart().Len; n > 20 || replayed > defaultLimits.logRows {
		t.Errorf("%d files, and %d rows to replay", n, replayed)
	}
}

func TestOverwritingReclaimsSpace(t *testing.T) {
	const rows, dim = 1000, 32
	for _, batchRows := range []int{100, rows} {
		d := newDisk()
		s := openWith(t, Options{FS: d, Deriver: &firstColumn{}}, defaultLimits)
		records := numbered("", 0, rows, dim)
		for range 100 {
			for batch := range slices.Chunk(records, batchRows) {
				write(t, s, batch...)
			}
			ok(t, s.Settle(t.Context()))
			size := 0
			ok(t, d.do("read", testDir, func() error {
				for _, file := range d.ledger.names {
					size += len(file.data)
				}
				return nil
			}, nil))
			if live := rows * dim * 4; size > 3*live+1<<20 {
				t.Fatalf("%d bytes hold %d bytes of vectors", size, live)
			}
		}
	}
}

// stalled returns a Deriver whose builds of more than rows announce themselves, and wait to be resumed or cancelled.
func stalled(rows int) (deriver *firstColumn, building chan context.Context, resume chan struct{}) {
	building, resume = make(chan context.Context, 100), make(chan struct{})
	return &firstColumn{onBuild: func(ctx context.Context, n int) error {
		if n <= rows {
			return nil
		}
		building <- ctx
		select {
		case <-resume:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}}, building, resume
}

func TestRowsKilledDuringMergeStayDead(t *testing.T) {
	deriver, building, resume := stalled(100)
	d, m := newDisk(), &model{}
	s := openWith(t, Options{FS: d, Deriver: deriver}, tinyLimits)
	apply := func(batch ...record) { equal(t, write(t, s, batch...), m.apply(batch)) }
	apply(numbered("a", 0, 100, 2)...)
	apply(record{id: "a3"})
	apply(numbered("b", 0, 100, 2)...)
	<-building
	apply(record{id: "a7"}, record{id: "b99"})
	apply(numbered("b", 10, 30, 2)...)
	apply(numbered("a", 90, 110, 2)...)
	close(resume)
	ok(t, s.Settle(t.Context()))
	m.check(t, s)
	ok(t, s.Close())
	m.check(t, openTiny(t, d))
}

func TestShortLivedWritersDoNotPileUpSegments(t *testing.T) {
	// Background merges never end here: only those that Close itself makes can.
	deriver := &firstColumn{onBuild: func(ctx context.Context, rows int) error {
		if rows > 20 && ctx.Done() != nil {
			<-ctx.Done()
		}
		return ctx.Err()
	}}
	options := Options{FS: newDisk(), Deriver: deriver}
	records := numbered("", 0, 600, 2)
	for batch := range slices.Chunk(records, 20) {
		s := openWith(t, options, tinyLimits)
		if n := len(current(s).segments()); n > maxSegmentsAtClose {
			t.Fatalf("%d segments", n)
		}
		write(t, s, batch...)
		ok(t, s.Close())
	}
	equal(t, read(t, openTiny(t, options.FS)), records)
}

func TestLargeBatchAfterAFewRowsIsIndexedOnce(t *testing.T) {
	deriver := &firstColumn{}
	s := openWith(t, Options{FS: newDisk(), Deriver: deriver}, tinyLimits)
	for i, rows := range []int{2000, 200} {
		write(t, s, numbered("few", 3*i, 3*i+3, 2)...)
		write(t, s, numbered("many", 2000*i, 2000*i+rows, 2)...)
		ok(t, s.Settle(t.Context()))
		equal(t, int(deriver.builds.Load()), i+1)
	}
	write(t, s, numbered("more", 0, 2000, 2)...)
	ok(t, s.Settle(t.Context()))
	equal(t, len(current(s).segments()), 1)
}

func TestBatchThatIsAloneDoesNotWaitForIndexing(t *testing.T) {
	deriver, building, resume := stalled(100)
	s, large := openWith(t, Options{FS: newDisk(), Deriver: deriver}, tinyLimits), make(chan error, 2)
	go func() {
		_, err := tryWrite(t.Context(), s, numbered("a", 0, 200, 2)...)
		large <- err
	}()
	<-building
	alone, err := s.BeginAlone(t.Context())
	ok(t, err)
	close(resume)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err = tryWrite(ctx, s, numbered("b", 0, 1, 2)...)
	wantError(t, err, context.DeadlineExceeded, "")
	equal(t, current(s).Count(), 0)

	ok(t, fill(alone, numbered("a", 0, 1, 2)...))
	result, err := alone.Commit()
	ok(t, cmp.Or(err, <-large))
	equal(t, result.Added, 1)
	equal(t, current(s).Count(), 200)
}
