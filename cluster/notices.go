package cluster

import (
	"fmt"
	"maps"
	"strconv"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// A log sends its workers a notice of each new entry: the entry's NATS headers, its place and its
// time. A piece's header names its batch, which is all that a worker needs of it before the commit.
// Notices only save work, and may be lost.
const (
	pieceOfHeader = "Flymem-Piece-Of"
	keptNotices   = 1 << 16
)

func pieceHeader(batch batchID) nats.Header {
	return nats.Header{pieceOfHeader: {fmt.Sprint(batch.Writer, batch.Number)}}
}

// notices are those of the pieces that a worker has yet to come to.
type notices struct {
	mu     sync.Mutex
	pieces map[uint64]pieceNotice
	next   uint64 // the entry that the worker has come to
}

type pieceNotice struct {
	batch batchID
	at    time.Time
}

// add returns the place of the entry that a notice is about, or 0.
func (n *notices) add(header nats.Header) uint64 {
	sequence, _ := strconv.ParseUint(header.Get(jetstream.SequenceHeader), 10, 64)
	var piece pieceNotice
	_, err := fmt.Sscan(header.Get(pieceOfHeader), &piece.batch.Writer, &piece.batch.Number)
	if err == nil {
		piece.at, err = time.Parse(time.RFC3339Nano, header.Get(jetstream.TimeStampHeaer))
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if err == nil && sequence >= n.next && len(n.pieces) < keptNotices {
		n.pieces[sequence] = piece
	}
	return sequence
}

// take returns the notice of an entry, if it is a piece's, and forgets those up to it.
func (n *notices) take(sequence uint64) (pieceNotice, bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	piece, ok := n.pieces[sequence]
	if delete(n.pieces, sequence); sequence > n.next+1 { // a snapshot has taken the worker past others
		maps.DeleteFunc(n.pieces, func(other uint64, _ pieceNotice) bool { return other < sequence })
	}
	delete(n.pieces, n.next)
	n.next = sequence
	return piece, ok
}
