package flyhash

import (
	"math"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestReceptorsSurviveSavingAndVersion1Opens(t *testing.T) {
	rows, path := [][]float32{{1}, {2}, {4}}, filepath.Join(t.TempDir(), "r")
	fresh, err := NewReceptors(rows, 0)
	must(t, err)
	must(t, fresh.Save(path))
	want, err := fresh.Respond(t.Context(), rows, 0)
	must(t, err)
	for _, path := range []string{path, "testdata/v1.receptors"} {
		loaded, err := LoadReceptors(path)
		must(t, err)
		if got, err := loaded.Respond(t.Context(), rows, 0); err != nil || !floats.EqualApprox(widen(got[0]), widen(want[0]), 1e-5) {
			t.Errorf("%s responds differently: %v", path, err)
		}
	}
	_, err = new(Receptors).Respond(t.Context(), rows, 0)
	wantError(t, err, "zero value")
}

func TestResponsesFallOffWithDistanceInAnyUnits(t *testing.T) {
	// The centre is (1000, 0.01), the spreads are 20 and 0.002, and the others lie √½ of them away.
	receptors, err := NewReceptors([][]float32{{990, 0.009}, {1000, 0.01}, {1010, 0.011}}, 0)
	must(t, err)
	responses, err := receptors.Respond(t.Context(), [][]float32{{1000, 0.01}, {1010, 0.01}, {1000, 0.011}, {1010, 0.011}, {2000, 0.02}}, 0)
	must(t, err)
	for i, square := range []float64{0, 0.5, 0.5, 1, 1e4} {
		cosine := floats.Dot(widen(responses[0]), widen(responses[i])) / (Responses / 2)
		if want := math.Exp(-square / 2); math.Abs(cosine-want) > 0.1 {
			t.Errorf("row %d: the cosine is %.2f, want %.2f", i, cosine, want)
		}
	}
	_, err = NewReceptors([][]float32{{1, 2}, {3}}, 0)
	wantError(t, err, "row 1: got 1 inputs, want 2")
}

func TestRetuneIsNewReceptors(t *testing.T) {
	first, err := NewReceptors(randomRows(3, 5), 7)
	must(t, err)
	path := filepath.Join(t.TempDir(), "r")
	must(t, first.Save(path))
	loaded, err := LoadReceptors(path)
	must(t, err)
	for _, sample := range [][][]float32{randomRows(20, 5), randomRows(20, 6)} {
		want, err := NewReceptors(sample, 7)
		must(t, err)
		for _, r := range []*Receptors{first, loaded} {
			if got, err := r.Retune(sample); err != nil || !got.phases.equal(want.phases) {
				t.Errorf("%d inputs: the receptors differ: %v", len(sample[0]), err)
			}
		}
	}
	_, err = first.Retune(nil)
	wantError(t, err, "no rows")
}
