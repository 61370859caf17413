package store

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/flymem/flymem/internal/vfs"
)

func TestNotAStore(t *testing.T) {
	for _, name := range []string{"notes.txt", "notes.tmp", manifestName, "0123456789abcdef.seg"} {
		dir := t.TempDir()
		ok(t, os.WriteFile(filepath.Join(dir, name), []byte("mine"), 0o600))
		for _, path := range []string{dir, filepath.Join(dir, name)} {
			for _, readOnly := range []bool{false, true} {
				_, err := Open(path, Options{ReadOnly: readOnly})
				wantError(t, err, ErrNotStore, path)
			}
		}
		equal(t, readFiles(t, vfs.OS, dir), files{name: []byte("mine")})
	}
	dir := t.TempDir()
	for _, path := range []string{dir, filepath.Join(dir, "missing"), ""} {
		_, err := Open(path, Options{ReadOnly: true})
		wantError(t, err, ErrNotStore, path)
	}
	equal(t, readFiles(t, vfs.OS, dir), files{})
}

func TestOneWriter(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "s")
	first, err := Open(dir, Options{})
	ok(t, err)
	for _, wait := range []time.Duration{0, time.Millisecond} {
		_, err = Open(dir, Options{LockWait: wait})
		wantError(t, err, ErrInUse, dir)
	}
	discarded := make(chan error)
	time.AfterFunc(lockRetryDelay/2, func() { discarded <- first.Discard() })
	second, err := Open(dir, Options{LockWait: time.Minute})
	ok(t, err)
	ok(t, <-discarded)
	write(t, second, numbered("", 0, 1, 1)...)
	ok(t, second.Close())

	_, err = second.Pin()
	wantError(t, err, ErrClosed, "")
	_, err = second.Begin(t.Context())
	wantError(t, err, ErrClosed, "")
	wantError(t, second.Settle(t.Context()), ErrClosed, "")
}

func TestDiscard(t *testing.T) {
	root := t.TempDir()
	nested := filepath.Join(root, "a", "b")
	for _, dir := range []string{root, nested} {
		s, err := open(dir, Options{}, tinyLimits)
		ok(t, err)
		b, err := s.Begin(t.Context())
		ok(t, err)
		ok(t, fill(b, numbered("", 0, 100, 3)...))
		b.Abort()
		ok(t, s.Discard())
		equal(t, readFiles(t, vfs.OS, root), files{})
	}

	records := numbered("", 0, 100, 3)
	for _, batch := range [][]record{records, nil} {
		s, err := open(nested, Options{Deriver: &firstColumn{}}, tinyLimits)
		ok(t, err)
		write(t, s, batch...)
		equal(t, read(t, s), records)
		ok(t, s.Discard())
	}
	equal(t, len(readFiles(t, vfs.OS, nested)), 5)
	ok(t, filepath.Walk(filepath.Dir(nested), func(path string, info fs.FileInfo, err error) error {
		if err == nil && runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	}))
}

func TestDerivedIsLoadedOrRebuilt(t *testing.T) {
	good, want := smallStore(t)
	other, _ := smallStore(t)
	name := good.named(derivedSuffix)[0]
	builds := func(options Options) int32 {
		deriver := &firstColumn{}
		options.Deriver = deriver
		s := openWith(t, options, tinyLimits)
		equal(t, read(t, s), want)
		equal(t, current(s).Parts[0].Derived == nil, options.LeaveDerived)
		ok(t, s.Close())
		return deriver.builds.Load()
	}
	foreign := good.with(name, other[other.named(derivedSuffix)[0]])
	d := foreign.disk(t)
	equal(t, builds(Options{FS: d, ReadOnly: true, LeaveDerived: true}), 0)
	equal(t, builds(Options{FS: d, ReadOnly: true}), 1)
	equal(t, readFiles(t, d, testDir), foreign)
	equal(t, builds(Options{FS: d}), 1)
	equal(t, builds(Options{FS: d}), 0)

	memory := vfs.NewMemory()
	s := openTiny(t, memory)
	write(t, s, want...)
	equal(t, current(s).Parts[0].Derived != nil, true)
	equal(t, readFiles(t, memory, testDir).named(derivedSuffix), nil)
}

// TestVersion1 reads a store that was written when format 1 was released. Never write it again.
func TestVersion1(t *testing.T) {
	deriver := &firstColumn{}
	s := openWith(t, Options{FS: readFiles(t, vfs.OS, "testdata/v1").disk(t), Deriver: deriver}, defaultLimits)
	equal(t, read(t, s), version1Records())
	equal(t, deriver.builds.Load(), 0)
	v := current(s)
	equal(t, v.Settings(), version1Settings)
	equal(t, string(v.Checkpoint()), "in the log")
	equal(t, write(t, s, record{vector: []float32{0, 0}}).AutoIDs, []uint64{21})
}

var version1Settings = Settings{2, "cosine", "a model", Recipe{[]Column{{"x", 1, 2}, {"y", 0, 1}}, Picture{2, 1, 1}}}

func version1Records() []record {
	meta := map[string]any{
		"s": "Zoë", "b": true, "i": int64(-9007199254740993), "f": 0.1, "l": []string{"a", "b"},
		"t": time.Date(2024, 5, 6, 7, 8, 9, 10, time.FixedZone("", 7200)),
	}
	return append(numbered("", 2, 20, 2),
		record{"an id of more than sixteen bytes", []float32{-1, 1e-30}, meta},
		record{"1", []float32{3, 4}, meta})
}

func TestCreationThatFailsAndIsCutShortLeavesAFolderThatOpens(t *testing.T) {
	for failAt := range 12 {
		for killAt := failAt + 1; killAt < failAt+8; killAt++ {
			d, calls := newDisk(), -1
			d.onChange(func(string, string) error {
				calls++
				return map[int]error{failAt: errInjected, killAt: errKilled}[calls]
			})
			if s, err := Open(testDir, Options{FS: d}); err == nil {
				_ = s.Close() // it may be killed too
			}
			equal(t, read(t, openTiny(t, d.snapshot())), nil)
		}
	}
}
