package format

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/flymem/flymem/internal/vfs"
)

// TempSuffix ends the name of the file that Replace writes first, and that a crash may leave
// behind. That name starts with the final one and a dot.
const TempSuffix = ".tmp"

// ErrUnsynced means that Replace put the new file in place, but a power cut may bring the old one back.
var ErrUnsynced = errors.New("replaced, but not made durable")

// Replace makes path hold what write produces, all of it or, even after a crash, none.
// The writer is buffered. After any error but ErrUnsynced, path is as it was.
func Replace(fsys vfs.FS, path string, perm fs.FileMode, write func(io.Writer) error) error {
	return ReplaceFile(fsys, path, perm, func(file vfs.File) error {
		buffer := bufio.NewWriterSize(file, 32<<10)
		if err := write(buffer); err != nil {
			return err
		}
		return buffer.Flush()
	})
}

// ReplaceFile is Replace without the buffer.
func ReplaceFile(fsys vfs.FS, path string, perm fs.FileMode, write func(vfs.File) error) error {
	temp := fmt.Sprintf("%s.%08x%s", path, rand.Uint32(), TempSuffix)
	file, err := fsys.Create(temp, perm)
	if err != nil {
		return fmt.Errorf("write %s: %w", path, cmp.Or(errors.Unwrap(err), err))
	}
	if err = write(file); err == nil {
		err = file.Sync()
	}
	if err = cmp.Or(err, file.Close()); err == nil {
		err = fsys.Rename(temp, path)
	}
	if err != nil {
		_ = fsys.Remove(temp) // the first error says more
		return err
	}
	if err := fsys.SyncDir(filepath.Dir(path)); err != nil {
		return fmt.Errorf("%s: %w: %w", path, ErrUnsynced, err)
	}
	return nil
}

// Save is Replace for a user's file: see Target.
func Save(path string, write func(io.Writer) error) error {
	target, perm, err := Target(path)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return Replace(vfs.OS, target, perm, write)
}

// Target returns what Replace should be given for a user's file. It follows a link to the file
// that it stands for, and keeps a private file private.
func Target(path string) (target string, perm fs.FileMode, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return path, 0o666, nil // it is new, or creating it will say what is wrong
	}
	if !info.Mode().IsRegular() {
		return "", 0, errors.New("not an ordinary file, so it cannot be replaced")
	}
	target, err = filepath.EvalSymlinks(path)
	return target, info.Mode().Perm(), err
}
