package store

import (
	"bytes"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/flymem/flymem/internal/format"
)

func (all files) with(name string, data []byte) files {
	all = maps.Clone(all)
	all[name] = data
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

func TestDamageIsNeverAnAnswer(t *testing.T) {
	good, want := smallStore(t)
	equal(t, len(good), 5)
	try := func(name string, all files) {
		t.Helper()
		var got []record
		s, err := Open(testDir, Options{FS: all.disk(t), Deriver: &firstColumn{}})
		if err == nil {
			got, err = tryRead(s)
			ok(t, s.Close())
		}
		if strings.HasSuffix(name, derivedSuffix) {
			ok(t, err)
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
			missing := maps.Clone(good)
			delete(missing, name)
			try(name, missing)
		}
	}
}

func TestDamagedRowStopsMerge(t *testing.T) {
	good, _ := smallStore(t)
	name := good.named(segmentSuffix)[0]
	s := openTiny(t, good.with(name, flipped(good[name], 0)).disk(t))
	write(t, s, numbered("more", 0, 20, 3)...)
	wantError(t, s.Settle(t.Context()), ErrDamaged, name)
	wantError(t, s.Err(), ErrDamaged, name)
	wantError(t, current(s).Parts[0].VerifyAll(), ErrDamaged, "row 0")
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

// TestKillAtEveryStep copies the files before each change that a creation, some writes and a Close make.
func TestKillAtEveryStep(t *testing.T) {
	type moment struct {
		files        files
		acknowledged int
	}
	var moments []moment
	states := [][]record{nil}
	d := newDisk()
	d.onChange(func(string, string) error {
		moments = append(moments, moment{readFiles(t, d.Memory, testDir), len(states) - 1})
		return nil
	})
	s := openTiny(t, d)
	// The sizes fall steeply, so that no merge runs beside the hook.
	for _, batch := range [][]record{numbered("a", 0, 200, 3), numbered("a", 0, 9, 3), numbered("b", 0, 9, 3), {{id: "b1"}}} {
		write(t, s, batch...)
		states = append(states, read(t, s))
	}
	ok(t, s.Close())
	for _, m := range moments {
		got := read(t, openTiny(t, m.files.disk(t)))
		allowed := states[m.acknowledged:min(m.acknowledged+2, len(states))]
		if !slices.ContainsFunc(allowed, func(state []record) bool { return reflect.DeepEqual(state, got) }) {
			t.Fatalf("%d records after a kill that followed %d writes", len(got), m.acknowledged)
		}
	}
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
			d := &decoder{rest: data}
			if decodeChange(d); !d.bad {
				t.Errorf("%q was accepted", data)
			}
		}
	}
}
