package cluster

import (
	"cmp"
	"context"
	"sync"

	"github.com/flymem/flymem/internal/allowance"
	"github.com/flymem/flymem/internal/index"
	"github.com/flymem/flymem/internal/parallel"
	"github.com/flymem/flymem/internal/seam"
	"github.com/flymem/flymem/internal/store"
	"github.com/flymem/flymem/internal/wire"
)

// sample is a worker's answer to opSample.
func (w *worker) sample(view *store.View, reply *replyWriter) {
	sample := seam.Sample(view.Parts)
	reply.buffer = wire.AppendCount(reply.buffer, len(sample))
	for _, vector := range sample {
		reply.buffer = appendRecord(reply.buffer, "-", nil, vector)
	}
}

var searchers = sync.Pool{New: func() any { return new(index.Searcher) }}

// gather is a worker's answer to opGather.
func (w *worker) gather(ctx context.Context, view *store.View, r *request, reply *replyWriter) error {
	where, params := r.filter()
	parts, err := seam.Filters(w.memory).Apply(ctx, view, where, params)
	if err != nil {
		return err
	}
	found, room := make([][]byte, len(r.vectors)), allowance.Of(ctx)
	err = parallel.For(ctx, w.options.Threads, len(found), 1, func(_, i, _ int) error {
		if err := store.CheckDim(len(r.vectors[i]), view.Settings().Dim); err != nil {
			return err
		}
		s := searchers.Get().(*index.Searcher)
		defer searchers.Put(s)
		nearest, err := w.candidates(ctx, s, parts, r, r.vectors[i])
		found[i] = wire.AppendCount(make([]byte, 0, len(nearest)*(vectorSize(r.vectors[i])+64)), len(nearest))
		for _, n := range nearest {
			id, meta, err := n.Part.Stored(n.Row)
			if err = cmp.Or(err, room.Spend(len(meta))); err != nil {
				return err
			}
			found[i] = appendRecord(found[i], id, meta, n.Part.Vector(n.Row))
		}
		return err
	})
	for _, rows := range found {
		reply.buffer = append(reply.buffer, rows...)
	}
	return err
}

func (w *worker) candidates(ctx context.Context, s *index.Searcher, parts []*store.Part, r *request, cue []float32) ([]index.Neighbour, error) {
	if p := r.Picture; p.Width*p.Height*p.Channels == len(cue) {
		return seam.Suspects(parts, p, cue), nil
	}
	if s.Query.SetCue(index.Metric(w.metric), cue); r.Others {
		return s.GatherOthers(ctx, parts, max(r.K, 1))
	}
	return s.Gather(ctx, parts, max(r.K, 1), r.Exact)
}
