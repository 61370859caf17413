package cluster

import (
	"errors"
	"fmt"
	"slices"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/raw"
	"github.com/flymem/flymem/internal/store"
	"github.com/flymem/flymem/internal/wire"
)

// Batches and exports are sequences of frames, which may be cut anywhere to fit into messages.
// Text and metadata are written as in the store's log.
//
//	frame   length u32 | a record, of that length
//	record  id text | metadata text | float32 values, as a text; none to delete the id

const maxFrameSize = store.MaxIDSize + store.MaxMetaSize + 4*store.MaxDim + 32

var errMalformed = fmt.Errorf("a message is %w: it is malformed", flymem.ErrDamaged)

// errEnd follows the last piece or frame. It is not io.EOF, which a broken connection could pass for.
var errEnd = errors.New("no more")

// packed is a record whose metadata are encoded.
type packed struct {
	id, meta []byte
	vector   []float32
}

func appendRecord[T string | []byte](b []byte, id T, meta []byte, vector []float32) []byte {
	return appendVector(wire.AppendText(wire.AppendText(b, id), meta), vector)
}

func appendVector(b []byte, vector []float32) []byte { return wire.AppendText(b, raw.Bytes(vector)) }

func appendFrame(b []byte, id string, meta []byte, vector []float32) []byte {
	start := len(b)
	b = appendRecord(le.AppendUint32(b, 0), id, meta, vector)
	le.PutUint32(b[start:], uint32(len(b)-start-4))
	return b
}

// readVector appends a vector's values to buffer.
func readVector(d *wire.Decoder, buffer []float32) []float32 {
	values, had := d.Text(), len(buffer)
	buffer = slices.Grow(buffer, len(values)/4)[:had+len(values)/4]
	copy(raw.Bytes(buffer[had:]), values)
	return buffer
}

// read keeps the decoder's memory, and reuses that of the vector.
func (p *packed) read(d *wire.Decoder) {
	p.id, p.meta, p.vector = d.Text(), d.Text(), readVector(d, p.vector[:0])
}

// unpack returns a record that shares p's vector.
func (p *packed) unpack() (flymem.Record, error) {
	meta, err := unpackMeta(p.meta)
	return flymem.Record{ID: string(p.id), Vector: p.vector, Meta: meta}, err
}

func unpackMeta(data []byte) (map[string]any, error) {
	if len(data) == 0 {
		return nil, nil
	}
	meta, ok := store.DecodeMeta(data)
	if !ok {
		return nil, errMalformed
	}
	return meta, nil
}

// frameReader reads frames from the pieces that they were cut into.
type frameReader struct {
	more   func() ([]byte, error) // the next piece, or errEnd
	rest   []byte
	joined []byte
	record packed
}

// next returns a record whose vector the next call overwrites, or errEnd after the last.
func (r *frameReader) next() (flymem.Record, error) {
	header, err := r.take(4)
	if err != nil {
		return flymem.Record{}, err
	}
	size := le.Uint32(header)
	if size > maxFrameSize {
		return flymem.Record{}, errMalformed
	}
	frame, err := r.take(int(size))
	if err != nil && !errors.Is(err, errEnd) {
		return flymem.Record{}, err
	}
	d := wire.Decoder{Rest: frame}
	if r.record.read(&d); d.Bad {
		return flymem.Record{}, errMalformed
	}
	return r.record.unpack()
}

// take returns the next n bytes, and copies them only if they span pieces.
func (r *frameReader) take(n int) (taken []byte, err error) {
	if n <= len(r.rest) {
		taken, r.rest = r.rest[:n], r.rest[n:]
		return taken, nil
	}
	for r.joined = r.joined[:0]; len(r.joined)+len(r.rest) < n; {
		r.joined = append(r.joined, r.rest...)
		if r.rest, err = r.more(); errors.Is(err, errEnd) && len(r.joined) > 0 {
			return nil, errMalformed
		} else if err != nil {
			return nil, err
		}
	}
	n -= len(r.joined)
	r.joined, r.rest = append(r.joined, r.rest[:n]...), r.rest[n:]
	return r.joined, nil
}
