package hopfield

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"testing"

	"github.com/flymem/flymem/internal/format"
)

func TestBadNetworksAreRefused(t *testing.T) {
	for _, c := range []struct {
		units   int
		options Options
		want    string
	}{
		{0, Options{}, "0 units"},
		{3, Options{Rule: "oja"}, `no rule "oja"`},
		{3, Options{Rule: Storkey, States: ZeroOne}, "storkey takes no states 01"},
		{3, Options{Clip: true}, "auto takes no clip"},
		{3, Options{Rule: Hebb, Thresholds: []float64{1}}, "1 thresholds for 3 units"},
		{1, Options{Rule: Hebb, Thresholds: []float64{nan}}, "not finite"},
		{3, Options{Rule: Dense, Degree: 1}, "degree is 1"},
		{3, Options{Rule: Willshaw, Winners: 4}, "4 winners"},
		{1 << 20, Options{Rule: ProbabilityFlow}, "too large for memory"},
		{1 << 20, Options{Rule: Hebb, Clip: true}, "too large for memory"},
	} {
		_, err := New(c.units, c.options)
		wantError(t, err, c.want)
	}
	_, err := NewFromWeights([][]float32{{0, 1}, {1}}, Options{})
	wantError(t, err, "row 1 has 1 values")
	_, err = NewFromWeights([][]float32{{1}}, Options{})
	wantError(t, err, "diagonal")
}

func TestABadPatternStoresNothing(t *testing.T) {
	n := trained(t, Options{}, []float32{1, 0})
	for want, bad := range map[string][]float32{"has 1 units, want 2": {1}, "unit 1 is 255": {0, 255}, "unit 0 is NaN": {unknown, 1}} {
		wantError(t, n.Store(t.Context(), [][]float32{{0, 1}, bad}), "pattern 1: "+want)
	}
	wantError(t, n.Remove(t.Context(), "0", "7"), `no pattern has the id "7"`)
	if !slices.Equal(n.IDs(), []string{"0"}) {
		t.Errorf("got %q", n.IDs())
	}
}

func TestIDsAreNeverReusedAndTheLastOfOneWins(t *testing.T) {
	n := trained(t, Options{}, []float32{0, 0})
	must(t, n.Store(t.Context(), [][]float32{{0, 1}, {1, 0}, {1, 1}}, "", "1", "0"))
	if !slices.Equal(n.IDs(), []string{"2", "1", "0"}) || !slices.Equal(n.Patterns()[2], []float32{1, 1}) {
		t.Errorf("got %q, %v", n.IDs(), n.Patterns())
	}
}

func TestGoroutinesStoreAndRecallTogether(t *testing.T) {
	patterns := randomPatterns(seeded(), 8, 200)
	n := trained(t, Options{Rule: Hebb}, patterns[0])
	var group sync.WaitGroup
	for _, pattern := range patterns[1:] {
		group.Go(func() {
			err := n.Store(t.Context(), [][]float32{pattern})
			if r, _ := n.Recall(t.Context(), pattern, RecallOptions{}); err != nil || r.Status != Stored {
				t.Errorf("got %s, %v", r.Status, err)
			}
		})
	}
	if group.Wait(); len(n.IDs()) != len(patterns) {
		t.Errorf("got %q", n.IDs())
	}
}

func TestASavedNetworkAnswersAlikeAndDamageIsFound(t *testing.T) {
	eachRule(t, func(t *testing.T, rule Rule) {
		patterns, path := patternsFor(rule, 6, 70), filepath.Join(t.TempDir(), "net")
		n := trained(t, Options{Rule: rule, Meta: map[string]string{"size": "7x10"}}, patterns[1:]...)
		must(t, n.Save(path))
		loaded, err := Load(t.Context(), path)
		must(t, err)
		if !reflect.DeepEqual(loaded.Options(), n.Options()) ||
			!reflect.DeepEqual(recall(t, loaded, patterns[0], RecallOptions{}), recall(t, n, patterns[0], RecallOptions{})) {
			t.Error("the loaded network differs")
		}
		data, err := os.ReadFile(path)
		must(t, err)
		data[len(data)-9] ^= 1
		must(t, os.WriteFile(path, data, 0o600))
		if _, err := Load(t.Context(), path); !errors.Is(err, format.ErrDamaged) {
			t.Errorf("got %v", err)
		}
	})
}

func TestVersionOneOpens(t *testing.T) {
	for _, rule := range []Rule{Hebb, ProbabilityFlow, Modern} {
		n, err := Load(t.Context(), filepath.Join("testdata", "v1", string(rule)+".hop"))
		must(t, err)
		r := recall(t, n, []float32{1, 1, 1, 1, 0, 0, 0, unknown}, RecallOptions{})
		if n.Options().Rule != rule || r.Status != Stored || r.ID != "halves" {
			t.Errorf("%s: got %+v", rule, r)
		}
	}
}
