package flymem

import (
	"cmp"
	"context"

	"github.com/flymem/flymem/internal/allowance"
	"github.com/flymem/flymem/internal/index"
	"github.com/flymem/flymem/internal/store"
)

// Status says how far to trust an Answer.
type Status string

const (
	// Match means that one stored vector stands out as the cue's.
	Match Status = "match"
	// Ambiguous means that the cue is like the stored vectors, but fits several about as well.
	Ambiguous Status = "ambiguous"
	// Unknown means that the cue is farther from every stored vector than they are from each other,
	// and none stands out.
	Unknown Status = "unknown"
)

// RecallOptions say how a cue is completed.
type RecallOptions struct {
	// Blend is for a cue of something that was never stored. It keeps the known entries, and fills
	// the others with a weighted mean of the nearest rows. Such a cue may lie somewhat farther from
	// them before it is Unknown.
	Blend bool
	// Exact compares the cue with every row.
	Exact bool
	// Where and Params choose the records that may answer, as in SearchOptions.
	Where  string
	Params map[string]any
}

// Answer is what a cue recalls. Its distances cover the cue's known entries alone: Cosine in a
// Cosine store, and L2 in any other.
type Answer struct {
	Status Status
	// ID and Meta are those of the nearest record, and Vector is its vector or else the blend.
	// All three are empty when the status is Unknown.
	ID     string
	Vector []float32
	Meta   map[string]any
	// Distance is that of the nearest record, or +Inf in an empty store.
	Distance float64
	// Margin is how many times farther the next record is, not counting copies of the nearest.
	// It is +Inf if there is no other, or if the nearest alone is at distance 0.
	Margin float64
	// Rivals are up to five other records that fit about as well, when the status is Ambiguous.
	Rivals []Hit
}

const maxRivals = 5

// Recall restores the whole of a stored vector from a cue: a noisy copy, or a part, with NaN for
// the entries that are unknown.
func (m *Memory) Recall(ctx context.Context, cue []float32, options RecallOptions) (Answer, error) {
	view, err := m.pin(ctx)
	if err != nil {
		return Answer{}, err
	}
	defer view.Release()
	if err := m.checkCue(cue, view.Settings().Dim); err != nil {
		return Answer{}, err
	}
	parts, y, err := m.prepareRecall(ctx, view, options)
	if err != nil {
		return Answer{}, err
	}
	return m.recallScaled(ctx, view, parts, y, cue, options)
}

// RecallBatch is Recall for many cues, on all cores and on one state of the store.
// A bad cue gives a *RowError.
func (m *Memory) RecallBatch(ctx context.Context, cues [][]float32, options RecallOptions) ([]Answer, error) {
	view, err := m.pin(ctx)
	if err != nil {
		return nil, err
	}
	defer view.Release()
	answers, _, err := m.recallAll(ctx, view, cues, options)
	return answers, err
}

// recallAll is RecallBatch on a view. It also returns the parts as its filter leaves them.
func (m *Memory) recallAll(ctx context.Context, view *store.View, cues [][]float32, options RecallOptions) ([]Answer, []*store.Part, error) {
	if err := checkAll(cues, view.Settings().Dim, m.checkCue); err != nil {
		return nil, nil, err
	}
	parts, y, err := m.prepareRecall(ctx, view, options)
	if err != nil {
		return nil, nil, err
	}
	answers := make([]Answer, len(cues))
	err = m.each(ctx, len(cues), func(i int) (err error) {
		answers[i], err = m.recallScaled(ctx, view, parts, y, cues[i], options)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	return answers, parts, nil
}

func (m *Memory) prepareRecall(ctx context.Context, view *store.View, options RecallOptions) ([]*store.Part, *yardstick, error) {
	parts, err := m.filters.Apply(ctx, view, options.Where, options.Params)
	if err != nil {
		return nil, nil, err
	}
	y, err := m.yardstickFor(ctx, view, options.Blend)
	return parts, y, err
}

// candidates is how many rows a recall gathers.
func (o RecallOptions) candidates() int {
	if o.Blend {
		return blendRows
	}
	return 1 + maxRivals
}

// recall gathers the rows nearest to a cue, and then settles on an answer.
func (m *Memory) recall(ctx context.Context, parts []*store.Part, y *yardstick, cue []float32, scales store.Scales, options RecallOptions) (Answer, error) {
	s := m.searchers.Get().(*index.Searcher)
	defer m.searchers.Put(s)
	s.Query.SetCue(index.Metric(m.metric), cue)
	found, err := s.Gather(ctx, parts, options.candidates(), options.Exact)
	if err != nil {
		return Answer{}, err
	}
	answer, err := y.settle(cue, found, m.metric.forCues(), scales, options.Blend)
	room := allowance.Of(ctx)
	for _, rival := range answer.Rivals {
		err = cmp.Or(err, room.SpendOn(rival.Meta))
	}
	return answer, cmp.Or(err, room.SpendOn(answer.Meta))
}
