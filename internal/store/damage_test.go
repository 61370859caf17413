package store

import (
	"bytes"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/flymem/flymem/internal/format"
	"github.com/flymem/flymem/internal/wire"
)

func (all files) with(name string, data []byte) files {
	all = maps.Clone(all)
	all[name] = data
	return all
}

func (all files) without(name string) files {
	all = maps.Clone(all)
	delete(all, name)
	return all
}

func flipped(data []byte, at int) []byte {
	data = bytes.Clone(data)
	data[at] ^= 1 << (at % 8)
	return data
}

func TestTornLastWrite(t *testing.T) {
	d := newDisk()
	s := openTiny(t, d)
	acknowledged, last := numbered("a", 0, 2, 2), numbered("b", 0, 2, 2)
	write(t, s, acknowledged...)
	start := int(s.logSize.Load())
	write(t, s, append(last, record{id: "a0"})...)
	killed := readFiles(t, d, testDir).with("manifest.1234.tmp", []byte("stray"))
	name := killed.named(logSuffix)[0]
	log := killed[name]

	for at := start; at < len(log); at++ {
		for _, torn := range [][]byte{
			log[:at],
			slices.Concat(log[:at], make([]byte, len(log)-at)),
			slices.Concat(log[:start], make([]byte, at+1-start), log[at+1:]),
		} {
			if bytes.Equal(torn, log) {
				continue
			}
			d := killed.with(name, torn).disk(t)
			s := openTiny(t, d)
			equal(t, read(t, s), acknowledged)
			write(t, s, last[0])
			ok(t, s.Close())
			equal(t, read(t, openTiny(t, d)), append(acknowledged[:2:2], last[0]))
			equal(t, readFiles(t, d, testDir).named(format.TempSuffix), nil)
		}
	}
	for at := range start {
		_, err := Open(testDir, Options{FS: killed.with(name, flipped(log, at)).disk(t)})
		wantError(t, err, ErrDamaged, name)
	}
}

// smallStore returns the files of a closed store that has a segment, its index and a log.
func smallStore(t *testing.T) (files, []record) {
	d := newDisk()
	s := openTiny(t, d)
	records := numbered("", 0, 14, 3)
	records[3].meta = map[string]any{"tags": []string{"a", "b"}}
	records[5].id = "an id that is too long for its entry"
	write(t, s, records...)
	write(t, s, record{id: "new", vector: []float32{1, 2, 3}, meta: map[string]any{"n": 1}})
	records = read(t, s)
	ok(t, s.Close())
	return readFiles(t, d, testDir), records
}

func TestDamageIsFoundAndIsNeverAnAnswer(t *testing.T) {
	good, want := smallStore(t)
	equal(t, len(good), 5)
	try := func(name string, all files) {
		t.Helper()
		d := all.disk(t)
		found := findDamage(t, d, testDir, &firstColumn{})
		equal(t, len(found), 1)
		equal(t, found[0].File, filepath.Join(testDir, name))
		equal(t, readFiles(t, d, testDir), all)

		var got []record
		s, err := Open(testDir, Options{FS: d, Deriver: &firstColumn{}})
		if err == nil {
			got, err = tryRead(s)
			ok(t, s.Close())
		}
		if strings.HasSuffix(name, derivedSuffix) {
			ok(t, err)
			equal(t, readFiles(t, d, testDir), good)
		}
		if err == nil {
			equal(t, got, want)
		} else {
			wantError(t, err, ErrDamaged, name)
		}
	}
	for name, data := range good {
		for at := range data {
			try(name, good.with(name, flipped(data, at)))
			try(name, good.with(name, data[:at]))
		}
		if name != manifestName && name != lockName {
			try(name, good.without(name))
		}
	}
}

func TestCheckNamesEveryDamagedFile(t *testing.T) {
	all, _ := smallStore(t)
	var want, got []string
	for _, suffix := range []string{logSuffix, segmentSuffix, derivedSuffix} {
		name := all.named(suffix)[0]
		all, want = all.with(name, flipped(all[name], 30)), append(want, filepath.Join(testDir, name))
	}
	for _, damage := range findDamage(t, all.disk(t), testDir, &firstColumn{}) {
		got = append(got, damage.File)
	}
	equal(t, got, want)
}

// TestEveryFlipInASegmentHasAWayOut also loses the index, which cannot be rebuilt from a damaged row.
func TestEveryFlipInASegmentHasAWayOut(t *testing.T) {
	good, want := smallStore(t)
	name := good.named(segmentSuffix)[0]
	named, unnamed := 0, 0
	for at := range good[name] {
		d := good.with(name, flipped(good[name], at)).without(good.named(derivedSuffix)[0]).disk(t)
		damage := findDamage(t, d, testDir, nil)[0]
		s := openTiny(t, d)
		wantError(t, s.Backup(t.Context(), newDisk(), "."), ErrDamaged, name)
		if damage.ID != "" {
			named++
			_, err := s.Compact(t.Context(), false)
			wantError(t, err, ErrDamaged, strconv.Quote(damage.ID))
			equal(t, write(t, s, record{id: damage.ID}).Deleted, 1)
			ok(t, s.Close())
			s = openTiny(t, d)
		}
		dropped, err := s.Compact(t.Context(), damage.ID == "")
		ok(t, err)
		unnamed += len(dropped)
		got, lost := read(t, s), len(dropped)+min(len(damage.ID), 1)
		equal(t, len(got), len(want)-lost)
		equal(t, got, slices.DeleteFunc(slices.Clone(want), func(r record) bool { return !slices.ContainsFunc(got, withID(r.id)) }))
	}
	if unnamed == 0 || named < unnamed {
		t.Errorf("%d flips lost a record that was named, and %d one that was not", named, unnamed)
	}
}

