package vfs

import (
	"bytes"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/flymem/flymem/internal/raw"
)

// maxSpare bounds the room that a file takes beyond what was written or reserved.
const maxSpare = 1 << 20

// memoryFile is both the File and the Mapping of a Memory. Its bytes lie in extents, so that it
// grows without moving them. A byte once written is never overwritten.
type memoryFile struct {
	mu       sync.Mutex
	extents  [][]byte
	size     int
	modified time.Time
}

// room makes sure that the last extent can take need more bytes, by adding one of size if not.
func (f *memoryFile) room(need, size int) *[]byte {
	if n := len(f.extents); n == 0 || cap(f.extents[n-1])-len(f.extents[n-1]) < need {
		f.extents = append(f.extents, raw.MakeHot[byte](size)[:0])
	}
	return &f.extents[len(f.extents)-1]
}

func (f *memoryFile) Reserve(size int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.room(size, size)
}

func (f *memoryFile) Write(p []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	last := f.room(len(p), max(len(p), min(f.size, maxSpare)))
	*last = append(*last, p...)
	f.size += len(p)
	f.modified = time.Now()
	return len(p), nil
}

func (f *memoryFile) Truncate(size int64) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if int(size) < f.size {
		i, offset := f.locate(int(size))
		f.extents = append(f.extents[:i], f.extents[i][:offset:offset])
		f.size = int(size)
		f.modified = time.Now()
	}
	return nil
}

// locate returns the extent that holds a byte of the file, and the byte's offset in it.
func (f *memoryFile) locate(position int) (extent, offset int) {
	for position >= len(f.extents[extent]) {
		position -= len(f.extents[extent])
		extent++
	}
	return extent, position
}

// Range joins the extents that the range touches, if there are several.
func (f *memoryFile) Range(from, to int) []byte {
	if from == to {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	first, offset := f.locate(from)
	last, lastOffset := f.locate(to - 1)
	end := offset + to - from
	if first < last {
		joined := raw.Make[byte](end + len(f.extents[last]) - lastOffset - 1)[:0]
		for _, extent := range f.extents[first : last+1] {
			joined = append(joined, extent...)
		}
		f.extents = slices.Replace(f.extents, first, last+1, joined)
	}
	return f.extents[first][offset:end:end]
}

// snapshot returns a reader of the file as it is now, and its size.
func (f *memoryFile) snapshot() (io.Reader, int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	readers := make([]io.Reader, len(f.extents))
	for i, extent := range f.extents {
		readers[i] = bytes.NewReader(extent)
	}
	return io.MultiReader(readers...), int64(f.size)
}

func (f *memoryFile) info() Info {
	f.mu.Lock()
	defer f.mu.Unlock()
	return newInfo(false, int64(f.size), f.modified)
}

func (f *memoryFile) Size() int  { return int(f.info().Size) }
func (*memoryFile) Sync() error  { return nil }
func (*memoryFile) Close() error { return nil }
