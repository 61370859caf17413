package store

import (
	"bytes"
	"errors"
	"testing"

	"github.com/flymem/flymem/internal/format"
	"github.com/flymem/flymem/internal/raw"
	"github.com/flymem/flymem/internal/vfs"
)

// Each target tries its input as it is, and again with right checksums, which lets it reach the parsers.

func FuzzLog(f *testing.F) {
	good := readFiles(f, vfs.OS, "testdata/v1")
	name := good.named(logSuffix)[0]
	log := good[name]
	f.Add(log)
	f.Add(frameAt(log, 0, le.Uint64(log)))
	f.Fuzz(func(t *testing.T, data []byte) {
		survive(t, good.with(name, data))
		d := good.disk(t)
		file, err := d.Append(folder{dir: testDir}.path(name))
		ok(t, err)
		ok(t, (&logFile{token: le.Uint64(log), file: file, size: int64(len(log))}).append(data))
		survive(t, readFiles(t, d, testDir))
	})
}

func FuzzSegment(f *testing.F) {
	good := readFiles(f, vfs.OS, "testdata/v1")
	name := good.named(segmentSuffix)[0]
	m, err := folder{vfs.OS, "testdata/v1"}.readManifest(withDead)
	ok(f, err)
	f.Add(good[name])
	f.Fuzz(func(t *testing.T, data []byte) {
		survive(t, good.with(name, data))
		s := shape{rows: m.Segments[0].Rows, dim: m.Settings.Dim}
		if s.heapSize = len(data) - s.size(); s.heapSize < 0 {
			return
		}
		data = append(bytes.Clone(data[:len(data)-footerSize]), s.footer(m.Segments[0].Token)...)
		(&idTable{buckets: data[s.buckets():s.entries()]}).seal()
		for row := range s.rows {
			entry := data[s.entries()+row*entrySize:][:entrySize]
			le.PutUint32(entry, entrySum(row, entry))
		}
		survive(t, good.with(name, data))
	})
}

func FuzzManifest(f *testing.F) {
	good := readFiles(f, vfs.OS, "testdata/v1")
	r := format.NewReader(bytes.NewReader(good[manifestName]), int64(len(good[manifestName])), manifestKind, formatVersion)
	f.Add(format.ReadSlice[byte](r), raw.Bytes(format.ReadSlice[uint64](r)))
	f.Add(good[manifestName], []byte{})
	f.Fuzz(func(t *testing.T, json, dead []byte) {
		survive(t, good.with(manifestName, json))
		var file bytes.Buffer
		w := format.NewWriter(&file, manifestKind, formatVersion)
		format.WriteSlice(w, json)
		format.WriteSlice(w, dead)
		survive(t, good.with(manifestName, file.Bytes()))
	})
}

// survive requires that files are refused with a known error, or can be used. What passes Check must read well.
func survive(t *testing.T, all files) {
	d := all.disk(t)
	found, err := Check(t.Context(), d, testDir, nil)
	if errors.Is(err, ErrNotStore) || errors.Is(err, ErrNewerVersion) {
		return
	}
	ok(t, err)
	s, err := Open(testDir, Options{FS: d, Deriver: &firstColumn{}})
	if err == nil {
		_, readErr := tryRead(s)
		_, writeErr := tryWrite(t.Context(), s, record{id: "2"})
		_, compactErr := s.Compact(t.Context(), true)
		err = errors.Join(readErr, writeErr, compactErr, s.Close())
	}
	if len(found) == 0 {
		ok(t, err)
	}
}
