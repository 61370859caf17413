package fill_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/fill"
)

var gap = math.NaN()

func table(n int, row func(*rand.Rand) []float64) (rows [][]float64) {
	random := rand.New(rand.NewPCG(uint64(n), 1))
	for range n {
		rows = append(rows, row(random))
	}
	return rows
}

// tear returns a copy of rows without a fifth of the cells of some columns.
func tear(rows [][]float64, columns ...int) (torn [][]float64) {
	random := rand.New(rand.NewPCG(9, 9))
	for i, row := range rows {
		torn = append(torn, slices.Clone(row))
		for _, j := range columns {
			if random.IntN(5) == 0 {
				torn[i][j] = gap
			}
		}
	}
	return torn
}

func learn(t *testing.T, rows [][]float64, options fill.Options) *fill.Model {
	t.Helper()
	model, err := fill.Learn(t.Context(), rows, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = model.Close() })
	return model
}

// run also checks what must hold of every filling.
func run(t *testing.T, model *fill.Model, torn [][]float64) ([][]float64, []fill.Report) {
	t.Helper()
	filled, reports, err := model.Fill(t.Context(), torn)
	if err != nil {
		t.Fatal(err)
	}
	for j, report := range reports {
		gaps := 0
		for i, row := range torn {
			if math.IsNaN(row[j]) {
				gaps++
			} else if filled[i][j] != row[j] {
				t.Fatalf("the known cell %d, %d went from %v to %v", i, j, row[j], filled[i][j])
			}
			if math.IsInf(filled[i][j], 0) {
				t.Fatalf("cell %d, %d is infinite", i, j)
			}
		}
		if report.Filled+report.Left != gaps {
			t.Fatalf("column %d had %d gaps, but the report is %+v", j, gaps, report)
		}
	}
	return filled, reports
}

// rmse is NaN if a gap of the column was left.
func rmse(filled, torn, truth [][]float64, j int) float64 {
	var sum, n float64
	for i := range torn {
		if math.IsNaN(torn[i][j]) {
			miss := filled[i][j] - truth[i][j]
			sum, n = sum+miss*miss, n+1
		}
	}
	return math.Sqrt(sum / n)
}

func TestErrorReachesTheNoiseAndIsReportedTruly(t *testing.T) {
	for name, last := range map[string]func(x []float64) float64{
		"sum":     func(x []float64) float64 { return x[0] - 2*x[1] + x[2] + x[3] + x[4] + x[5] },
		"square":  func(x []float64) float64 { return 3 * x[0] * x[0] },
		"product": func(x []float64) float64 { return 3 * x[0] * x[1] },
	} {
		const noise = 0.2
		truth := table(1500, func(r *rand.Rand) []float64 {
			var x []float64
			for range 6 {
				x = append(x, 2*r.Float64()-1)
			}
			y := last(x) + noise*r.NormFloat64()
			x[0], x[1] = 1e9+x[0]*1e4, x[1]*1e-6 // units must not matter
			return append(x, y)
		})
		torn := tear(truth, 6)
		filled, reports := run(t, learn(t, torn, fill.Options{}), torn)
		if got := rmse(filled, torn, truth, 6); !(got < 1.2*noise) || math.Abs(reports[6].Error/got-1) > 0.2 || reports[6].Baseline < 4*noise {
			t.Errorf("%s: the error is %.3f with noise of %v, and the report %+v", name, got, noise, reports[6])
		}
	}
}

func TestLearnsWithNoCompleteRowAndFillsAnotherTable(t *testing.T) {
	row := func(r *rand.Rand) []float64 {
		a, b := r.NormFloat64(), r.NormFloat64()
		return []float64{a, b, a + b, a - b, 2*a + b}
	}
	learned, truth := table(500, row), table(200, row)
	for i := range learned {
		learned[i][i%5] = gap
	}
	torn := tear(truth, 2)
	filled, _ := run(t, learn(t, learned, fill.Options{}), torn)
	if got := rmse(filled, torn, truth, 2); !(got < 0.01) {
		t.Errorf("the error is %v", got)
	}
}

func TestIntegersAndCategoriesAreValid(t *testing.T) {
	truth := table(1500, func(r *rand.Rand) []float64 {
		town, size := r.IntN(100), r.Float64()
		return []float64{float64(town), float64(10 * (town * town % 7)), size, 4 + 2*math.Floor(3*size), math.Round(50*size + r.NormFloat64())}
	})
	torn := tear(truth, 1, 3, 4)
	kinds := []fill.Kind{fill.Category, fill.Category, fill.Number, fill.Integer, fill.Integer}
	filled, reports := run(t, learn(t, torn, fill.Options{Kinds: kinds}), torn)
	for i, row := range filled {
		if row[1] != truth[i][1] || !slices.Contains([]float64{4, 6, 8}, row[3]) || row[4] != math.Trunc(row[4]) {
			t.Fatalf("%v became %v, and was %v", torn[i], row, truth[i])
		}
	}
	if r := reports[1]; r.Error > 0.01 || r.Baseline < 0.5 {
		t.Errorf("the look-up has the report %+v", r)
	}
}

