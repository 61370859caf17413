package flymem

import (
	"context"
	"fmt"

	"github.com/flymem/flymem/internal/index"
)

// SearchCue returns up to k records that are nearest to a cue over its known entries, nearest
// first, for a caller that weighs them itself. They are what Recall chooses from: copies of one
// vector count once and, unless exact, it looks hard for the first few and takes the rest as they come.
func (m *Memory) SearchCue(ctx context.Context, cue []float32, k int, exact bool) ([]Hit, error) {
	view, err := m.pin(ctx)
	if err != nil {
		return nil, err
	}
	defer view.Release()
	if k < 1 {
		return nil, fmt.Errorf("k is %d, and must be at least 1", k)
	}
	if err := m.checkCue(cue, view.Settings().Dim); err != nil {
		return nil, err
	}
	s := m.searchers.Get().(*index.Searcher)
	defer m.searchers.Put(s)
	s.Query.SetCue(index.Metric(m.metric), scalesOf(view).Apply(cue))
	found, err := s.Gather(ctx, view.Parts, min(k, view.Count()), exact)
	if err != nil {
		return nil, err
	}
	return hitMaker{metric: m.metric.forCues()}.hits(found)
}
