package hopfield

import (
	"math"
	"slices"
	"sync"
	"testing"
)

func TestNewHebbRefusesBadOptions(t *testing.T) {
	for _, c := range []struct {
		units   int
		options Options
		want    string
	}{
		{0, Options{}, "0 units"},
		{-3, Options{}, "-3 units"},
		{math.MaxInt, Options{}, "want 1 to 16384"},
		{2, Options{States: 2}, "states is 2"},
		{2, Options{Thresholds: []float64{1}}, "1 thresholds for 2 units"},
		{2, Options{Thresholds: []float64{1, math.NaN()}}, "threshold 1 is NaN"},
		{2, Options{Thresholds: []float64{math.Inf(1), 1}}, "threshold 0 is +Inf"},
	} {
		_, err := NewHebb(c.units, c.options)
		wantError(t, err, c.want)
	}
}

func TestBadStatesAreRefusedAndStoreNothing(t *testing.T) {
	for _, c := range []struct {
		states States
		state  []int8
		want   string
	}{
		{PlusMinus, nil, "has 0 units, want 2"},
		{PlusMinus, []int8{1, 1, 1}, "has 3 units, want 2"},
		{PlusMinus, []int8{1, 0}, "unit 1 is 0, want -1 or 1"},
		{ZeroOne, []int8{-1, 0}, "unit 0 is -1, want 0 or 1"},
		{ZeroOne, []int8{1, 2}, "unit 1 is 2, want 0 or 1"},
	} {
		n := trained(t, 2, Options{States: c.states})
		wantError(t, n.Store([]int8{1, 1}, c.state), "pattern 1: "+c.want)
		_, err := n.Recall(c.state, RecallOptions{})
		wantError(t, err, "cue: "+c.want)
		_, err = n.Energy(c.state)
		wantError(t, err, "state: "+c.want)
		if n.Len() != 0 || slices.Max(n.weights) != 0 {
			t.Errorf("%s: %d patterns were stored", c.want, n.Len())
		}
	}
}

func TestAFullNetworkRefusesMore(t *testing.T) {
	n := trained(t, 2, Options{})
	n.patterns = maxPatterns - 1
	must(t, n.Store([]int8{1, 1}))
	wantError(t, n.Store([]int8{1, 1}), "at most")
}

func TestTiesStayAndThresholdsAreCopied(t *testing.T) {
	thresholds := []float64{0, 0, -0.5, 0.5}
	n := trained(t, 4, Options{Thresholds: thresholds})
	clear(thresholds)
	if got := recall(t, n, []int8{1, -1, -1, 1}, 0); !slices.Equal(got.State, []int8{1, -1, 1, -1}) || got.Flips != 2 {
		t.Errorf("got %+v", got)
	}
}

func TestTheSeedDividesAnAmbiguousCueEvenly(t *testing.T) {
	n, cue, first := trained(t, 2, Options{}, []int8{1, -1}), []int8{-1, -1}, 0
	for seed := range uint64(1000) {
		got := recall(t, n, cue, seed)
		if again := recall(t, n, cue, seed); got.Flips != 1 || !slices.Equal(got.State, again.State) {
			t.Fatalf("seed %d gave %+v and then %+v", seed, got, again)
		}
		if got.State[0] == on {
			first++
		}
	}
	if first < 450 || first > 550 {
		t.Errorf("the first unit flipped for %d seeds of 1000", first)
	}
}

func TestGoroutinesStoreAndRecallTogether(t *testing.T) {
	patterns := randomPatterns(seeded(), 6, 200, PlusMinus)
	n := trained(t, 200, Options{})
	var group sync.WaitGroup
	for _, pattern := range patterns {
		group.Go(func() {
			if err := n.Store(pattern); err != nil {
				t.Error(err)
			}
			if got, err := n.Recall(noisy(pattern), RecallOptions{}); err != nil || !slices.Equal(got.State, pattern) {
				t.Errorf("got %v, %v, want %v", got.State, err, pattern)
			}
		})
	}
	group.Wait()
	if !slices.Equal(n.weights, trained(t, 200, Options{}, patterns...).weights) {
		t.Error("a pattern was lost")
	}
}
