package flyhash

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/flymem/flymem/internal/kernel"
)

func mustInvert(t *testing.T, c *Circuit) *Inverse {
	t.Helper()
	inverse, err := c.Inverse(t.Context())
	must(t, err)
	return inverse
}

func relativeError(got []float32, want []float64) float64 {
	return floats.Distance(widen(got), want, 2) / floats.Norm(want, 2)
}

func TestSolveUndoesExpand(t *testing.T) {
	circuits := kinds(t)
	circuits["twice the inputs"] = mustNew(t, 300, Options{Cells: 600})
	for name, c := range circuits {
		inverse, row := mustInvert(t, c), randomRows(1, c.Inputs())[0]
		y, err := c.Expand(row)
		must(t, err)
		got, err := inverse.Solve(y)
		must(t, err)
		if e := relativeError(got, centred(c, row)); !(e <= 1e-5) || inverse.Rank() != c.Inputs() {
			t.Errorf("%s: error %g at rank %d", name, e, inverse.Rank())
		}
	}
}

func TestDeficientWiringGetsTheShortestAnswer(t *testing.T) {
	for _, options := range []Options{{Cells: 25, FanIn: 4}, {Cells: 60, FanIn: 1}, {Cells: 90, FanIn: 40}, {Cells: 50, Density: 0.02}} {
		c := mustNew(t, 40, options)
		var svd mat.SVD
		if !svd.Factorize(mat.NewDense(options.Cells, 40, widen(slices.Concat(slices.Collect(c.Matrix())...))), mat.SVDThin) {
			t.Fatal("no SVD")
		}
		y, rank, inverse := randomRows(1, options.Cells)[0], svd.Rank(1e-10), mustInvert(t, c)
		var want mat.VecDense
		svd.SolveVecTo(&want, mat.NewVecDense(len(y), widen(y)), rank)
		got, err := inverse.Solve(y)
		must(t, err)
		if e := relativeError(got, want.RawVector().Data); !(e < 1e-6) || inverse.Rank() != rank || rank == 40 {
			t.Errorf("%+v: error %g at rank %d, want rank %d", options, e, inverse.Rank(), rank)
		}
	}
}

func TestNoWiringAtAllGivesZeros(t *testing.T) {
	c, err := FromMatrix([][]float32{{0, 0}}, 0)
	must(t, err)
	if got, err := mustInvert(t, c).Guess(Tag{Cells: []uint32{0}}); err != nil || !slices.Equal(got, []float32{0, 0}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestGuessBeatsSolvingATag(t *testing.T) {
	for _, options := range []Options{{Cells: 1000}, {Cells: 1000, Density: 0.12}} {
		c := mustNew(t, 100, options)
		inverse, row := mustInvert(t, c), randomRows(1, 100)[0]
		want := centred(c, row)
		cosine := func(x []float32) float64 {
			return floats.Dot(widen(x), want) / floats.Norm(widen(x), 2) / floats.Norm(want, 2)
		}
		for _, values := range []bool{false, true} {
			tag, y := mustHashBatch(t, c, [][]float32{row}, values)[0], make([]float32, 1000)
			for i, cell := range tag.Cells {
				y[cell] = float32(tag.value(i))
			}
			plain, err := inverse.Solve(y)
			must(t, err)
			guess, err := inverse.Guess(tag)
			must(t, err)
			length := floats.Norm(widen(guess), 2)
			if values {
				length /= floats.Norm(want, 2)
			}
			if !(cosine(guess) > cosine(plain)+0.02) || math.Abs(length-1) > 0.25 {
				t.Errorf("%+v, values %v: cosine %.3f against %.3f, length %.2f", options, values, cosine(guess), cosine(plain), length)
			}
		}
	}
}

func TestInverseRefusesWhatIsNotItsCircuits(t *testing.T) {
	inverse := mustInvert(t, mustNew(t, 3, Options{Cells: 9}))
	_, err := inverse.Solve(make([]float32, 8))
	wantError(t, err, "got 8 inputs, want 9")
	for want, tag := range map[string]Tag{
		"no cells":              {},
		"no cell 9":             {Cells: []uint32{9}},
		"cell 1 follows cell 2": {Cells: []uint32{2, 1}},
		"2 cells and 1 values":  {[]uint32{1, 2}, []float32{1}},
		"cell 1 is NaN":         {[]uint32{1}, []float32{float32(math.NaN())}},
	} {
		_, err := inverse.Guess(tag)
		wantError(t, err, want)
	}
	_, err = mustNew(t, 8193, Options{Cells: 1}).Inverse(t.Context())
	wantError(t, err, "at most 8192")
}

func TestRoughSolvingIsNearlyExact(t *testing.T) {
	for name, c := range kinds(t) {
		v, row := mustInvert(t, c), randomRows(1, c.Inputs())[0]
		rough, exact := widen(row), widen(row)
		v.factors.solveRoughly(v.rough(), rough, make([]float32, kernel.Pad(len(row))))
		v.factors.solve(exact)
		if e := relativeError(scaled(rough, 1), exact); !(e < 1e-4) {
			t.Errorf("%s: error %g", name, e)
		}
	}
}

func TestGuessBatchIsGuess(t *testing.T) {
	c := mustNew(t, 20, Options{})
	inverse, tags := mustInvert(t, c), mustHashBatch(t, c, randomRows(37, 20), false)
	rows, err := inverse.GuessBatch(t.Context(), tags, 0)
	must(t, err)
	for i, tag := range tags {
		if want, _ := inverse.Guess(tag); !slices.Equal(rows[i], want) {
			t.Errorf("tag %d: got %v, want %v", i, rows[i], want)
		}
	}
	_, err = inverse.GuessBatch(t.Context(), append(tags, Tag{}), 0)
	wantError(t, err, "row 37")
}
