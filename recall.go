package flymem

import (
	"context"
	"math"
	"slices"

	"github.com/flymem/flymem/hopfield"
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
	// the others with a weighted mean of the nearest rows.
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

const (
	maxRivals = 5
	// A blend weighs the nearest blendRows rows by exp(-(d² - d₁²)/(blendWidth·d₁²)).
	blendRows  = 64
	blendWidth = 0.2
)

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
	if err := checkAll(cues, view.Settings().Dim, m.checkCue); err != nil {
		return nil, err
	}
	parts, y, err := m.prepareRecall(ctx, view, options)
	if err != nil {
		return nil, err
	}
	answers := make([]Answer, len(cues))
	err = m.each(ctx, len(cues), func(i int) (err error) {
		answers[i], err = m.recallScaled(ctx, view, parts, y, cues[i], options)
		return err
	})
	if err != nil {
		return nil, err
	}
	return answers, nil
}

func (m *Memory) prepareRecall(ctx context.Context, view *store.View, options RecallOptions) ([]*store.Part, *yardstick, error) {
	parts, err := m.filters.Apply(ctx, view, options.Where, options.Params)
	if err != nil {
		return nil, nil, err
	}
	y, err := m.yardstickFor(ctx, view)
	return parts, y, err
}

// recall gathers the rows nearest to a cue, and then settles on an answer.
func (m *Memory) recall(ctx context.Context, parts []*store.Part, y *yardstick, cue []float32, options RecallOptions) (Answer, error) {
	s := m.searchers.Get().(*index.Searcher)
	defer m.searchers.Put(s)
	s.Query.SetCue(index.Metric(m.metric), cue)
	k := 1 + maxRivals
	if options.Blend {
		k = blendRows
	}
	found, err := s.Gather(ctx, parts, k, options.Exact)
	if err != nil {
		return Answer{}, err
	}
	answer, err := settle(found, m.metric.forCues(), y.over(cue))
	if err == nil && options.Blend && answer.Status != Unknown {
		err = m.blend(answer.Vector, cue, found)
	}
	return answer, err
}

// settle answers with the nearest row, which is the Hopfield update at infinite β.
func settle(found []index.Neighbour, metric Metric, limits limits) (Answer, error) {
	answer := Answer{Status: Unknown, Distance: math.Inf(1), Margin: math.Inf(1)}
	if len(found) == 0 {
		return answer, nil
	}
	best := found[0]
	answer.Distance = metric.distance(best)
	if len(found) > 1 {
		if answer.Margin = 1; found[1].Distance > best.Distance {
			answer.Margin = metric.distance(found[1]) / answer.Distance
		}
	}
	// A row that is far nearer than the next few is no accident, even where rows lie unusually far apart.
	last := found[min(len(found), 1+maxRivals)-1]
	if best.Distance > limits.far && best.Distance >= min(limits.ratio, 0.5*0.5)*last.Distance {
		return answer, nil
	}
	fitting := 1
	for fitting < min(len(found), 1+maxRivals) && best.Distance >= limits.ratio*found[fitting].Distance {
		fitting++
	}
	hits, err := toHits(found[:fitting], metric)
	if err != nil {
		return Answer{}, err
	}
	answer.Status, answer.ID, answer.Meta = Match, hits[0].ID, hits[0].Meta
	answer.Vector = slices.Clone(best.Part.Vector(best.Row))
	if fitting > 1 {
		answer.Status, answer.Rivals = Ambiguous, hits[1:]
	}
	return answer, nil
}

// blend sets state to one Hopfield update of a cue at finite β, and keeps the cue's known entries.
// A second update would collapse to the nearest row.
func (m *Memory) blend(state, cue []float32, found []index.Neighbour) error {
	patterns, similarities := make([][]float32, len(found)), make([]float64, len(found))
	for i, n := range found {
		patterns[i], similarities[i] = n.Part.Vector(n.Row), -n.Distance
		if m.metric == Cosine {
			patterns[i] = resized(patterns[i], cue)
		}
	}
	if err := hopfield.Update(state, patterns, similarities, 1/(blendWidth*found[0].Distance)); err != nil {
		return err
	}
	for j, value := range cue {
		if !isUnknown(value) {
			state[j] = value
		}
	}
	return nil
}

// resized returns row scaled to the length of a cue over its known entries, since under Cosine a
// row's own length means nothing.
func resized(row, cue []float32) []float32 {
	var want, have float64
	for j, value := range cue {
		if !isUnknown(value) {
			want, have = want+float64(value)*float64(value), have+float64(row[j])*float64(row[j])
		}
	}
	scaled := make([]float32, len(row))
	if factor := math.Sqrt(want / have); have > 0 {
		for j, value := range row {
			scaled[j] = float32(min(max(float64(value)*factor, -math.MaxFloat32), math.MaxFloat32))
		}
	}
	return scaled
}
