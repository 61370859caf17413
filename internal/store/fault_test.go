//go:build unix

package store

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/flymem/flymem/internal/progress"
	"github.com/flymem/flymem/internal/vfs"
)

// A page beyond the end of a mapped file faults as one on a bad sector does.
func TestCheckSurvivesAPageThatCannotBeRead(t *testing.T) {
	dir := t.TempDir()
	ok(t, changedStore(t).Backup(t.Context(), vfs.OS, dir))
	path := filepath.Join(dir, readFiles(t, vfs.OS, dir).named(segmentSuffix)[0])
	ctx := progress.With(t.Context(), func(string, int, int) { ok(t, os.Truncate(path, 0)) })
	found, err := Check(ctx, vfs.OS, dir, nil)
	ok(t, err)
	equal(t, found, []Damage{{File: path, Cause: "part of the file cannot be read"}})
}