func TestUnexplainedGapsStay(t *testing.T) {
	truth := table(400, func(r *rand.Rand) []float64 {
		x := r.NormFloat64()
		return []float64{x, 3 * x, 5 + r.NormFloat64(), 7, gap}
	})
	torn := tear(truth, 2, 3)
	torn[0], torn[1] = []float64{gap, gap, 5, 7, gap}, []float64{gap, gap, gap, gap, gap}
	_, reports := run(t, learn(t, torn, fill.Options{}), torn)
	if reports[2].Explained || reports[2].Filled > 0 || reports[0].Left != 2 || reports[4].Left != 400 || reports[3].Filled > 0 {
		t.Errorf("the reports are %+v", reports)
	}
	filled, reports := run(t, learn(t, torn, fill.Options{All: true}), torn)
	if reports[0].Left+reports[2].Left > 0 || reports[4].Left != 400 || math.Abs(filled[1][2]-5) > 0.2 || rmse(filled, torn, truth, 3) != 0 {
		t.Errorf("with All, an empty row is %v, and the reports are %+v", filled[1], reports)
	}
}

func TestALargeTableFollowsAWaveAndLeavesNoise(t *testing.T) {
	truth := table(9000, func(r *rand.Rand) []float64 {
		time, town := 100*r.Float64(), r.IntN(500)
		return []float64{time, math.Sin(time), r.Float64(), float64(town), float64(town % 5)}
	})
	torn := tear(truth, 1, 2)
	kinds := []fill.Kind{3: fill.Category, 4: fill.Category}
	filled, reports := run(t, learn(t, torn, fill.Options{Kinds: kinds}), torn)
	if got := rmse(filled, torn, truth, 1); !(got < 0.1) || reports[2].Explained {
		t.Errorf("the wave's error is %v, and the report on noise %+v", got, reports[2])
	}
}

func TestLongTails(t *testing.T) {
	size := func(r *rand.Rand) float64 { return math.Exp(2 * r.NormFloat64()) }
	for name, c := range map[string]struct {
		row  func(*rand.Rand) []float64
		most float64
	}{
		"ratio": {func(r *rand.Rand) []float64 {
			x := size(r)
			return []float64{x * math.Exp(0.1*r.NormFloat64()), 30 * x}
		}, 0.12},
		"sum": {func(r *rand.Rand) []float64 { a, b := size(r), size(r); return []float64{a, b, a + b} }, 0.02},
	} {
		truth := table(600, c.row)
		torn := tear(truth, 0)
		filled, _ := run(t, learn(t, torn, fill.Options{}), torn)
		var ratios []float64
		for i, row := range filled {
			if math.IsNaN(torn[i][0]) {
				ratios = append(ratios, math.Abs(row[0]/truth[i][0]-1))
			}
		}
		if slices.Sort(ratios); !(ratios[len(ratios)/2] < c.most) {
			t.Errorf("%s: half of the cells are off by %.0f%% or more", name, 100*ratios[len(ratios)/2])
		}
	}
}

func TestAWildValueHarmsNoOtherRow(t *testing.T) {
	truth := table(200, func(r *rand.Rand) []float64 {
		x := r.Float64()
		return []float64{x, 2 * x}
	})
	torn := tear(truth, 1)
	torn[0] = []float64{-9999, 1e300}
	filled, _ := run(t, learn(t, torn, fill.Options{}), torn)
	if got := rmse(filled, torn, truth, 1); !(got < 0.01) {
		t.Errorf("the error is %v", got)
	}
}

func TestThreadsDoNotChangeTheResult(t *testing.T) {
	torn := tear(table(3000, func(r *rand.Rand) []float64 {
		x := 6 * r.Float64()
		return []float64{x, math.Sin(x), math.Cos(3 * x)}
	}), 1, 2)
	one, reports := run(t, learn(t, torn, fill.Options{Threads: 1}), torn)
	all, _ := run(t, learn(t, torn, fill.Options{}), torn)
	if !reflect.DeepEqual(one, all) || reports[2].Error > 0.05 {
		t.Errorf("the results differ, or the error %v is large", reports[2].Error)
	}
}

func TestOddTablesKeepTheirKnownCells(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	values := []float64{gap, gap, 0, 0, 1, 2, -3, math.MaxFloat64, -math.MaxFloat64, 1e20, math.SmallestNonzeroFloat64}
	for range 100 {
		kinds, choices := make([]fill.Kind, 1+random.IntN(4)), 1+random.IntN(len(values))
		for j := range kinds {
			if kinds[j] = fill.Kind(random.IntN(3)); choices == len(values) {
				kinds[j] = fill.Number
			}
		}
		rows := table(1+random.IntN(30), func(*rand.Rand) (row []float64) {
			for range kinds {
				row = append(row, values[random.IntN(choices)])
			}
			return row
		})
		run(t, learn(t, rows, fill.Options{Kinds: kinds, All: random.IntN(2) == 0}), rows)
	}
}

func TestBadInputIsNamed(t *testing.T) {
	for cause, rows := range map[string][][]float64{
		"has 1 columns, not 2":     {{1, 2}, {3}},
		"column 0 is +Inf":         {{1, 2}, {math.Inf(1), 2}},
		"2.5, which is no integer": {{1, 2}, {1, 2.5}},
	} {
		_, err := fill.Learn(t.Context(), rows, fill.Options{Kinds: []fill.Kind{fill.Number, fill.Integer}})
		if bad, ok := errors.AsType[*flymem.RowError](err); !ok || bad.Row != 1 || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want row 1: %s", err, cause)
		}
	}
	if _, err := fill.Learn(t.Context(), [][]float64{make([]float64, fill.MaxColumns+1)}, fill.Options{}); err == nil {
		t.Error("a table past the limit was learned")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := fill.Learn(ctx, [][]float64{{1, 2}}, fill.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled call gave %v", err)
	}
}
