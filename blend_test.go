package flymem_test

import (
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/flymem/flymem"
)

var blending = flymem.RecallOptions{Blend: true}

func square(x float64) float64 { return x * x }

func TestBlendIsOneSoftmaxUpdate(t *testing.T) {
	all := clusters(1, 31, 12, 1, 0) // too few rows to measure a width, which is then a quarter
	rows, cue := all[1:], damaged(1, all[0], 0, func(j int) bool { return j < 8 })
	answer := must(filled(t, flymem.L2, rows).Recall(t.Context(), cue, blending))
	if answer.Status != flymem.Ambiguous {
		t.Fatalf("the status is %s", answer.Status)
	}
	hits := bruteForce(flymem.L2, rows, cue, len(rows))
	nearest, last := square(hits[0].Distance), square(hits[len(hits)-1].Distance)
	for j, want := range cue {
		if j >= 8 {
			var sum, weights float64
			for _, hit := range hits {
				weight := math.Exp(-(square(hit.Distance) - nearest) / (0.25 * (last - nearest)))
				sum, weights = sum+weight*float64(rows[must(strconv.Atoi(hit.ID))][j]), weights+weight
			}
			want = float32(sum / weights)
		}
		if math.Abs(float64(answer.Vector[j]-want)) > 1e-5 {
			t.Errorf("column %d is %v, want %v", j, answer.Vector[j], want)
		}
	}
}

// Where gaps have nothing to do with the rest of a row, the best blend is the widest. Where rows come
// in small families, it is narrow. No one width beats the mean of five neighbours by this much at both.
func TestBlendSuitsItsWidthToTheData(t *testing.T) {
	for name, c := range map[string]struct {
		all  [][]float32
		most float64
	}{
		"no structure": {clusters(1, 1700, 20, 1, 0), 0.96},
		"families":     {clusters(2, 1700, 20, 500, 4), 0.66},
	} {
		rows := c.all[200:]
		m := filled(t, flymem.L2, rows)
		var ours, theirs float64
		for i, row := range c.all[:200] {
			cue := damaged(i, row, 0, func(j int) bool { return (i+j)%10 >= 3 })
			got, five := must(m.Recall(t.Context(), cue, blending)).Vector, bruteForce(flymem.L2, rows, cue, 5)
			for j := range got {
				var mean float32
				for _, hit := range five {
					mean += rows[must(strconv.Atoi(hit.ID))][j] / 5
				}
				if math.IsNaN(float64(cue[j])) {
					ours, theirs = ours+square(float64(got[j]-row[j])), theirs+square(float64(mean-row[j]))
				}
			}
		}
		if ratio := math.Sqrt(ours / theirs); !(ratio <= c.most) {
			t.Errorf("%s: the error is %.3f times that of five neighbours", name, ratio)
		}
	}
}

func TestBlendLeavesOutDistantRows(t *testing.T) {
	rows := mapped(clusters(1, 28, 10, 1, 0), func(i, _ int, v float32) float32 { return v + float32(min(i/8, 1))*1000 })
	got := must(filled(t, flymem.L2, rows).Recall(t.Context(), append(make([]float32, 9), nan), blending)).Vector
	if len(got) == 0 || math.Abs(float64(got[9])) > 3 {
		t.Errorf("a cue among eight rows near the origin became %v", got)
	}
}

func TestBlendOfAStoredRowIsThatRow(t *testing.T) {
	rows := clusters(1, 300, 40, 5, 1)
	m := filled(t, flymem.L2, rows)
	for i, row := range rows[:20] {
		got := must(m.Recall(t.Context(), damaged(i, row, 0.2, func(j int) bool { return j < 20 }), blending)).Vector
		if gap := distance(flymem.L2, got[20:], row[20:]); gap > 0.01 {
			t.Errorf("the gaps of row %d are filled %v away from it", i, gap)
		}
	}
}

func TestBlendUnderCosineTakesTheLengthOfTheCue(t *testing.T) {
	m := filled(t, flymem.Cosine, [][]float32{{1, 2, 3}, {-5, 1, 0}})
	if got := must(m.Recall(t.Context(), []float32{10, 20, nan}, blending)).Vector; !slices.Equal(got, []float32{10, 20, 30}) {
		t.Errorf("got %v", got)
	}
}
