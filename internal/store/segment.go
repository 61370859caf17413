package store

import (
	"bytes"
	"math"
	"slices"
	"sync/atomic"

	"github.com/flymem/flymem/internal/format"
	"github.com/flymem/flymem/internal/raw"
	"github.com/flymem/flymem/internal/vfs"
)

const (
	footerSize     = 36
	maxSegmentRows = math.MaxInt32
)

// segment is an open segment file, shared by every Part that shows it.
type segment struct {
	folder  folder
	token   uint64
	mapping vfs.Mapping
	ids     idTable

	verified    []atomic.Uint64 // a bit for each row whose vector has passed
	allVerified atomic.Bool

	damagedRow   atomic.Int32 // 1 + the last at which a merge stopped
	lacksDerived bool         // because of a damaged row

	users   atomic.Int32 // views, and whoever opened it
	garbage atomic.Bool  // no manifest names it, so its last user removes it
	merging bool         // guarded by Store.mu
}

// shape gives the sizes and offsets of a segment's pieces.
type shape struct{ rows, dim, heapSize int }

func (s shape) vectorsEnd() int { return s.rows * s.dim * 4 }
func (s shape) buckets() int    { return (s.vectorsEnd() + bucketSize - 1) &^ (bucketSize - 1) }
func (s shape) entries() int    { return s.buckets() + idTableSize(s.rows) }
func (s shape) heap() int       { return s.entries() + s.rows*entrySize }
func (s shape) size() int       { return s.heap() + s.heapSize + footerSize }

func (s shape) footer(token uint64) []byte {
	footer := slices.Clone(raw.Bytes([]uint64{token, uint64(s.rows), uint64(s.dim), uint64(s.heapSize)}))
	return le.AppendUint32(footer, format.Checksum(0, footer))
}

// openSegment maps a segment and returns it with every row live. The caller must release it.
func (f folder) openSegment(token uint64, rows, dim int) (*Part, error) {
	path := f.file(token, segmentSuffix)
	info, err := f.fs.Stat(path)
	if err != nil {
		return nil, err
	}
	s := shape{rows: rows, dim: dim}
	if info.Size < int64(s.size()) {
		return nil, damaged(path, "%d bytes are too few for %d rows", info.Size, rows)
	}
	m, err := f.fs.Map(path)
	if err != nil {
		return nil, err
	}
	s.heapSize = m.Size() - s.size()
	footer := s.size() - footerSize
	if s.heapSize < 0 || !vouches(m.Range(footer, s.size()), s.footer(token)) {
		_ = m.Close() // the damage says more
		return nil, damaged(path, "the footer is not that of this segment")
	}
	g := &segment{
		folder: f, token: token, mapping: m,
		ids:      idTable{buckets: m.Range(s.buckets(), s.entries()), token: token, sealed: true},
		verified: make([]atomic.Uint64, (rows+63)/64),
	}
	g.users.Store(1)
	g.allVerified.Store(f.fs.Volatile())
	return &Part{
		Len: rows, Live: rows, Vectors: raw.As[float32](m.Range(0, s.vectorsEnd())),
		dim: dim, segment: g,
		rows: rowTable{path: path, entries: m.Range(s.entries(), s.heap()), heap: m.Range(s.heap(), footer)},
	}, nil
}

// vouches reports whether a footer's fields or their checksum are as wanted. Either shows that the file is the right one.
func vouches(footer, want []byte) bool {
	const fields = footerSize - 4
	return bytes.Equal(footer[:fields], want[:fields]) || bytes.Equal(footer[fields:], want[fields:])
}

// tail returns the pieces of a segment that follow its vectors.
func (s shape) tail(token uint64, ids *idTable, rows *rowTable) [][]byte {
	return [][]byte{make([]byte, s.buckets()-s.vectorsEnd()), ids.buckets, rows.entries, rows.heap, s.footer(token)}
}

func (p *Part) shape() shape { return shape{p.Len, p.dim, len(p.rows.heap)} }

// withDead returns a segment's part with other rows dead.
func (p *Part) withDead(dead bitmap) *Part {
	q := *p
	q.Dead, q.Live = dead, p.Len-dead.count()
	return &q
}

func (g *segment) release() {
	if g.users.Add(-1) > 0 {
		return
	}
	_ = g.mapping.Close() // nothing was written through it
	if g.garbage.Load() {
		// In this order, a reader that misses the index can tell that it is not worth rebuilding.
		g.folder.discard(g.token, segmentSuffix)
		g.folder.discard(g.token, derivedSuffix)
	}
}
