package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"slices"

	"github.com/flymem/flymem/internal/format"
	"github.com/flymem/flymem/internal/progress"
	"github.com/flymem/flymem/internal/raw"
	"github.com/flymem/flymem/internal/vfs"
)

// Backup writes the current view as a store in the folder dest, which must be missing or empty.
//
// A missing folder is written under a temporary name, and renamed. An empty one, which may be a
// mount point, is filled where it is, and is no store until the manifest comes last.
func (s *Store) Backup(ctx context.Context, fsys vfs.FS, dest string) (err error) {
	if dest == "" {
		return errors.New("the backup's path is empty")
	}
	ctx, done := s.untilClosed(ctx)
	defer done(&err)
	final := folder{fsys, filepath.Clean(dest)}
	switch err := final.mustBeEmpty(); {
	case err == nil:
		return s.copyTo(ctx, final)
	case !errors.Is(err, fs.ErrNotExist):
		return err
	}
	temp := folder{fsys, fmt.Sprintf("%s.%08x%s", final.dir, rand.Uint32(), format.TempSuffix)}
	made, err := temp.makeDir(temp.dir)
	if err == nil {
		err = s.copyTo(ctx, temp)
	}
	if err == nil {
		if err = fsys.Rename(temp.dir, final.dir); err == nil {
			return fsys.SyncDir(filepath.Dir(final.dir))
		}
		temp.clear()
	}
	for _, dir := range made {
		_ = fsys.Remove(dir) // the first error says more
	}
	return err
}

// mustBeEmpty returns an error unless f is a folder that holds no more than the given names.
func (f folder) mustBeEmpty(but ...string) error {
	if info, err := f.fs.Stat(f.dir); err != nil {
		return err
	} else if !info.Dir {
		return fmt.Errorf("%s: %w, and a backup needs a new or empty folder", f.dir, fs.ErrExist)
	}
	names, err := f.fs.List(f.dir)
	if i := slices.IndexFunc(names, func(name string) bool { return !slices.Contains(but, name) }); i >= 0 {
		return fmt.Errorf("%s: %w, and a backup needs a new or empty folder", f.path(names[i]), fs.ErrExist)
	}
	return err
}

// clear removes what it can of a backup that has failed, and reports whether that was all.
func (f folder) clear() bool {
	err := f.fs.Remove(f.path(manifestName))
	if err == nil {
		err = f.fs.SyncDir(f.dir)
	}
	return (err == nil || errors.Is(err, fs.ErrNotExist)) && f.sweep(nil) == nil && f.fs.Remove(f.path(lockName)) == nil
}

// copyTo fills an empty folder, under the lock that keeps writers and other backups out of it.
func (s *Store) copyTo(ctx context.Context, to folder) error {
	lock, err := to.fs.Lock(to.path(lockName))
	if errors.Is(err, vfs.ErrLocked) {
		return fmt.Errorf("%s: %w", to.dir, ErrInUse)
	} else if err != nil {
		return err
	}
	if err = to.mustBeEmpty(lockName); err == nil {
		if err = s.withView(func(v *View) error { return s.copyView(ctx, v, to) }); err != nil && !to.clear() {
			defer to.clear() // Windows removes the lock only once it is closed
		}
	}
	return cmp.Or(err, lock.Close())
}

func (s *Store) copyView(ctx context.Context, v *View, to folder) error {
	for _, p := range v.segments() {
		c := checker{ctx: ctx}
		if err := c.segment(p, ""); err != nil {
			return err
		} else if len(c.found) > 0 {
			return &c.found[0]
		}
		if err := to.copySegment(ctx, p); err != nil {
			return err
		}
		if p.Derived != nil {
			if err := to.writeDerived(s.deriver, p); err != nil {
				return err
			}
		}
	}
	batch, err := newChange(0).gatherLog(v.logPart(), 0)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	log, err := to.createLog(batch)
	if err == nil {
		err = log.file.Close()
	}
	if err != nil {
		return err
	}
	return to.writeManifest(newManifest(v, log))
}

func (f folder) copySegment(ctx context.Context, p *Part) error {
	g, s := p.segment, p.shape()
	advance := progress.Start(ctx, "copying", s.size())
	return format.Replace(f.fs, f.file(g.token, segmentSuffix), filePerm, func(w io.Writer) error {
		for _, piece := range slices.Insert(s.tail(g.token, &g.ids, &p.rows), 0, raw.Bytes(p.Vectors)) {
			for chunk := range slices.Chunk(piece, 16*writeSize) {
				if _, err := w.Write(chunk); err != nil || ctx.Err() != nil {
					return cmp.Or(err, ctx.Err())
				}
				advance(len(chunk))
			}
		}
		return nil
	})
}
