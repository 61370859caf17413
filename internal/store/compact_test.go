package store

import (
	"context"
	"slices"
	"testing"
)

func TestSingleWritesLeaveFewFiles(t *testing.T) {
	d := newDisk()
	s := openTiny(t, d)
	records := numbered("", 0, 3000, 2)
	for _, r := range records {
		write(t, s, r)
	}
	ok(t, s.Settle(t.Context()))
	equal(t, read(t, s), records)
	ok(t, s.Close())
	if n := len(readFiles(t, d, testDir)); n > 11 {
		t.Errorf("%d files", n)
	}
}

func TestOverwritingReclaimsSpace(t *testing.T) {
	const rows, dim = 300, 64
	d := newDisk()
	s := openTiny(t, d)
	for round := range 30 {
		write(t, s, numbered("", round%3*50, rows, dim)...)
	}
	ok(t, s.Settle(t.Context()))
	ok(t, s.Close())
	size := 0
	for _, data := range readFiles(t, d, testDir) {
		size += len(data)
	}
	if live := rows * dim * 4; size > 2*live {
		t.Errorf("%d bytes hold %d bytes of vectors", size, live)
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
