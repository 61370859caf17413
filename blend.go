package flymem

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/flymem/flymem/hopfield"
	"github.com/flymem/flymem/internal/index"
	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/seam"
)

// A blend weighs the nearest blendRows rows by exp(-(d² - d₁²)/(width·(dₗ² - d₁²))), where dₗ is the
// distance of the last of them. That adapts to how densely rows lie round the cue, and to its noise.
const (
	blendRows  = 32
	usualWidth = 0.25
	negligible = 20 // a weight below exp(-negligible) is left out
)

// blend sets an answer's vector to one Hopfield update of a cue at finite β, and keeps the cue's known
// entries. A second update would collapse to the nearest row.
func blend(answer Answer, metric Metric, cue []float32, found []index.Neighbour, width float64) error {
	beta := betaFor(found, width)
	if answer.Status == Match { // the others must not blur it
		beta = max(beta, 1/(usualWidth*found[0].Distance))
	}
	for beta*(found[len(found)-1].Distance-found[0].Distance) > negligible {
		found = found[:len(found)-1]
	}
	known := knownIn(cue)
	patterns, similarities := patternsOf(metric, cue, known, found)
	if err := hopfield.Update(answer.Vector, patterns, similarities, beta); err != nil {
		return err
	}
	for _, j := range known {
		answer.Vector[j] = cue[j]
	}
	return nil
}

// betaFor returns the β of a width. Where the last rows belong to some other, distant group, the
// second sets the scale instead.
func betaFor(found []index.Neighbour, width float64) float64 {
	second, last := found[min(1, len(found)-1)], found[len(found)-1]
	return 1 / min(width*(last.Distance-found[0].Distance), 3*second.Distance)
}

// patternsOf returns the rows found for a cue as a Hopfield update takes them.
func patternsOf(metric Metric, cue []float32, known []int, found []index.Neighbour) (patterns [][]float32, similarities []float64) {
	patterns, similarities = make([][]float32, len(found)), make([]float64, len(found))
	length := lengthOver(known, cue)
	for i, n := range found {
		if patterns[i], similarities[i] = n.Part.Vector(n.Row), -n.Distance; metric == Cosine {
			patterns[i] = resized(patterns[i], known, length)
		}
	}
	return patterns, similarities
}

// knownIn returns the places of a cue's known entries.
func knownIn(cue []float32) []int {
	known, count := make([]int, len(cue)), 0
	for j, value := range cue {
		if known[count] = j; !isUnknown(value) {
			count++
		}
	}
	return known[:count]
}

func lengthOver(known []int, vector []float32) float64 {
	var squares float64
	for _, j := range known {
		squares += float64(vector[j]) * float64(vector[j])
	}
	return math.Sqrt(squares)
}

// resized returns row scaled to a length over a cue's known entries, or as near as float32 allows,
// since under Cosine a row's own length means nothing.
func resized(row []float32, known []int, length float64) []float32 {
	scaled := make([]float32, len(row))
	if have := lengthOver(known, row); have > 0 {
		factor := min(length/have, math.MaxFloat32/float64(kernel.MaxAbs(row)))
		for j, value := range row {
			scaled[j] = float32(float64(value) * factor)
		}
	}
	return scaled
}

// The width is chosen by a trial on some rows, in which a few entries of each are hidden and judged.
const (
	trialRows    = 128
	hiddenShare  = 0.3
	judgedValues = 64
)

var trialWidths = []float64{0.06, 0.09, 0.125, 0.18, 0.25, 0.35, 0.5, 0.7, 1, 2}

// measureWidth returns the width at which the other rows best fill gaps in those of a sample.
func (m *Memory) measureWidth(ctx context.Context, near seam.Near, sample [][]float32) (float64, error) {
	if len(sample) <= blendRows {
		return usualWidth, nil
	}
	var rows, cues [][]float32
	var hidden [][]int
	random, dim := rand.New(rand.NewPCG(2, 2)), len(sample[0])
	for _, i := range random.Perm(len(sample))[:min(len(sample), trialRows)] {
		cue, columns := slices.Clone(sample[i]), random.Perm(dim)[:int(math.Ceil(hiddenShare*float64(dim)))]
		for _, j := range columns {
			cue[j] = float32(math.NaN())
		}
		if m.checkCue(cue, dim) == nil {
			rows, cues, hidden = append(rows, sample[i]), append(cues, cue), append(hidden, columns[:min(len(columns), judgedValues)])
		}
	}
	others, err := m.nearestOthers(ctx, near, cues, blendRows)
	if err != nil {
		return 0, err
	}
	totals := make([]float64, len(trialWidths))
	for i, found := range others {
		if len(found) > 0 {
			if err := addErrors(totals, m.metric, rows[i], cues[i], hidden[i], found); err != nil {
				return 0, err
			}
		}
	}
	if slices.Max(totals) == 0 {
		return usualWidth, nil
	}
	return trialWidths[slices.Index(totals, slices.Min(totals))], nil
}

// addErrors adds to each trial width's total its share of the squared errors that the widths make in
// some hidden columns of a row. Every row weighs the same, so that a wild one cannot decide.
func addErrors(totals []float64, metric Metric, row, cue []float32, columns []int, found []index.Neighbour) error {
	patterns, similarities := patternsOf(metric, cue, knownIn(cue), found)
	for i, whole := range patterns {
		patterns[i] = make([]float32, len(columns))
		for c, j := range columns {
			patterns[i][c] = whole[j]
		}
	}
	filled, errors, sum := make([]float32, len(columns)), make([]float64, len(totals)), 0.0
	for w, width := range trialWidths {
		if err := hopfield.Update(filled, patterns, similarities, betaFor(found, width)); err != nil {
			return err
		}
		for c, j := range columns {
			gap := float64(filled[c]) - float64(row[j])
			errors[w] += gap * gap
		}
		sum += errors[w]
	}
	for w := 0; w < len(totals) && sum > 0; w++ {
		totals[w] += errors[w] / sum
	}
	return nil
}
