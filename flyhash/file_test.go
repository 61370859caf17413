package flyhash

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/flymem/flymem/internal/format"
)

func TestCircuitsSurviveSaving(t *testing.T) {
	path, rows := filepath.Join(t.TempDir(), "c"), randomRows(9, 12)
	for name, c := range kinds(t) {
		must(t, c.Save(path))
		loaded, err := Load(path)
		must(t, err)
		if loaded.Options() != c.Options() || !slices.EqualFunc(mustHashBatch(t, loaded, rows, true), mustHashBatch(t, c, rows, true), sameTag) {
			t.Errorf("%s changed", name)
		}
	}
}

// The samples hold what these tests make afresh, as version 1 saved it.
func TestVersion1SamplesOpen(t *testing.T) {
	rows, labels := clusters(10, 4)
	c := mustNew(t, 4, Options{Cells: 12, Density: 0.5, Winners: 3})
	learned := weighted(4, Options{Cells: 3, Winners: 2}, rows[9], func(cell int) []float32 { return rows[cell] })
	filter, err := NewFilter(c, FilterOptions{Decay: 0.5, Horizon: 30})
	must(t, err)
	_, err = filter.ObserveBatch(t.Context(), rows, 0)
	must(t, err)
	classifier, err := NewClassifier(c, ClassifierOptions{Decay: 0.8})
	must(t, err)
	must(t, classifier.Train(t.Context(), rows, labels, 0))
	describe := func(c, learned *Circuit, filter *Filter, classifier *Classifier) string {
		novelties, err := filter.ObserveBatch(t.Context(), rows, 0)
		must(t, err)
		predictions, err := classifier.Predict(t.Context(), rows, 0)
		must(t, err)
		return fmt.Sprintf("%v %v %.4f %.4f %.4v", c.Options(), mustHashBatch(t, c, rows, false), mustHash(t, learned, rows[0]).Values, novelties, predictions)
	}
	for _, dir := range []string{t.TempDir(), "testdata"} {
		path := func(name string) string { return filepath.Join(dir, "v1."+name) }
		if dir != "testdata" {
			must(t, errors.Join(c.Save(path("circuit")), learned.Save(path("learned")), filter.Save(path("filter")), classifier.Save(path("classifier"))))
		}
		oldCircuit, err1 := Load(path("circuit"))
		oldLearned, err2 := Load(path("learned"))
		oldFilter, err3 := LoadFilter(path("filter"))
		oldClassifier, err4 := LoadClassifier(path("classifier"))
		must(t, errors.Join(err1, err2, err3, err4))
		fresh, err := NewFilter(c, filter.options)
		must(t, err)
		_, err = fresh.ObserveBatch(t.Context(), rows, 0)
		must(t, err)
		if got, want := describe(oldCircuit, oldLearned, oldFilter, oldClassifier), describe(c, learned, fresh, classifier); got != want {
			t.Errorf("%s:\n got %s\nwant %s", dir, got, want)
		}
	}
}

func TestDamageAnywhereIsAnError(t *testing.T) {
	whole, err := os.ReadFile("testdata/v1.circuit")
	must(t, err)
	path := filepath.Join(t.TempDir(), "c")
	for i := range whole {
		flipped := slices.Clone(whole)
		flipped[i] ^= 0x10
		for _, content := range [][]byte{flipped, whole[:i]} {
			must(t, os.WriteFile(path, content, 0o600))
			if _, err := Load(path); !errors.Is(err, ErrDamaged) {
				t.Fatalf("byte %d of %d: got %v", i, len(content), err)
			}
		}
	}
	if _, err := Load("testdata/v1.filter"); !errors.Is(err, ErrWrongKind) {
		t.Errorf("a filter as a circuit: got %v", err)
	}
}

func TestWellSummedNonsenseIsAnError(t *testing.T) {
	path := filepath.Join(t.TempDir(), "c")
	for _, sections := range [][2][]uint32{{{2}, {0, 3}}, {{2}, {1, 0}}, {{1 << 30}, {0}}, {{1, 1}, {0, 0}}, {}} {
		file, err := os.Create(path)
		must(t, err)
		w := format.NewWriter(file, circuitKind, fileVersion)
		w.JSON(circuitHeader{3, Options{Cells: 1, Winners: 1}})
		for _, section := range [][]uint32{sections[0], sections[1], nil, nil} {
			format.WriteSlice(w, section)
		}
		must(t, errors.Join(w.Close(), file.Close()))
		if _, err := Load(path); !errors.Is(err, ErrDamaged) {
			t.Errorf("%v: got %v", sections, err)
		}
	}
}
