package experiment

import (
	"os"
	"testing"
)

func publicData(t *testing.T) Options {
	t.Helper()
	if os.Getenv("FLYMEM_DATA") == "" {
		t.Skip("FLYMEM_DATA names no folder of data sets")
	}
	return Options{Data: os.Getenv("FLYMEM_DATA")}
}

func TestSIFTPrecisionIsThePapers(t *testing.T) {
	task, err := newFlyTask(t.Context(), publicData(t), siftRows, 128)
	if err != nil {
		t.Fatal(err)
	}
	for cells, published := range map[int]float64{80: 32.4, 4: 17.7} {
		byHits, _, err := task.trials(t.Context(), 4, wiringOf(128, cells), task.quantisedTags)
		if got := overTrials("", "", byHits, 1).Measured; err != nil || got < published-3 || got > published+3 {
			t.Errorf("%d cells: got %.1f, %v, want within 3 of %v", cells, got, err, published)
		}
	}
}

func TestNoveltyOfOdoursIsThePapers(t *testing.T) {
	odours, err := readOdours(publicData(t).path(odourTable))
	if err != nil {
		t.Fatal(err)
	}
	var mean float64
	for seed := range uint64(20) {
		r, _, err := foldNovelty(t.Context(), odours, seed, 0)
		if err != nil {
			t.Fatal(err)
		}
		mean += r / 20
	}
	if !(mean >= 0.65) {
		t.Errorf("r = %.3f, want 0.65 or more", mean)
	}
}

func TestDigitsComeBackFromTheirTags(t *testing.T) {
	r, err := Find("inverse")
	if err != nil {
		t.Fatal(err)
	}
	report, err := r.Run(t.Context(), publicData(t))
	if err != nil {
		t.Fatal(err)
	}
	for i, least := range []float64{0.9999, 0.83, 0.85, 0.9} {
		if f := report.Figures[i]; !(f.Measured >= least) {
			t.Errorf("%s: got %.4f, want %v or more", f.Name, f.Measured, least)
		}
	}
}
