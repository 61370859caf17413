package cluster

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/allowance"
	"github.com/flymem/flymem/internal/index"
	"github.com/flymem/flymem/internal/parallel"
	"github.com/flymem/flymem/internal/store"
	"github.com/flymem/flymem/internal/wire"
)

// requestsInFlight is how many requests one batch of queries or cues has under way.
const requestsInFlight = 4

// Search returns the records nearest to query, as [flymem.Memory.Search] does.
func (c *Client) Search(ctx context.Context, query []float32, options flymem.SearchOptions) ([]flymem.Hit, error) {
	return only(c.SearchBatch(ctx, [][]float32{query}, options))
}

// only turns the result of a batch of one into that of a single call.
func only[T any](results []T, err error) (result T, _ error) {
	if bad, ok := errors.AsType[*flymem.RowError](err); ok {
		return result, bad.Err
	} else if err != nil {
		return result, err
	}
	return results[0], nil
}

// SearchBatch is Search for many queries, and much cheaper for each. A bad query gives a *flymem.RowError.
func (c *Client) SearchBatch(ctx context.Context, queries [][]float32, options flymem.SearchOptions) ([][]flymem.Hit, error) {
	r, err := searchRequest(options)
	if err != nil {
		return nil, err
	}
	k := cmp.Or(options.K, flymem.DefaultK)
	if options.Within != nil {
		k = cmp.Or(options.K, math.MaxInt)
	}
	hits := make([][]flymem.Hit, len(queries))
	err = c.askInChunks(ctx, r, queries, math.MaxInt, func(row int, replies []wire.Decoder) (err error) {
		hits[row], err = mergeHits(replies, k, allowance.Of(ctx))
		return err
	})
	if err != nil {
		return nil, err
	}
	return hits, nil
}

// askInChunks asks all shards about vectors, as many at a time as fit in a request, up to most.
// For each row, merge must read what every shard says of it.
func (c *Client) askInChunks(ctx context.Context, r request, vectors [][]float32, most int, merge func(row int, replies []wire.Decoder) error) error {
	l, err := c.likeness(ctx)
	if err != nil {
		return err
	}
	if room := allowance.Of(ctx); room != nil {
		r.Allowance = room.Limit
	}
	header, err := c.encode(r)
	if err != nil {
		return err
	}
	largest := 1
	for row, vector := range vectors {
		if err := store.CheckDim(len(vector), l.Dim); err != nil {
			return &flymem.RowError{Row: row, Err: err}
		}
		largest = max(largest, vectorSize(vector))
	}
	step := min(max((int(c.conn.MaxPayload())*7/8-len(header))/largest, 1), most)
	return parallel.For(ctx, requestsInFlight, len(vectors), step, func(_, lo, hi int) error {
		chunk := r
		chunk.vectors = vectors[lo:hi]
		if r.Op == opSearch {
			chunk.standIn = bytes.Repeat(noHits, hi-lo)
		}
		replies, err := c.askAll(ctx, chunk)
		if bad, ok := errors.AsType[*flymem.RowError](err); ok {
			bad.Row += lo
		}
		decoders := decodersOf(replies)
		for row := lo; row < hi && err == nil; row++ {
			err = merge(row, decoders)
		}
		for shard, d := range decoders {
			if d.Bad {
				return inShard(shard, errMalformed)
			}
		}
		return err
	})
}

func decodersOf(replies [][]byte) []wire.Decoder {
	decoders := make([]wire.Decoder, len(replies))
	for shard, reply := range replies {
		decoders[shard].Rest = reply
	}
	return decoders
}

// A shard's hits for one query are: count n | all of them as a text, each: distance u64 | id text | metadata text.
func appendHits(b []byte, hits []flymem.Hit, scratch *[2][]byte) (_ []byte, err error) {
	all, meta := scratch[0][:0], scratch[1]
	for _, hit := range hits {
		if meta, err = store.EncodeMeta(meta, hit.Meta); err != nil {
			return nil, err
		}
		all = wire.AppendText(wire.AppendText(le.AppendUint64(all, math.Float64bits(hit.Distance)), hit.ID), meta)
	}
	*scratch = [2][]byte{all, meta}
	return wire.AppendText(wire.AppendCount(b, len(hits)), all), nil
}

var noHits, _ = appendHits(nil, nil, new([2][]byte))

// hitCursor is the nearest hit of a shard that has not been taken.
type hitCursor struct {
	wire.Decoder
	distance float64
	id, meta []byte // id is nil after the last
}

func (h *hitCursor) advance() {
	if h.id = nil; len(h.Rest) > 8 {
		h.distance, h.id, h.meta = math.Float64frombits(le.Uint64(h.Bytes(8))), h.Text(), h.Text()
	}
}

func (h *hitCursor) before(other *hitCursor) bool {
	return h.distance < other.distance || h.distance == other.distance && index.CompareIDs(h.id, other.id) < 0
}

// mergeHits reads each shard's hits for one query, and returns the k nearest. It decodes few others.
func mergeHits(replies []wire.Decoder, k int, room *allowance.Allowance) ([]flymem.Hit, error) {
	cursors, total := make([]hitCursor, 0, 8), 0
	for shard := range replies {
		total += replies[shard].Count()
		cursors = append(cursors, hitCursor{Decoder: wire.Decoder{Rest: replies[shard].Text()}})
		cursors[shard].advance()
	}
	hits := make([]flymem.Hit, min(k, total))
	for i := range hits {
		best := &cursors[0]
		for shard := range cursors[1:] {
			if other := &cursors[1+shard]; best.id == nil || other.id != nil && other.before(best) {
				best = other
			}
		}
		meta, err := unpackMeta(best.meta)
		if err != nil || best.id == nil {
			return nil, errMalformed
		}
		if err := room.SpendOn(meta); err != nil {
			return nil, err
		}
		hits[i] = flymem.Hit{ID: string(best.id), Distance: best.distance, Meta: meta}
		best.advance()
	}
	return hits, nil
}
