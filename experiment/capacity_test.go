package experiment

import (
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/flymem/flymem/hopfield"
)

func TestHebbsHalfWayLoadFallsAsUnitsGrow(t *testing.T) {
	small, err := halfWay(t.Context(), 500, 4, 25, 0)
	if err != nil {
		t.Fatal(err)
	}
	large, err := halfWay(t.Context(), 2000, 2, 20, 0)
	if err != nil || large < 0.14 || large > 0.17 || large >= small {
		t.Errorf("got %v for 500 units and %v for 2,000, %v", small, large, err)
	}
}

func TestCapacityAgreesWithFormulasOnAnyThreads(t *testing.T) {
	options := CapacityOptions{
		Units: 100, Loads: []float64{0.03, 0.5}, Noises: []float64{0.1},
		Rules: []hopfield.Options{{Rule: hopfield.Hebb}, {Rule: hopfield.Dense}, {Rule: hopfield.Willshaw, Winners: 10}},
	}
	curves, err := Capacity(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	// Wilson's interval for 30 of 30 starts at 0.886, and three whole patterns are 300 bits in 5,000 weights.
	if p := curves[0]; p.Exact.Mean != 1 || math.Abs(p.Exact.Low-0.886) > 1e-3 || math.Abs(p.BitsPerWeight.Mean-0.06) > 1e-3 {
		t.Errorf("at a light load: %+v", p)
	}
	if p := curves[1]; p.Exact.Mean != 0 || p.Spurious.Mean != 1 || p.Nearest.Mean != 1 || p.Overlap.High > 0.8 {
		t.Errorf("at a heavy load: %+v", p)
	}
	if math.Round(100*curves[2].Theory) != 362 || curves[4].Exact.Mean < 0.9 {
		t.Errorf("dense %+v, willshaw %+v", curves[2], curves[4])
	}
	options.Threads = 1
	if again, _ := Capacity(t.Context(), options); !reflect.DeepEqual(again, curves) {
		t.Error("one thread measures otherwise")
	}
}

func TestCapacityRefusesBadSweeps(t *testing.T) {
	for want, options := range map[string]CapacityOptions{
		"at least one unit":    {},
		"want shares":          {Units: 9, Noises: []float64{10}},
		"want more than 0":     {Units: 9, Loads: []float64{math.NaN()}},
		"too large for memory": {Units: 1 << 20},
		"needs 2 patterns":     {Patterns: [][]float32{{1, 0}}, Loads: []float64{1}},
		"pattern 1: unit 0":    {Patterns: [][]float32{{1, 0}, {7, 0}}},
	} {
		if _, err := Capacity(t.Context(), options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
