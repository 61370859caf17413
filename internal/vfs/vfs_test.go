package vfs

import (
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"testing"
)

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, file File, pieces ...string) {
	t.Helper()
	for _, piece := range pieces {
		_, err := io.WriteString(file, piece)
		ok(t, err)
	}
}

func TestImplementationsAgree(t *testing.T) {
	for dir, fsys := range map[string]FS{filepath.Join(t.TempDir(), "d"): OS, "d": NewMemory()} {
		a, b := filepath.Join(dir, "a"), filepath.Join(dir, "b")
		wantError := func(err, want error) {
			t.Helper()
			if !errors.Is(err, want) {
				t.Errorf("%T: got %v, want %v", fsys, err, want)
			}
		}
		_, err := fsys.Create(a, 0o600)
		wantError(err, fs.ErrNotExist)
		ok(t, fsys.Mkdir(dir))
		file, err := fsys.Create(a, 0o600)
		ok(t, err)
		_, err = fsys.Create(a, 0o600)
		wantError(err, fs.ErrExist)
		write(t, file, "one ", "two ", "three")
		ok(t, file.Truncate(6))
		write(t, file, "o ")
		ok(t, errors.Join(file.Sync(), file.Close(), fsys.Rename(a, b), fsys.SyncDir(dir)))
		file, err = fsys.Append(b)
		ok(t, err)
		write(t, file, "four")
		ok(t, file.Close())

		r, size, err := fsys.Open(b)
		ok(t, err)
		data, err := io.ReadAll(r)
		ok(t, errors.Join(err, r.Close()))
		m, err := fsys.Map(b)
		ok(t, err)
		names, err := fsys.List(dir)
		ok(t, err)
		if string(data) != "one two four" || size != 12 || string(m.Range(2, 10)) != "e two fo" || !slices.Equal(names, []string{"b"}) {
			t.Errorf("%T: read %q of %d bytes, mapped %q, listed %q", fsys, data, size, m.Range(2, 10), names)
		}
		ok(t, errors.Join(m.Close(), fsys.Remove(b)))
		_, err = fsys.Stat(b)
		wantError(err, fs.ErrNotExist)

		for range 2 {
			lock, err := fsys.Lock(a)
			ok(t, err)
			_, err = fsys.Lock(a)
			wantError(err, ErrLocked)
			ok(t, lock.Close())
		}
	}
}

func TestReservedRangeIsNotCopied(t *testing.T) {
	file := &memoryFile{}
	file.Reserve(6)
	write(t, file, "abc")
	start := &file.Range(0, 3)[0]
	write(t, file, "def", "more than was reserved")
	if got := file.Range(0, 6); &got[0] != start || string(got) != "abcdef" {
		t.Errorf("%q has moved", got)
	}
}
