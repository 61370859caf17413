package flymem

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/flymem/flymem/internal/index"
	"github.com/flymem/flymem/internal/likeness"
	"github.com/flymem/flymem/internal/seam"
	"github.com/flymem/flymem/internal/store"
)

const (
	// suspects is how many of the pictures that are roughly like a cue are looked at closely.
	suspects = 32
	// rivalMargin is the least Margin of a picture that has no rival.
	rivalMargin = 1.25
)

// RecallPictures is RecallBatch for a store of pictures, and for cues of which up to half may be
// damaged without being NaN: painted over, stained or scribbled on. It answers with the stored picture
// that the rest of a cue is a copy of, and of several copies with the largest. Distance and Margin then
// cover that rest alone. A photograph that is no copy of a stored one is Unknown, however like one.
func (m *Memory) RecallPictures(ctx context.Context, cues [][]float32, options RecallOptions) ([]Answer, error) {
	if options.Blend {
		return nil, errors.New("a blend needs to be told what is damaged; use RecallBatch")
	}
	view, err := m.pin(ctx)
	if err != nil {
		return nil, err
	}
	defer view.Release()
	answers, parts, err := m.recallAll(ctx, view, cues, options)
	if err != nil {
		return nil, err
	}
	if err := m.recallPictures(ctx, view, cues, answers, m.among(parts)); err != nil {
		return nil, err
	}
	return answers, nil
}

// recallPictures improves on plain answers, if a view holds pictures.
func (m *Memory) recallPictures(ctx context.Context, view *store.View, cues [][]float32, answers []Answer, near seam.Near) error {
	shape, ok := pictureShape(view)
	if !ok {
		return nil
	}
	return near(ctx, cues, suspects, func(i int, parts []*store.Part) (err error) {
		answers[i], err = m.recallPicture(ctx, parts, shape, likeness.NewCue(shape, cues[i]), answers[i])
		return err
	})
}

// pictureShape reports whether a store's rows are the levels of pictures that show enough to compare.
func pictureShape(view *store.View) (likeness.Shape, bool) {
	recipe := view.Settings().Recipe
	shape := likeness.Shape(recipe.Picture)
	return shape, min(shape.Width, shape.Height) >= likeness.MinSide && len(recipe.Columns) == 0
}

// filePixels returns the size of the file that a picture's record was made from, or 0.
func filePixels(meta map[string]any) int64 {
	width, _ := meta["width"].(int64)
	height, _ := meta["height"].(int64)
	return width * height
}

// A suspect is a stored picture that a cue may have come from.
type suspect struct {
	Hit
	likeness.Fit
	vector []float32
}

// recallPicture improves on the plain answer, which took all of the cue to be sound.
func (m *Memory) recallPicture(ctx context.Context, parts []*store.Part, shape likeness.Shape, cue *likeness.Cue, plain Answer) (Answer, error) {
	found, err := suspectsFor(ctx, parts, cue)
	if err != nil {
		return Answer{}, err
	}
	if len(found) > 0 && (found[0].Same || found[0].Close) {
		if answer := m.settlePicture(found, shape, cue.Intact(found[0].Fit)); found[0].Same || answer.Margin >= rivalMargin {
			return answer, nil
		}
	}
	// Small grey patterns may be drowned in noise, and are left to the plain answer.
	isPattern := shape.Channels == 1 && filePixels(plain.Meta) <= int64(shape.Width*shape.Height)
	if plain.Status == Unknown || isPattern || plain.Status == Match && cue.Fit(plain.Vector).Alike {
		return plain, nil
	}
	return Answer{Status: Unknown, Distance: plain.Distance, Margin: plain.Margin}, nil
}

// suspectsFor returns the pictures that are roughly nearest to a cue, the best fit first.
func suspectsFor(ctx context.Context, parts []*store.Part, cue *likeness.Cue) ([]suspect, error) {
	nearest := roughlyNearest(parts, cue)
	hits, err := hitMaker{metric: L2}.hits(nearest)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	found := make([]suspect, len(nearest))
	for i, n := range nearest {
		if err := n.Part.Verify(n.Row); err != nil {
			return nil, err
		}
		found[i] = suspect{hits[i], cue.Fit(n.Part.Vector(n.Row)), n.Part.Vector(n.Row)}
	}
	slices.SortStableFunc(found, func(a, b suspect) int { return cmp.Compare(a.Loss, b.Loss) })
	return found, nil
}

// roughlyNearest scans all the rows, since no index knows which part of the cue to trust.
func roughlyNearest(parts []*store.Part, cue *likeness.Cue) []index.Neighbour {
	var nearest []index.Neighbour
	limit := float32(math.Inf(1))
	for _, part := range parts {
		for row := range part.LiveRows(0) {
			if rough := cue.Rough(part.Vector(row), limit); rough < limit {
				at, _ := slices.BinarySearchFunc(nearest, float64(rough), func(n index.Neighbour, d float64) int { return cmp.Or(cmp.Compare(n.Distance, d), -1) })
				nearest = slices.Insert(nearest, at, index.Neighbour{Part: part, Row: row, Distance: float64(rough)})
				if len(nearest) > suspects {
					nearest, limit = nearest[:suspects], float32(nearest[suspects-1].Distance)
				}
			}
		}
	}
	return nearest
}

// settlePicture answers with the first suspect, or the best of its copies.
func (m *Memory) settlePicture(found []suspect, shape likeness.Shape, intact []float32) Answer {
	first := likeness.New(shape, found[0].vector)
	var copies, others []suspect
	for i, s := range found {
		s.Distance = m.metric.forCues().over(intact, s.vector)
		if i == 0 || (s.Same || s.Close) && likeness.IsCopy(first, likeness.New(shape, s.vector), min(filePixels(found[0].Meta), filePixels(s.Meta))) {
			copies = append(copies, s)
		} else {
			others = append(others, s)
		}
	}
	nearer := func(a, b suspect) int { return cmp.Compare(a.Distance, b.Distance) }
	best := slices.MinFunc(copies, func(a, b suspect) int {
		return cmp.Or(cmp.Compare(filePixels(b.Meta), filePixels(a.Meta)), nearer(a, b))
	})
	answer := Answer{Status: Match, ID: best.ID, Vector: slices.Clone(best.vector), Meta: best.Meta, Distance: best.Distance, Margin: math.Inf(1)}
	least := slices.MinFunc(copies, nearer).Distance
	slices.SortStableFunc(others, nearer)
	for _, s := range others {
		margin := 1.0
		if s.Distance > least {
			margin = s.Distance / least
		}
		answer.Margin = min(answer.Margin, margin)
		if s.Same && margin < rivalMargin && len(answer.Rivals) < maxRivals {
			answer.Status, answer.Rivals = Ambiguous, append(answer.Rivals, s.Hit)
		}
	}
	return answer
}

// over returns the distance from a cue to a vector over the cue's known entries, under L2 or Cosine.
func (m Metric) over(cue, vector []float32) float64 {
	var gaps, cueSize, size, product float64
	for j, value := range cue {
		if a, b := float64(value), float64(vector[j]); !isUnknown(value) {
			gaps, cueSize, size, product = gaps+(a-b)*(a-b), cueSize+a*a, size+b*b, product+a*b
		}
	}
	if m == L2 {
		return math.Sqrt(gaps)
	}
	return max(1-product/max(math.Sqrt(cueSize*size), math.SmallestNonzeroFloat64), 0)
}
