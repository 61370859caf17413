package kernel

import (
	"math"
	"testing"
)

// matrix returns random rows. The first has only extreme values, which would saturate 16-bit sums.
func (t tester) matrix(rows, width int) *Matrix {
	m := NewMatrix(rows, width)
	for i := range rows {
		x := t.floats(width)
		for j := range x {
			if i == 0 {
				x[j] = float32(1 - j/8%2*2)
			}
		}
		m.Set(i, x)
	}
	return &m
}

func TestScoreIsDistanceOrDotOfRoundedRows(t *testing.T) {
	onEachTier(t, func(t tester) {
		var panel Panel
		for trial := range 24 {
			width, distance := Align*(1+t.IntN(6)), trial%2 == 0
			columns, rows := t.matrix(1+t.IntN(200), width), t.matrix(1+trial/2, width)
			panel.Fill(columns, distance)
			got, reference := t.floats(rows.Len()*panel.Len()), t.floats(panel.Len())
			panel.Score(got, rows, 0, rows.Len())
			x, c := t.floats(width), t.floats(width)
			for r := range rows.Len() {
				scores, want := got[r*panel.Len():][:panel.Len()], make([]float32, columns.Len())
				scoreOneGo(reference, panel.weights, panel.scales, panel.biases, rows.Row(r), rows.Scales[r:], rows.Sums[r:])
				same(t, "Score", scores, reference)
				first := Lanes * t.IntN(panel.Len()/Lanes)
				some := t.floats(Lanes * (1 + t.IntN((panel.Len()-first)/Lanes)))
				panel.ScoreSome(some, rows, r, first)
				same(t, "ScoreSome", some, reference[first:][:len(some)])
				rows.Get(r, x)
				for i := range want {
					columns.Get(i, c)
					for j := range c {
						if want[i] -= x[j] * c[j]; distance {
							want[i] += c[j]*c[j] - x[j]*c[j]
						}
					}
				}
				near(t, "Score against its definition", scores[:len(want)], want, 0.01)
				for _, padding := range scores[len(want):] {
					same(t, "score of padding", []float64{float64(padding)}, []float64{math.Inf(1)})
				}
			}
		}
	})
}

func TestMatrixKnowsItsRoundingError(t *testing.T) {
	onEachTier(t, func(t tester) {
		m, x, rounded := NewMatrix(1, 128), t.floats(128), t.floats(128)
		m.Set(0, x)
		m.Get(0, rounded)
		squares := SumSquares(rounded)
		Butterfly(x, rounded)
		near(t, "length and error", []float32{m.Squares[0], m.Errors[0]}, []float32{float32(squares), float32(math.Sqrt(SumSquares(rounded)))}, 1e-4)
	})
}
