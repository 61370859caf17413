package flymem

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/flymem/flymem/internal/store"
)

// Scale says how a column counts in distances: its value x as (x − Offset)/Unit.
type Scale struct{ Offset, Unit float64 }

// Standardise makes every column count the same in distances, whatever it is measured in. Under L2,
// each is scaled to mean 0 and variance 1 over the sample. Under Cosine and Dot, where zero has a
// meaning, each is only divided by its root mean square. Values that are not finite are passed over.
//
// The store keeps the scales, and applies them to every record, query and cue from then on. Distances
// are between scaled vectors, but vectors come back as they were put. Standardise must therefore
// come before the first record of a store. A vector of another length gives a *RowError.
func (b *Batch) Standardise(sample [][]float32) error {
	if len(sample) == 0 {
		return errors.New("there are no vectors to take scales from")
	}
	recipe := b.batch.Recipe()
	dim := cmp.Or(b.batch.Dim(), len(sample[0]))
	if err := checkAll(sample, dim, func(v []float32, dim int) error { return store.CheckDim(len(v), dim) }); err != nil {
		return err
	}
	recipe.Columns = columnsOf(recipe, dim)
	for j, m := range columnMoments(sample) {
		column := &recipe.Columns[j]
		column.Offset, column.Scale = m.mean, math.Sqrt(m.squares/max(m.count, 1))
		if b.memory.metric != L2 {
			column.Offset, column.Scale = 0, math.Hypot(m.mean, column.Scale)
		}
		// A column that has not varied yet is measured by its size, which has its unit too.
		column.Scale = cmp.Or(column.Scale, math.Abs(m.mean), 1)
	}
	return b.batch.SetRecipe(recipe)
}

type moments struct{ count, mean, squares float64 }

// columnMoments uses Welford's update, which is exact for a constant column.
func columnMoments(rows [][]float32) []moments {
	columns := make([]moments, len(rows[0]))
	for _, row := range rows {
		for j, value := range row {
			if x, m := float64(value), &columns[j]; math.Abs(x) <= math.MaxFloat32 {
				step := x - m.mean
				m.count++
				m.mean += step / m.count
				m.squares += step * (x - m.mean)
			}
		}
	}
	return columns
}

// columnsOf returns a copy of a recipe's columns, or dim that have no name or scale.
func columnsOf(recipe store.Recipe, dim int) []store.Column {
	if len(recipe.Columns) == dim {
		return slices.Clone(recipe.Columns)
	}
	return slices.Repeat([]store.Column{{Scale: 1}}, dim)
}

// renamed returns a recipe's columns under other names, or under none, with the scales that they had.
func renamed(recipe store.Recipe, names []string) []store.Column {
	columns := columnsOf(recipe, max(len(names), len(recipe.Scales())))
	for j := range columns {
		columns[j].Name = ""
		if j < len(names) {
			columns[j].Name = names[j]
		}
	}
	return columns
}

func scalesOf(view *store.View) store.Scales { return view.Settings().Recipe.Scales() }

func describeScales(view *store.View) (scales []Scale) {
	for _, column := range scalesOf(view) {
		scales = append(scales, Scale{column.Offset, column.Scale})
	}
	return scales
}

// scaleAll returns queries or cues as they are compared with a view's rows.
func scaleAll(view *store.View, vectors [][]float32) [][]float32 {
	scales := scalesOf(view)
	if scales == nil {
		return vectors
	}
	scaled := make([][]float32, len(vectors))
	for i, vector := range vectors {
		scaled[i] = scales.Apply(vector)
	}
	return scaled
}

// recallScaled is recall for a cue, and an answer, in the units that records were put in.
func (m *Memory) recallScaled(ctx context.Context, view *store.View, parts []*store.Part, y *yardstick, cue []float32, options RecallOptions) (Answer, error) {
	scales := scalesOf(view)
	answer, err := m.recall(ctx, parts, y, scales.Apply(cue), scales, options)
	if err != nil || scales == nil || answer.Vector == nil || !options.Blend {
		return answer, err
	}
	for j, value := range cue {
		if isUnknown(value) {
			value = scales.Undo(j, answer.Vector[j])
		}
		answer.Vector[j] = value
	}
	return answer, nil
}
