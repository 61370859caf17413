package store

import (
	"errors"
	"io"
	"io/fs"
	"slices"
	"sync"

	"github.com/flymem/flymem/internal/vfs"
)

var errKilled = errors.New("the test's process is dead")

// disk is a file system in memory that passes for a real one. Any call can be made to fail,
// and it keeps a ledger of what has been synced.
type disk struct {
	*vfs.Memory
	mu     sync.Mutex
	ledger ledger
	dead   bool
	hook   func(op, name string) error // called with mu held; errKilled kills the disk
}

func newDisk() *disk { return ledger{}.boot() }

// onCall has hook asked before every call.
func (d *disk) onCall(hook func(op, name string) error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.hook = hook
}

// onChange has hook asked before each call that may change something.
func (d *disk) onChange(hook func(op, name string) error) {
	d.onCall(func(op, name string) error {
		if op == "read" {
			return nil
		}
		return hook(op, name)
	})
}

func (d *disk) heal()        { d.onCall(nil) }
func (*disk) Volatile() bool { return false }

// snapshot returns a disk that is as this one would be if its process were killed now.
func (d *disk) snapshot() *disk {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.ledger.boot()
}

// do makes a call unless the hook refuses, and then enters it in the ledger unless it failed.
func (d *disk) do(op, name string, call func() error, enter func()) (err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.dead {
		return errKilled
	}
	if d.hook != nil {
		err = d.hook(op, name)
		d.dead = errors.Is(err, errKilled)
	}
	if err == nil {
		err = call()
	}
	if err == nil && enter != nil {
		enter()
	}
	return err
}

func (d *disk) Create(name string, perm fs.FileMode) (vfs.File, error) {
	f := diskFile{disk: d, name: name, inode: &inode{}}
	err := d.do("create", name, func() (err error) { f.File, err = d.Memory.Create(name, perm); return err },
		func() { d.ledger.link("", name, f.inode) })
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (d *disk) Append(name string) (vfs.File, error) {
	f := diskFile{disk: d, name: name}
	err := d.do("append", name, func() (err error) { f.File, err = d.Memory.Append(name); return err },
		func() { f.inode = d.ledger.names[name] })
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (d *disk) Lock(name string) (lock io.Closer, err error) {
	err = d.do("lock", name, func() (err error) { lock, err = d.Memory.Lock(name); return err }, func() {
		if d.ledger.names[name] == nil {
			d.ledger.link("", name, &inode{})
		}
	})
	return lock, err
}

func (d *disk) Mkdir(dir string) error {
	return d.do("mkdir", dir, func() error { return d.Memory.Mkdir(dir) }, func() { d.ledger.link("", dir, &inode{folder: true}) })
}

func (d *disk) Rename(from, to string) error {
	return d.do("rename", to, func() error { return d.Memory.Rename(from, to) }, func() { d.ledger.link(from, to, d.ledger.names[from]) })
}

func (d *disk) Remove(name string) error {
	return d.do("remove", name, func() error { return d.Memory.Remove(name) }, func() { d.ledger.link(name, "", nil) })
}

func (d *disk) SyncDir(dir string) error {
	return d.do("syncdir", dir, func() error { return d.Memory.SyncDir(dir) }, func() { d.ledger.syncDir(dir) })
}

func reading[T any](d *disk, name string, call func(string) (T, error)) (result T, err error) {
	err = d.do("read", name, func() (err error) { result, err = call(name); return err }, nil)
	return result, err
}

func (d *disk) Map(name string) (vfs.Mapping, error) { return reading(d, name, d.Memory.Map) }
func (d *disk) Stat(name string) (vfs.Info, error)   { return reading(d, name, d.Memory.Stat) }
func (d *disk) List(dir string) ([]string, error)    { return reading(d, dir, d.Memory.List) }

func (d *disk) Open(name string) (r io.ReadCloser, size int64, err error) {
	err = d.do("read", name, func() (err error) { r, size, err = d.Memory.Open(name); return err }, nil)
	return r, size, err
}

type diskFile struct {
	vfs.File
	disk  *disk
	name  string
	inode *inode
}

// Write leaves half of p behind when it fails.
func (f diskFile) Write(p []byte) (n int, err error) {
	write := func() (err error) {
		f.inode.data = append(f.inode.data, p...)
		n, err = f.File.Write(p)
		return err
	}
	if err = f.disk.do("write", f.name, write, nil); errors.Is(err, errInjected) {
		f.disk.mu.Lock()
		defer f.disk.mu.Unlock()
		p = p[:len(p)/2]
		_ = write() // memory does not fail
	}
	return n, err
}

func (f diskFile) Sync() error {
	return f.disk.do("sync", f.name, f.File.Sync, func() { f.inode.synced = f.inode.data })
}

func (f diskFile) Truncate(size int64) error {
	return f.disk.do("truncate", f.name, func() error { return f.File.Truncate(size) },
		func() { f.inode.data = slices.Clip(f.inode.data[:size]) })
}
