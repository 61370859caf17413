package flymem

import (
	"context"

	"github.com/flymem/flymem/internal/filter"
	"github.com/flymem/flymem/internal/index"
	"github.com/flymem/flymem/internal/likeness"
	"github.com/flymem/flymem/internal/seam"
	"github.com/flymem/flymem/internal/store"
)

func init() {
	seam.OpenUnindexed = func(dir string, options any) (any, error) { return openUnindexed(dir, options.(Options)) }
	seam.Pin = func(ctx context.Context, m any) (*store.View, error) { return m.(*Memory).pin(ctx) }
	seam.Store = func(m any) *store.Store { return m.(*Memory).store }
	seam.Filters = func(m any) *filter.Cache { return &m.(*Memory).filters }
	seam.StoreBatch = func(b any) *store.Batch { return b.(*Batch).batch }
	seam.CheckPut = func(b any, vector []float32) error { return b.(*Batch).check(vector) }
	seam.Sample = sampleRows
	seam.Measure = func(ctx context.Context, m any, sample [][]float32, blends bool, near seam.Near) (any, error) {
		info, err := m.(*Memory).Info()
		if err != nil {
			return nil, err
		}
		return m.(*Memory).measure(ctx, near, sample, info.Dim, blends)
	}
	seam.Recall = func(ctx context.Context, m, y any, cues [][]float32, blend bool, near seam.Near) (any, error) {
		return m.(*Memory).recallNear(ctx, y.(*yardstick), cues, RecallOptions{Blend: blend}, near)
	}
	seam.Suspects = func(parts []*store.Part, shape store.Picture, cue []float32) []index.Neighbour {
		return roughlyNearest(parts, likeness.NewCue(likeness.Shape(shape), cue))
	}
	seam.RecallPictures = func(ctx context.Context, m any, cues [][]float32, answers any, near seam.Near) error {
		view, err := m.(*Memory).pin(ctx)
		if err != nil {
			return err
		}
		defer view.Release()
		return m.(*Memory).recallPictures(ctx, view, cues, answers.([]Answer), near)
	}
}

// among is the seam.Near of rows that are all at hand.
func (m *Memory) among(parts []*store.Part) seam.Near {
	return func(ctx context.Context, cues [][]float32, _ int, use func(int, []*store.Part) error) error {
		return m.each(ctx, len(cues), func(i int) error { return use(i, parts) })
	}
}

// recallNear is RecallBatch over rows that are kept elsewhere.
func (m *Memory) recallNear(ctx context.Context, y *yardstick, cues [][]float32, options RecallOptions, near seam.Near) ([]Answer, error) {
	view, err := m.pin(ctx)
	if err != nil {
		return nil, err
	}
	defer view.Release()
	if err := checkAll(cues, view.Settings().Dim, m.checkCue); err != nil {
		return nil, err
	}
	answers := make([]Answer, len(cues))
	err = near(ctx, scaleAll(view, cues), options.candidates(), func(i int, parts []*store.Part) (err error) {
		answers[i], err = m.recallScaled(ctx, view, parts, y, cues[i], options)
		return err
	})
	return answers, err
}
