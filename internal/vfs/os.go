package vfs

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"runtime"
	"syscall"
	"time"

	"github.com/edsrzf/mmap-go"
	"github.com/gofrs/flock"
)

// OS is the file system of the operating system. Its files are also io.WriterAt.
var OS FS = osFS{}

type osFS struct{}

func (osFS) Create(name string, perm fs.FileMode) (File, error) {
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return nil, err
	}
	return &osFile{File: f}, nil
}

func (osFS) Append(name string) (File, error) {
	// Windows cannot truncate a file opened with O_APPEND.
	f, err := os.OpenFile(name, os.O_WRONLY, 0)
	if err != nil {
		return nil, err
	}
	if _, err := f.Seek(0, io.SeekEnd); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return &osFile{File: f}, nil
}

func (osFS) Open(name string) (io.ReadCloser, int64, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, 0, err
	}
	info, err := f.Stat()
	if err != nil {
		return nil, 0, errors.Join(err, f.Close())
	}
	return f, info.Size(), nil
}

func (osFS) Map(name string) (Mapping, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	memory, err := mmap.Map(f, mmap.RDONLY, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "map", Path: name, Err: err}
	}
	return &osMapping{memory}, nil
}

func (osFS) Stat(name string) (Info, error) {
	info, err := os.Stat(name)
	if err != nil {
		return Info{}, err
	}
	return newInfo(info.IsDir(), info.Size(), info.ModTime()), nil
}

func (osFS) List(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, err
}

func (osFS) Mkdir(dir string) error   { return os.Mkdir(dir, 0o700) }
func (osFS) Remove(name string) error { return os.Remove(name) }
func (osFS) Volatile() bool           { return false }

func (osFS) Rename(from, to string) error {
	err := os.Rename(from, to)
	// Windows refuses for as long as a reader has the target open.
	for try := 0; try < 100 && runtime.GOOS == "windows" && errors.Is(err, fs.ErrPermission); try++ {
		time.Sleep(10 * time.Millisecond)
		err = os.Rename(from, to)
	}
	return err
}

func (osFS) SyncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil // a folder opened for reading cannot be flushed there
	}
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	if err = f.Sync(); errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		err = nil // some network file systems have no such operation
	}
	return errors.Join(err, f.Close())
}

func (osFS) Lock(name string) (io.Closer, error) {
	lock := flock.New(name, flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o600))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !locked {
		return nil, ErrLocked
	}
	// The last holder may have removed the file after it was opened here. A lock on it would exclude nobody.
	held, heldErr := lock.Stat()
	named, namedErr := os.Stat(name)
	if heldErr != nil || namedErr != nil || !os.SameFile(held, named) {
		return nil, errors.Join(ErrLocked, lock.Close())
	}
	return lock, nil
}

// writebackSize is how much is written before the disk is set to work, so that Sync has little left to wait for.
const writebackSize = 4 << 20

type osFile struct {
	*os.File
	waiting int // bytes written since the disk was last set to work
}

func (*osFile) Reserve(int) {}

func (f *osFile) Write(p []byte) (int, error) {
	n, err := f.File.Write(p)
	if f.waiting += n; f.waiting >= writebackSize {
		startWriteback(f.File)
		f.waiting = 0
	}
	return n, err
}

func (f *osFile) Truncate(size int64) error {
	if err := f.File.Truncate(size); err != nil {
		return err
	}
	_, err := f.Seek(size, io.SeekStart)
	return err
}

type osMapping struct{ memory mmap.MMap }

func (m *osMapping) Size() int                 { return len(m.memory) }
func (m *osMapping) Range(from, to int) []byte { return m.memory[from:to:to] }
func (m *osMapping) Close() error              { return m.memory.Unmap() }
