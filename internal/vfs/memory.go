package vfs

import (
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"
)

// Memory is a file system in RAM. Mapping one of its files copies nothing if each range was
// reserved before it was written.
type Memory struct {
	mu     sync.Mutex
	files  map[string]*memoryFile // by clean path; nil for a folder
	locked map[string]bool
}

// NewMemory returns a file system that holds only the empty folders "." and "/".
func NewMemory() *Memory {
	return &Memory{
		files:  map[string]*memoryFile{".": nil, string(filepath.Separator): nil},
		locked: map[string]bool{},
	}
}

// add gives a new name to file, or to a folder if file is nil.
func (m *Memory) add(op, name string, file *memoryFile) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	name = filepath.Clean(name)
	if _, exists := m.files[name]; exists {
		return &fs.PathError{Op: op, Path: name, Err: fs.ErrExist}
	}
	if parent, exists := m.files[filepath.Dir(name)]; !exists || parent != nil {
		return &fs.PathError{Op: op, Path: name, Err: fs.ErrNotExist}
	}
	m.files[name] = file
	return nil
}

// find returns the named file, or nil for a folder.
func (m *Memory) find(op, name string) (*memoryFile, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	file, exists := m.files[filepath.Clean(name)]
	if !exists {
		return nil, &fs.PathError{Op: op, Path: name, Err: fs.ErrNotExist}
	}
	return file, nil
}

func (m *Memory) findFile(op, name string) (*memoryFile, error) {
	file, err := m.find(op, name)
	if err == nil && file == nil {
		err = &fs.PathError{Op: op, Path: name, Err: errors.New("is a folder")}
	}
	return file, err
}

// Create implements FS.
func (m *Memory) Create(name string, _ fs.FileMode) (File, error) {
	file := &memoryFile{}
	if err := m.add("create", name, file); err != nil {
		return nil, err
	}
	return file, nil
}

// Append implements FS.
func (m *Memory) Append(name string) (File, error) {
	file, err := m.findFile("open", name)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// Open implements FS.
func (m *Memory) Open(name string) (io.ReadCloser, int64, error) {
	file, err := m.findFile("open", name)
	if err != nil {
		return nil, 0, err
	}
	reader, size := file.snapshot()
	return io.NopCloser(reader), size, nil
}

// Map implements FS.
func (m *Memory) Map(name string) (Mapping, error) {
	file, err := m.findFile("map", name)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// Stat implements FS.
func (m *Memory) Stat(name string) (Info, error) {
	file, err := m.find("stat", name)
	if file == nil {
		return Info{Dir: err == nil}, err
	}
	return file.info(), nil
}

// List implements FS.
func (m *Memory) List(dir string) ([]string, error) {
	if _, err := m.find("list", dir); err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	dir = filepath.Clean(dir)
	var names []string
	for name := range m.files {
		if name != dir && filepath.Dir(name) == dir {
			names = append(names, filepath.Base(name))
		}
	}
	slices.Sort(names)
	return names, nil
}

// Mkdir implements FS.
func (m *Memory) Mkdir(dir string) error { return m.add("mkdir", dir, nil) }

// Remove implements FS.
func (m *Memory) Remove(name string) error {
	inside, err := m.List(name)
	if err != nil {
		return err
	}
	if len(inside) > 0 {
		return &fs.PathError{Op: "remove", Path: name, Err: errors.New("folder is not empty")}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.files, filepath.Clean(name))
	return nil
}

// Rename implements FS.
func (m *Memory) Rename(from, to string) error {
	file, err := m.findFile("rename", from)
	if err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.files, filepath.Clean(from))
	m.files[filepath.Clean(to)] = file
	return nil
}

// SyncDir implements FS.
func (m *Memory) SyncDir(dir string) error {
	_, err := m.find("sync", dir)
	return err
}

// Lock implements FS.
func (m *Memory) Lock(name string) (io.Closer, error) {
	if err := m.add("lock", name, &memoryFile{}); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	name = filepath.Clean(name)
	if m.locked[name] {
		return nil, ErrLocked
	}
	m.locked[name] = true
	return memoryLock{m, name}, nil
}

// Volatile implements FS.
func (*Memory) Volatile() bool { return true }

type memoryLock struct {
	fs   *Memory
	name string
}

func (l memoryLock) Close() error {
	l.fs.mu.Lock()
	defer l.fs.mu.Unlock()
	delete(l.fs.locked, l.name)
	return nil
}
