package cluster

import (
	"context"
	"errors"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/seam"
	"github.com/flymem/flymem/internal/store"
	"github.com/flymem/flymem/internal/wire"
)

// gatheredValues bounds the values of all the candidates that one request brings.
const gatheredValues = 1 << 20

// Recall restores a stored vector from a cue, as [flymem.Memory.Recall] does. Each shard gives its
// candidates, and the client settles among them all, so a status means what it does in one store.
func (c *Client) Recall(ctx context.Context, cue []float32, options flymem.RecallOptions) (flymem.Answer, error) {
	return only(c.RecallBatch(ctx, [][]float32{cue}, options))
}

// RecallBatch is Recall for many cues. A bad cue gives a *flymem.RowError.
func (c *Client) RecallBatch(ctx context.Context, cues [][]float32, options flymem.RecallOptions) ([]flymem.Answer, error) {
	r, err := filtered(opGather, options.Where, options.Params)
	if err != nil {
		return nil, err
	}
	r.Exact = options.Exact
	like, yardstick, err := c.yardstickFor(ctx, options.Blend)
	if err != nil {
		return nil, err
	}
	answers, err := seam.Recall(ctx, like.blank, yardstick, cues, options.Blend, c.near(like, r))
	if err != nil {
		return nil, err
	}
	return answers.([]flymem.Answer), nil
}

// RecallPictures is RecallBatch for pictures with damage that is not marked, as
// [flymem.Memory.RecallPictures] is.
func (c *Client) RecallPictures(ctx context.Context, cues [][]float32, options flymem.RecallOptions) ([]flymem.Answer, error) {
	r, err := filtered(opGather, options.Where, options.Params)
	if err != nil {
		return nil, err
	}
	if options.Blend {
		return nil, errors.New("a blend needs to be told what is damaged; use RecallBatch")
	}
	answers, err := c.RecallBatch(ctx, cues, options)
	if err != nil {
		return nil, err
	}
	like, err := c.refresh(ctx)
	if err != nil {
		return nil, err
	}
	r.Picture = like.Recipe.Picture
	if err := seam.RecallPictures(ctx, like.blank, cues, answers, c.near(like, r)); err != nil {
		return nil, err
	}
	return answers, nil
}

// near gathers each cue's candidates from all shards into one part.
func (c *Client) near(like *likeness, r request) seam.Near {
	return func(ctx context.Context, cues [][]float32, k int, use func(int, []*store.Part) error) error {
		r.K = k
		return c.askInChunks(ctx, r, cues, 1+gatheredValues/(k*c.shards*max(like.Dim, 1)), func(row int, replies []wire.Decoder) error {
			part, err := readRows(replies, like.Dim)
			if err != nil {
				return err
			}
			return use(row, []*store.Part{part})
		})
	}
}

// readRows reads from each reply a count n, and that many records as their store keeps them.
// With no dimension they are left out, having been put since the call began.
func readRows(replies []wire.Decoder, dim int) (*store.Part, error) {
	part := store.NewPart(nil, max(dim, 1))
	var row packed
	for shard := range replies {
		d := &replies[shard]
		for range d.Count() {
			if row.read(d); d.Bad || dim > 0 && len(row.vector) != dim {
				return nil, inShard(shard, errMalformed)
			} else if dim > 0 {
				part.Add(row.id, row.vector, row.meta)
			}
		}
	}
	return part, nil
}

// measuredOn is the state of a collection when its yardstick was measured.
type measuredOn struct {
	like    *likeness
	changes uint64
	blends  bool // the yardstick includes the width of a blend
}

// yardstickFor keeps a yardstick until the puts and deletes since make a tenth of the records.
func (c *Client) yardstickFor(ctx context.Context, blends bool) (like *likeness, yardstick any, err error) {
	now, err := c.size(ctx, nil)
	if err != nil {
		return nil, nil, err
	}
	if like, err = c.likeness(ctx); err != nil {
		return nil, nil, err
	}
	job, isNew := c.yardstick.Join(measuredOn{like, now.Changes, blends}, func(then measuredOn) bool {
		return then.like == like && (then.blends || !blends) && now.Changes <= then.changes+uint64(now.Count/10)
	})
	if isNew {
		go func() { job.Finish(c.measure(context.WithoutCancel(ctx), like, blends)) }()
	}
	yardstick, err = job.Wait(ctx)
	return like, yardstick, err
}

func (c *Client) measure(ctx context.Context, like *likeness, blends bool) (yardstick any, err error) {
	sample, err := c.sample(ctx, like.Dim)
	if err != nil {
		return nil, err
	}
	return seam.Measure(ctx, like.blank, sample, blends, c.near(like, request{Op: opGather, Others: true}))
}

func (c *Client) sample(ctx context.Context, dim int) ([][]float32, error) {
	replies, err := c.askAll(ctx, request{Op: opSample})
	if err != nil {
		return nil, err
	}
	part, err := readRows(decodersOf(replies), dim)
	if err != nil {
		return nil, err
	}
	return seam.Sample([]*store.Part{part}), nil
}
