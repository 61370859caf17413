package store

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/flymem/flymem/internal/format"
	"github.com/flymem/flymem/internal/vfs"
)

const (
	manifestName  = "manifest"
	lockName      = "flymem.lock"
	logSuffix     = ".log"
	segmentSuffix = ".seg"
	derivedSuffix = ".idx"
	filePerm      = 0o600
)

var tokenName = regexp.MustCompile(`^[0-9a-f]{16}\.(log|seg|idx)$`)

// folder is where a store's files are.
type folder struct {
	fs  vfs.FS
	dir string
}

func (f folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f folder) file(token uint64, suffix string) string {
	return f.path(fmt.Sprintf("%016x%s", token, suffix))
}

// discard removes a file that the manifest does not name. If that fails, the next writer's sweep tries again.
func (f folder) discard(token uint64, suffix string) { _ = f.fs.Remove(f.file(token, suffix)) }

func (f folder) notStore(cause string) error {
	return fmt.Errorf("%s: %w: %s", f.dir, ErrNotStore, cause)
}

// holdsStore reports whether there is a store here. If there is neither a store nor room for one, that is an error.
func (f folder) holdsStore() (bool, error) {
	info, err := f.fs.Stat(f.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	} else if !info.Dir {
		return false, f.notStore("it is a file, not a folder")
	}
	names, err := f.fs.List(f.dir)
	if err != nil {
		return false, err
	}
	other := slices.IndexFunc(names, func(name string) bool { return !f.precedesManifest(name) })
	// Asked last, and not of the list, because another process may be creating the store or replacing its manifest.
	info, err = f.fs.Stat(f.path(manifestName))
	switch {
	case err == nil && !info.Dir:
		_, err = f.readManifest(withoutDead)
		return true, err
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return false, err
	case other >= 0:
		return false, f.notStore(fmt.Sprintf("the folder has no manifest, and holds %q", names[other]))
	}
	return false, nil
}

// precedesManifest reports whether a file is one that the creation of a store may leave if it is cut short.
func (f folder) precedesManifest(name string) bool {
	if tokenName.MatchString(name) && strings.HasSuffix(name, logSuffix) {
		info, err := f.fs.Stat(f.path(name))
		return err != nil || info.Size == 0
	}
	return name == lockName || strings.HasPrefix(name, manifestName+".") && strings.HasSuffix(name, format.TempSuffix)
}

// makeDir makes dir and its parents, durably, and returns those that were missing, innermost first.
func (f folder) makeDir(dir string) (made []string, err error) {
	parent := filepath.Dir(dir)
	if _, err := f.fs.Stat(dir); !errors.Is(err, fs.ErrNotExist) || parent == dir {
		return nil, err
	}
	if made, err = f.makeDir(parent); err != nil {
		return made, err
	}
	if err := f.fs.Mkdir(dir); errors.Is(err, fs.ErrExist) {
		return made, nil
	} else if err != nil {
		return made, err
	}
	return slices.Insert(made, 0, dir), f.fs.SyncDir(parent)
}

// sweep removes temporary files, and the logs, segments and indexes whose paths are not in keep.
func (f folder) sweep(keep []string) error {
	names, err := f.fs.List(f.dir)
	for _, name := range names {
		ours := tokenName.MatchString(name) || strings.HasSuffix(name, format.TempSuffix)
		if ours && !slices.Contains(keep, f.path(name)) {
			err = errors.Join(err, f.fs.Remove(f.path(name)))
		}
	}
	return err
}
