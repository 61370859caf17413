package store

import (
	"cmp"
	"context"
	"fmt"

	"github.com/flymem/flymem/internal/raw"
	"github.com/flymem/flymem/internal/vfs"
)

const (
	// maxReserved bounds the bytes that are set aside on the strength of a hint.
	maxReserved = 4 << 30
	// writeSize is how many bytes of vectors a segment file is given at a time. They fit the L2 cache.
	writeSize = 256 << 10
)

// builder gathers a change, and moves its vectors to a new segment file once they are too many for the log.
type builder struct {
	*change
	ctx      context.Context
	store    *Store
	alone    bool     // it holds all of store.commits
	expected int      // the rows that there will probably be in all
	file     vfs.File // nil until vectors have been moved
}

func (b *builder) expect(rows int) {
	rows = min(max(rows, 0), maxReserved/max(4*b.dim, 8*entrySize))
	b.expected = b.rows.len() + rows
	b.rows.entries = reserve(b.rows.entries, rows*entrySize)
}

func (b *builder) put(r storedRow, vector []float32) error {
	if b.rows.len() == maxSegmentRows {
		return fmt.Errorf("more than %d rows at once", maxSegmentRows)
	}
	if b.rows.len() == 0 {
		b.vectors = reserve(b.vectors, min(b.expected*4*len(vector), b.store.limits.batchSize+4*len(vector)))
	}
	b.add(r, raw.Bytes(vector))
	if len(b.vectors) > b.store.limits.batchSize || b.file != nil && len(b.vectors) >= writeSize {
		return b.writeVectors()
	}
	return nil
}

func (b *builder) writeVectors() (err error) {
	if err := b.ctx.Err(); err != nil {
		return err
	}
	if b.file == nil {
		if b.file, err = b.store.fs.Create(b.store.file(b.token, segmentSuffix), filePerm); err != nil {
			return err
		}
		b.file.Reserve(max(len(b.vectors), min(b.expected*b.dim*4, maxReserved)))
	}
	_, err = b.file.Write(b.vectors)
	b.vectors = b.vectors[:0]
	return err
}

// abandon removes the file, unless finish has made a segment of it.
func (b *builder) abandon() {
	if b.file != nil {
		_ = b.file.Close() // its contents no longer matter
		b.file = nil
		b.store.discard(b.token, segmentSuffix)
	}
}

// finish makes a resolved and named change into a durable segment with its derived data, or returns nil
// if it has no rows. The caller must release the segment, which removes it unless it has been installed.
func (b *builder) finish() (*Part, error) {
	if b.rows.len() == 0 {
		return nil, nil
	}
	if err := b.writeRest(); err != nil {
		return nil, err
	}
	p, err := b.store.openSegment(b.token, b.rows.len(), b.dim)
	if err != nil {
		return nil, err
	}
	b.file = nil
	p.segment.garbage.Store(true)
	if err := b.store.derive(b.ctx, p); err != nil {
		p.segment.release()
		return nil, err
	}
	return p.withDead(b.dead), nil
}

func (b *builder) writeRest() error {
	if err := b.writeVectors(); err != nil {
		return err
	}
	s := shape{rows: b.rows.len(), dim: b.dim, heapSize: len(b.rows.heap)}
	b.ids.seal()
	b.file.Reserve(s.size() - s.vectorsEnd())
	for _, piece := range s.tail(b.token, &b.ids, &b.rows) {
		if _, err := b.file.Write(piece); err != nil {
			return err
		}
	}
	return cmp.Or(b.file.Sync(), b.file.Close(), b.store.fs.SyncDir(b.store.dir))
}
