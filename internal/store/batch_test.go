package store

import (
	"context"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/flymem/flymem/internal/vfs"
)

func TestRecordsComeBackUnchanged(t *testing.T) {
	when := time.Date(1, 2, 3, 4, 5, 6, 7, time.FixedZone("", -3600))
	put := map[string]any{
		"s": "é", "yes": true, "no": false, "i": 9007199254740993, "i8": int8(-1), "u": uint64(math.MaxInt64),
		"f": float32(0.5), "whole": 2.0, "t": when, "utc": when.UTC(), "l": []any{"a", ""}, "empty": []string{}, "absent": nil,
	}
	got := map[string]any{
		"s": "é", "yes": true, "no": false, "i": int64(9007199254740993), "i8": int64(-1), "u": int64(math.MaxInt64),
		"f": 0.5, "whole": 2.0, "t": when, "utc": when.UTC(), "l": []string{"a", ""}, "empty": []string{},
	}
	ids := []string{"9007199254740993", "007", "a/b c", "Zoë", "\x00", strings.Repeat("x", 16), strings.Repeat("x", 17), strings.Repeat("x", MaxIDSize)}
	for _, dim := range []int{1, 3, 100, 3072, 4096} {
		for _, limits := range []limits{defaultLimits, tinyLimits} {
			records, want := numbered("", 0, len(ids), dim), numbered("", 0, len(ids), dim)
			for i, id := range ids {
				records[i].id, records[i].meta, want[i].id, want[i].meta = id, put, id, got
			}
			records[0].meta, want[0].meta = map[string]any{"absent": nil}, nil
			options := Options{FS: newDisk()}
			s := openWith(t, options, limits)
			write(t, s, records...)
			records[1].vector[0] = -1
			equal(t, read(t, s), want)
			ok(t, s.Close())
			equal(t, read(t, openWith(t, options, limits)), want)
		}
	}
}

func TestRefusedRecords(t *testing.T) {
	s := openTiny(t, newDisk())
	b, err := s.Begin(t.Context())
	ok(t, err)
	v := []float32{1, 2}
	field := func(value any) record { return record{"a", []float32{1, 2, 3}, map[string]any{"x": value}} }
	for mention, r := range map[string]record{
		"0 dimensions":        {"a", []float32{}, nil},
		"4097 bytes":          {strings.Repeat("x", MaxIDSize+1), v, nil},
		`"\xff" is not valid`: {"\xff", v, nil},
		`"x": not valid`:      field("\xff"),
		"NaN":                 field(math.NaN()),
		"+Inf":                field(float32(math.Inf(1))),
		"too large":           field(uint64(1 << 63)),
		"not a int":           field([]any{"a", 1}),
		"map[string]int":      field(map[string]int{}),
		"limit is 1048576":    field(strings.Repeat("x", MaxMetaSize)),
	} {
		wantError(t, fill(b, r), nil, mention)
	}
	ok(t, b.Put("a", v, nil))
	wantError(t, b.Put("b", v[:1], nil), nil, "1 dimensions, but the store has 2")
	wantError(t, b.SetRecipe(Recipe{Columns: []Column{{Scale: math.NaN()}}}), nil, "NaN")
	wantError(t, b.SetCheckpoint(nil), nil, "0 bytes")

	rival, err := s.Begin(t.Context())
	ok(t, err)
	ok(t, rival.Put("c", v[:1], nil))
	_, err = b.Commit()
	ok(t, err)
	_, err = rival.Commit()
	wantError(t, err, nil, "1 dimensions, but the store has 2")
	wantError(t, b.Put("a", v, nil), errBatchEnded, "")
	equal(t, read(t, s), []record{{"a", v, nil}})
}

func TestAutomaticIDs(t *testing.T) {
	d, v := newDisk(), []float32{1}
	s := openTiny(t, d)
	write(t, s, record{id: "1", vector: v})
	equal(t, write(t, s, record{vector: v}, record{vector: v}, record{id: "2", vector: v}), Result{Added: 3, AutoIDs: []uint64{0, 3}})
	write(t, s, record{id: "0"}, record{id: "3"})
	ok(t, s.Close())
	equal(t, write(t, openTiny(t, d), record{vector: v}).AutoIDs, []uint64{4})
}

func TestSettingsAndCheckpointCommitWithTheBatch(t *testing.T) {
	recipe := Recipe{Columns: []Column{{"height", 170, 9.5}}, Picture: Picture{1, 1, 1}}
	for _, rows := range []int{1, 50} {
		d := newDisk()
		s := openWith(t, Options{FS: d, Settings: Settings{Metric: "dot", Model: "m"}}, tinyLimits)
		b, err := s.Begin(t.Context())
		ok(t, err)
		ok(t, b.SetRecipe(recipe))
		ok(t, b.SetCheckpoint([]byte{0, 7}))
		ok(t, fill(b, numbered("", 0, rows, 1)...))
		_, err = b.Commit()
		ok(t, err)
		write(t, s, record{id: "0"})
		v := current(openWith(t, Options{FS: d, ReadOnly: true}, defaultLimits))
		equal(t, v.Settings(), Settings{1, "dot", "m", recipe})
		equal(t, v.Checkpoint(), []byte{0, 7})
	}
}

func TestAbortAndCancelLeaveNothing(t *testing.T) {
	for _, rows := range []int{1, 500} {
		d := newDisk()
		s := openTiny(t, d)
		before := readFiles(t, d, testDir)
		ctx, cancel := context.WithCancel(t.Context())
		aborted, err := s.Begin(ctx)
		ok(t, err)
		cancelled, err := s.Begin(ctx)
		ok(t, err)
		aborted.Grow(-1)
		ok(t, fill(aborted, numbered("", 0, rows, 3)...))
		ok(t, fill(cancelled, numbered("", 0, rows, 3)...))
		aborted.Abort()
		cancel()
		_, err = cancelled.Commit()
		wantError(t, err, context.Canceled, "")
		write(t, s)
		equal(t, current(s).Commit(), 0)
		equal(t, readFiles(t, d, testDir), before)
	}
}

func bulkLoad(t testing.TB, s *Store, rows, dim int) {
	vector := make([]float32, dim)
	b, err := s.Begin(t.Context())
	ok(t, err)
	b.Grow(rows)
	for range rows {
		if err := b.Put("", vector, nil); err != nil {
			t.Fatal(err)
		}
	}
	_, err = b.Commit()
	ok(t, err)
}

func TestHotPathsDoNotAllocate(t *testing.T) {
	s := openWith(t, Options{FS: newDisk()}, defaultLimits)
	bulkLoad(t, s, 20000, 16)
	equal(t, testing.AllocsPerRun(100, func() {
		v, _ := s.Pin()
		defer v.Release()
		p, row, _ := v.Find("12345")
		id, _ := p.ID(row)
		_, meta, _ := p.Describe(row)
		if p.Verify(row) != nil || string(id) != "12345" || meta != nil {
			t.Error("the row did not come back")
		}
	}), 0)
}

func BenchmarkBulkLoad(b *testing.B) {
	const rows, dim = 500_000, 128
	b.SetBytes(rows * dim * 4)
	b.ReportAllocs()
	for b.Loop() {
		s, err := Open(testDir, Options{FS: vfs.NewMemory()})
		ok(b, err)
		bulkLoad(b, s, rows, dim)
		ok(b, s.Close())
	}
}

func BenchmarkSmallWrite(b *testing.B) {
	s := openWith(b, Options{FS: vfs.NewMemory()}, defaultLimits)
	for b.Loop() {
		bulkLoad(b, s, 1, 128)
	}
}
