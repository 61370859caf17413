package hopfield

import (
	"math"
	"slices"
	"testing"
)

var inf, nan = math.Inf(1), math.NaN()

func near(a, b []float32) bool {
	return slices.EqualFunc(a, b, func(a, b float32) bool { return math.Abs(float64(a-b)) <= 1e-6 })
}

// With these patterns, the state is the weights.
func corners() [][]float32 { return [][]float32{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}} }

func TestUpdateWeighsBySoftmax(t *testing.T) {
	const huge, third = math.MaxFloat64, 1.0 / 3
	oneTwoFour := []float32{1.0 / 7, 2.0 / 7, 4.0 / 7}
	for _, c := range []struct {
		similarities []float64
		beta         float64
		want         []float32
	}{
		{[]float64{0, 1, 2}, math.Ln2, oneTwoFour},
		{[]float64{1e15, 1e15 + 1, 1e15 + 2}, math.Ln2, oneTwoFour},
		{[]float64{-1e15 - 2, -1e15 - 1, -1e15}, math.Ln2, oneTwoFour},
		{[]float64{-huge, 0, huge}, math.Ln2 / huge, oneTwoFour},
		{[]float64{0, 1e-300, 2e-300}, math.Ln2 * 1e300, oneTwoFour},
		{[]float64{-huge, huge, 0}, huge, []float32{0, 1, 0}},
		{[]float64{-inf, 5, inf}, 0, []float32{third, third, third}},
		{[]float64{3, 2, 3}, inf, []float32{0.5, 0, 0.5}},
		{[]float64{0, math.SmallestNonzeroFloat64, 0}, inf, []float32{0, 1, 0}},
		{[]float64{inf, inf, huge}, 1, []float32{0.5, 0.5, 0}},
		{[]float64{-inf, 0, 0}, 1, []float32{0, 0.5, 0.5}},
		{[]float64{-inf, -inf, -inf}, 1, []float32{third, third, third}},
	} {
		state := []float32{float32(nan), 9, 9}
		if err := Update(state, corners(), c.similarities, c.beta); err != nil || !near(state, c.want) {
			t.Errorf("%v at beta %v: got %v, %v, want %v", c.similarities, c.beta, state, err, c.want)
		}
	}
}

func TestUpdateInPlaceOnExtremePatterns(t *testing.T) {
	const huge, tiny = math.MaxFloat32, math.SmallestNonzeroFloat32
	patterns := [][]float32{{huge, tiny, huge}, {huge, tiny, -huge}}
	must(t, Update(patterns[1], patterns, []float64{0, 0}, 1))
	if !slices.Equal(patterns[1], []float32{huge, tiny, 0}) {
		t.Errorf("got %v", patterns[1])
	}
}

func TestUpdateRefusesBadInput(t *testing.T) {
	for _, c := range []struct {
		patterns     [][]float32
		similarities []float64
		beta         float64
		want         string
	}{
		{nil, nil, 1, "no patterns"},
		{[][]float32{{1}, {1, 2}}, []float64{0, 0}, 1, "pattern 1: has 2 units, want 1"},
		{[][]float32{{float32(inf)}}, []float64{0}, 1, "pattern 0: unit 0 is +Inf"},
		{[][]float32{{float32(nan)}}, []float64{0}, 1, "pattern 0: unit 0 is NaN"},
		{[][]float32{{1}}, []float64{0, 0}, 1, "2 similarities for 1 patterns"},
		{[][]float32{{1}}, []float64{nan}, 1, "similarity 0 is NaN"},
		{[][]float32{{1}}, []float64{0}, -1, "beta is -1"},
		{[][]float32{{1}}, []float64{0}, nan, "beta is NaN"},
	} {
		state := []float32{7}
		wantError(t, Update(state, c.patterns, c.similarities, c.beta), c.want)
		if state[0] != 7 {
			t.Errorf("%s: the state became %v", c.want, state)
		}
	}
}

func TestBlendMeasuresDistanceOverKnownUnits(t *testing.T) {
	unknown := float32(nan)
	for _, c := range []struct{ cue, want []float32 }{
		{[]float32{1, 0, 0}, []float32{4.0 / 6, 1.0 / 6, 1.0 / 6}},
		{[]float32{1, 0, unknown}, []float32{4.0 / 7, 1.0 / 7, 2.0 / 7}},
		{[]float32{unknown, unknown, unknown}, []float32{1.0 / 3, 1.0 / 3, 1.0 / 3}},
	} {
		if got, err := Blend(c.cue, corners(), math.Log(4)); err != nil || !near(got, c.want) {
			t.Errorf("%v: got %v, %v, want %v", c.cue, got, err, c.want)
		}
	}
}

func TestBlendDoesNotFavourLongPatterns(t *testing.T) {
	patterns := [][]float32{{1, 2}, {10, 20}, {1e30, 2e30}}
	for _, pattern := range patterns {
		if got, err := Blend(pattern, patterns, 1); err != nil || !near(got, pattern) {
			t.Errorf("%v: got %v, %v", pattern, got, err)
		}
	}
}

func TestBlendRefusesBadInput(t *testing.T) {
	_, err := Blend([]float32{0, float32(inf), 0}, corners(), 1)
	wantError(t, err, "cue: unit 1 is +Inf")
	_, err = Blend([]float32{0, 0, 0, 0}, corners(), 1)
	wantError(t, err, "has 3 units, want 4")
	_, err = Blend([]float32{0, 0, 0}, corners(), -1)
	wantError(t, err, "beta is -1")
}