func TestDamagedIDNeverNamesAnotherRecord(t *testing.T) {
	// In a table of one bucket, these ids share a tag under some tokens.
	for token := range uint64(5000) {
		c := &change{token: token}
		c.add(storedRow{id: []byte("4")}, nil)
		ok(t, c.resolve())
		c.rows.entries[entryID] = '5'
		p := &Part{Len: 1, Live: 1, rows: c.rows, segment: &segment{ids: c.ids}}
		_, err := p.salvageID(0)
		wantError(t, err, ErrDamaged, "row 0")
	}
}

func TestMergesPassADamagedRecordUntilItIsReplaced(t *testing.T) {
	good, _ := smallStore(t)
	name := good.named(segmentSuffix)[0]
	s := openTiny(t, good.with(name, flipped(good[name], 0)).without(good.named(derivedSuffix)[0]).disk(t))
	wantError(t, current(s).Parts[0].Verify(0), ErrDamaged, `record "0"`)
	_ = s.Settle(t.Context()) // the merge that Open began has met the damage, now or before
	for batch := range slices.Chunk(numbered("more", 0, 400, 3), 20) {
		write(t, s, batch...)
	}
	ok(t, s.Settle(t.Context()))
	if n := len(current(s).segments()); n > 5 {
		t.Errorf("%d segments", n)
	}
	equal(t, write(t, s, numbered("", 0, 1, 3)...).Replaced, 1)
	ok(t, s.Settle(t.Context()))
	equal(t, len(read(t, s)), 415)
	equal(t, current(s).Parts[0].Derived != nil, true)
}

func TestImplausibleManifest(t *testing.T) {
	good, _ := smallStore(t)
	for _, spoil := range []func(*manifest){
		func(m *manifest) { m.Segments[0].Rows = 1 << 40 },
		func(m *manifest) { m.Segments[0].Rows = maxSegmentRows },
		func(m *manifest) { m.Segments[0].Rows-- },
		func(m *manifest) { m.Segments[0].dead = bitmap{1 << 14} },
		func(m *manifest) { m.Settings.Dim = -1 },
		func(m *manifest) { m.Settings.Dim = 2 },
	} {
		f := folder{good.disk(t), testDir}
		m, err := f.readManifest(withDead)
		ok(t, err)
		spoil(m)
		ok(t, f.writeManifest(m))
		_, err = Open(testDir, Options{FS: f.fs})
		wantError(t, err, ErrDamaged, testDir)
	}
}

func TestNewerVersion(t *testing.T) {
	d := files{}.disk(t)
	ok(t, format.Replace(d, folder{d, testDir}.path(manifestName), filePerm, func(w io.Writer) error {
		return format.NewWriter(w, manifestKind, 2).Close()
	}))
	_, err := Open(testDir, Options{FS: d})
	wantError(t, err, ErrNewerVersion, "version 2")
}

func TestDiskFull(t *testing.T) {
	for _, rows := range []int{1, 50} {
		d := newDisk()
		s := openTiny(t, d)
		before := readFiles(t, d, testDir)
		d.onChange(func(op, _ string) error { return map[string]error{"write": errInjected}[op] })
		_, err := tryWrite(t.Context(), s, numbered("a", 0, rows, 5)...)
		wantError(t, err, errInjected, "")
		equal(t, read(t, s), nil)
		equal(t, current(s).Settings().Dim, 0)
		equal(t, readFiles(t, d, testDir), before)

		d.heal()
		records := numbered("a", 0, rows, 4)
		write(t, s, records...)
		ok(t, s.Close())
		equal(t, read(t, openTiny(t, d)), records)
	}
}

func TestWriteAfterAManifestThatWasNotSynced(t *testing.T) {
	d := newDisk()
	s := openTiny(t, d)
	renamed := false
	d.onChange(func(op, name string) error {
		if renamed {
			return errInjected
		}
		renamed = op == "rename" && strings.HasSuffix(name, manifestName)
		return nil
	})
	_, err := tryWrite(t.Context(), s, numbered("large", 0, 50, 2)...)
	wantError(t, err, format.ErrUnsynced, "")
	equal(t, read(t, s), nil)
	// A kill now may leave the failed batch in place, but only whole.
	equal(t, len(read(t, openTiny(t, readFiles(t, d, testDir).disk(t)))), 50)

	d.heal()
	small := numbered("small", 0, 1, 2)
	write(t, s, small...)
	equal(t, read(t, openTiny(t, readFiles(t, d, testDir).disk(t))), small)
}

// TestMalformedBatch gives the decoder what only a frame with a correct checksum could.
func TestMalformedBatch(t *testing.T) {
	good, _ := smallStore(t)
	batch := good[good.named(logSuffix)[0]][frameBatches:]
	for at := range batch {
		for _, data := range [][]byte{batch[:at], slices.Concat(batch[:at], bytes.Repeat([]byte{0xff}, 8), []byte{1})} {
			d := &wire.Decoder{Rest: data}
			if decodeChange(d); !d.Bad {
				t.Errorf("%q was accepted", data)
			}
		}
	}
}
