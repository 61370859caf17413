// Package vfs is the seam between saved data and the file system. It has two implementations,
// [OS] and [Memory]; tests wrap either to make calls fail.
package vfs

import (
	"errors"
	"io"
	"io/fs"
	"time"
)

// ErrLocked is returned by Lock while another holder has the lock.
var ErrLocked = errors.New("locked")

// FS is a file system. It is safe for concurrent use. Errors name the file, and wrap
// fs.ErrNotExist and fs.ErrExist as those of package os do.
type FS interface {
	// Create makes a file that must not exist yet.
	Create(name string, perm fs.FileMode) (File, error)
	// Append opens a file for writing at its end.
	Append(name string) (File, error)
	// Open opens a file for reading and returns its size.
	Open(name string) (io.ReadCloser, int64, error)
	// Map makes a file addressable. The file must not be empty, and must not change afterwards.
	Map(name string) (Mapping, error)
	Stat(name string) (Info, error)
	// List returns the names in a folder, sorted.
	List(dir string) ([]string, error)
	// Mkdir makes one folder, for its owner only.
	Mkdir(dir string) error
	// Remove removes a file or an empty folder.
	Remove(name string) error
	// Rename moves a file atomically, over any other of the new name.
	Rename(from, to string) error
	// SyncDir makes the names in a folder durable.
	SyncDir(dir string) error
	// Lock takes an exclusive lock on a file, which it creates if need be. It does not wait.
	Lock(name string) (io.Closer, error)
	// Volatile reports that files neither outlive the process nor can be damaged.
	Volatile() bool
}

// File is a file that is written at its end. It is not safe for concurrent use.
type File interface {
	io.WriteCloser
	// Reserve hints that the next size bytes will be asked of a Mapping as one range.
	Reserve(size int)
	// Truncate shortens the file. Writing goes on from its new end.
	Truncate(size int64) error
	Sync() error
}

// Mapping is the read-only memory of a file. It stays valid until Close, even if the file is removed.
type Mapping interface {
	io.Closer
	Size() int
	// Range returns bytes [from, to). A range from 0 starts on a cache line.
	Range(from, to int) []byte
}

// Info describes a file or folder. Equal values mean that no change can be seen.
type Info struct {
	Dir      bool
	Size     int64
	Modified int64 // Unix nanoseconds
}

func newInfo(dir bool, size int64, modified time.Time) Info {
	return Info{Dir: dir, Size: size, Modified: modified.UnixNano()}
}
