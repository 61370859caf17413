package cluster

import (
	"encoding/binary"
	"fmt"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/format"
	"github.com/flymem/flymem/internal/wire"
)

var le = binary.LittleEndian

// An entry is one message of a log. With n an unsigned varint:
//
//	checksum u32 of the rest | version n | kind n | writer n | number n | count n | count × piece n | data
//
// What a batch does to a shard is a sequence of frames (see frames.go). A short one is the data of
// the batch's commit. A long one is cut into pieces, which are published in any order, and then the
// commit lists their places in the log. So a piece does nothing until a commit names it, and sending
// one twice is harmless.
type entry struct {
	kind   entryKind
	batch  batchID
	pieces []uint64
	data   []byte
}

type entryKind int

const (
	pieceEntry   entryKind = iota
	commitEntry            // with no data and no pieces, it abandons the batch
	countedEntry           // a commit whose writer will ask what it did
)

// batchID names a batch. A writer is a random number. It has one batch at a time, and numbers them from 1.
type batchID struct{ Writer, Number uint64 }

func (e entry) encode() []byte {
	b := make([]byte, 4, 64+len(e.data))
	b = wire.AppendCount(wire.AppendCount(b, formatVersion), int(e.kind))
	b = binary.AppendUvarint(binary.AppendUvarint(b, e.batch.Writer), e.batch.Number)
	b = wire.AppendCount(b, len(e.pieces))
	for _, piece := range e.pieces {
		b = binary.AppendUvarint(b, piece)
	}
	b = append(b, e.data...)
	le.PutUint32(b, format.Checksum(0, b[4:]))
	return b
}

func decodeEntry(sequence uint64, b []byte) (e entry, err error) {
	if len(b) < 4 || le.Uint32(b) != format.Checksum(0, b[4:]) {
		return e, fmt.Errorf("entry %d of the log is %w: it fails its checksum", sequence, flymem.ErrDamaged)
	}
	d := wire.Decoder{Rest: b[4:]}
	if d.Unsigned() > formatVersion {
		return e, fmt.Errorf("entry %d of the log was %w", sequence, flymem.ErrNewerVersion)
	}
	e.kind, e.batch = entryKind(d.AtMost(int(countedEntry))), batchID{d.Unsigned(), d.Unsigned()}
	e.pieces = make([]uint64, d.Count())
	for i := range e.pieces {
		e.pieces[i] = d.Unsigned()
	}
	if e.data = d.Rest; d.Bad {
		return e, fmt.Errorf("entry %d of the log is %w: it is malformed", sequence, flymem.ErrDamaged)
	}
	return e, nil
}
