package store

import (
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/flymem/flymem/internal/progress"
	"github.com/flymem/flymem/internal/vfs"
)

// changedStore has dead rows in a segment, some of them killed by the log.
func changedStore(t *testing.T) *Store {
	s := openTiny(t, newDisk())
	write(t, s, numbered("", 0, 100, 2)...)
	write(t, s, record{id: "3"}, record{id: "4", vector: []float32{1, 2}}, record{vector: []float32{3, 4}})
	return s
}

func TestBackupIsWholeOrNoStore(t *testing.T) {
	s, random := changedStore(t), rand.New(rand.NewPCG(1, 4))
	for _, failure := range []error{errKilled, errInjected} {
		for calls, err := 0, failure; err != nil; calls++ {
			d, left := files{}.disk(t), calls
			d.onChange(func(string, string) error {
				if left--; left == -1 {
					return failure
				}
				return nil
			})
			if err = s.Backup(t.Context(), d, testDir); errors.Is(err, errInjected) {
				equal(t, readFiles(t, d, testDir), files{})
			}
			for range 8 {
				deriver := &firstColumn{}
				backup, openErr := Open(testDir, Options{FS: d.ledger.cutPower(random).boot(), Deriver: deriver, ReadOnly: true})
				if err != nil && errors.Is(openErr, ErrNotStore) {
					continue
				}
				ok(t, openErr)
				equal(t, read(t, backup), read(t, s))
				equal(t, current(backup).state, current(s).state)
				equal(t, deriver.builds.Load(), 0)
				ok(t, backup.Close())
			}
		}
	}
}

func TestBackupToANewFolder(t *testing.T) {
	s, parent := changedStore(t), t.TempDir()
	dest := filepath.Join(parent, "new", "backup")
	ctx, cancel := context.WithCancel(t.Context())
	err := s.Backup(progress.With(ctx, func(stage string, done, _ int) {
		_, err := os.Stat(dest)
		wantError(t, err, fs.ErrNotExist, "")
		if stage == "copying" && done > 0 {
			cancel()
		}
	}), vfs.OS, dest)
	wantError(t, err, context.Canceled, "")
	equal(t, readFiles(t, vfs.OS, parent), files{})

	ok(t, s.Backup(t.Context(), vfs.OS, dest))
	before := readFiles(t, vfs.OS, dest)
	equal(t, read(t, openTiny(t, before.disk(t))), read(t, s))
	for _, taken := range []string{dest, parent, filepath.Join(dest, manifestName)} {
		wantError(t, s.Backup(t.Context(), vfs.OS, taken), fs.ErrExist, taken)
	}
	equal(t, readFiles(t, vfs.OS, dest), before)
}
