package hopfield

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"testing"

	"github.com/flymem/flymem/internal/kernel"
)

func TestEveryRuleRestoresNoisyAndPartialCues(t *testing.T) {
	eachRule(t, func(t *testing.T, rule Rule) {
		kernel.EachTier(func(tier kernel.Tier) {
			patterns := patternsFor(rule, 5, 150)
			n := trained(t, Options{Rule: rule}, patterns...)
			if restored(t, n, 0.1) != 1 || stable(t, n) != 1 {
				t.Errorf("%s: a pattern was lost", tier)
			}
			half := slices.Concat(slices.Repeat([]float32{unknown}, 75), patterns[2][75:])
			for _, options := range []RecallOptions{{}, {Hold: true}, {Order: Synchronous}} {
				if r := recall(t, n, half, options); r.Status != Stored || r.ID != "2" || !near(r.State, patterns[2]) {
					t.Errorf("%s, %+v: half a cue gave %s %q", tier, options, r.Status, r.ID)
				}
			}
			wrong := Corrupt(seeded(), patterns[2], 0.1, rule)
			if r := recall(t, n, wrong, RecallOptions{Hold: true}); r.Status != Spurious || r.Nearest != "2" || !slices.Equal(r.State, wrong) {
				t.Errorf("%s: a held cue gave %s near %q", tier, r.Status, r.Nearest)
			}
		})
	})
}

func TestLargeNetworksStayFactored(t *testing.T) {
	for _, rule := range []Rule{Auto, Hebb, Storkey, Projection} {
		n := trained(t, Options{Rule: rule}, randomPatterns(seeded(), 8, 100*100)...)
		if n.Bytes() > 1<<20 || restored(t, n, 0.02) != 1 {
			t.Errorf("%s takes %d bytes, or lost a pattern", rule, n.Bytes())
		}
	}
}

func TestStatusesAndForms(t *testing.T) {
	n := trained(t, Options{Rule: Hebb}, []float32{1, 1, 1, 0, 0})
	for _, c := range []struct {
		cue     []float32
		options RecallOptions
		status  Status
		state   []float32
	}{
		{[]float32{1, 1, 1, 0, 1}, RecallOptions{}, Stored, []float32{1, 1, 1, 0, 0}},
		{[]float32{1, 1, 1, -1, 1}, RecallOptions{}, Stored, []float32{1, 1, 1, -1, -1}},
		{[]float32{1, unknown, unknown, unknown, unknown}, RecallOptions{}, Stored, []float32{1, 1, 1, 0, 0}},
		{[]float32{0, 0, 0, 1, 0}, RecallOptions{}, Inverse, []float32{0, 0, 0, 1, 1}},
		{[]float32{1, 1, 1, 1, 1}, RecallOptions{Order: InTurn, Sequence: []int{4, 3, 2, 1, 0}, MaxSteps: 1}, Limit, []float32{1, 1, 1, 1, 0}},
	} {
		if r := recall(t, n, c.cue, c.options); r.Status != c.status || !slices.Equal(r.State, c.state) {
			t.Errorf("%v: got %+v", c.cue, r)
		}
	}
}

func TestTies(t *testing.T) {
	n, err := NewFromWeights([][]float32{{0, 0}, {0, 0}}, Options{})
	must(t, err)
	for tie, want := range map[Tie][]float32{TieStay: {1, -1}, TieOn: {1, 1}, TieOff: {-1, -1}} {
		if r := recall(t, n, []float32{1, -1}, RecallOptions{Tie: tie}); !slices.Equal(r.State, want) {
			t.Errorf("tie rule %d: got %v", tie, r.State)
		}
	}
}

func TestAsymmetricWeightsNeverRest(t *testing.T) {
	given := [][]float32{{0, 1}, {-1, 0}} // unit 0 follows unit 1, which flees it
	n, err := NewFromWeights(given, Options{})
	must(t, err)
	for order, want := range map[Order]Status{Random: Limit, Shuffled: Limit, InTurn: Cycle, Synchronous: Cycle} {
		if r := recall(t, n, []float32{1, 1}, RecallOptions{Order: order}); r.Status != want {
			t.Errorf("order %d: got %s", order, r.Status)
		}
	}
	weights, _, err := n.Weights()
	if r := recall(t, n, []float32{1, 1}, RecallOptions{MaxSteps: 1}); err != nil || !reflect.DeepEqual(weights, given) || r.State[1] != -1 {
		t.Errorf("got %v, %v, and the first step %v", weights, err, r.State)
	}
}

func TestTrialsDivideAnAmbiguousCueEvenly(t *testing.T) {
	n := trained(t, Options{}, []float32{1, 1, 1, 1, 0, 0}, []float32{1, 1, 0, 0, 1, 1})
	cue := []float32{1, 1, 1, 0, 1, 0}
	outcomes, err := n.Trials(t.Context(), cue, 1000, RecallOptions{})
	must(t, err)
	if len(outcomes) != 2 || outcomes[1].Status != Stored || outcomes[1].Count < 450 {
		t.Errorf("got %+v", outcomes)
	}
	if again, _ := n.Trials(t.Context(), cue, 1000, RecallOptions{Threads: 1}); !slices.Equal(again, outcomes) {
		t.Errorf("the same seed gave %+v and %+v", outcomes, again)
	}
}

func TestTolerancesFallWithLoad(t *testing.T) {
	for count, want := range map[int][2]float64{2: {0.3, 0.45}, 60: {0, 0}} {
		got, err := trained(t, Options{Rule: Hebb}, randomPatterns(seeded(), count, 100)...).Tolerances(t.Context(), 0)
		if err != nil || slices.Min(got) < want[0] || slices.Max(got) > want[1] {
			t.Errorf("%d patterns: got %v, %v", count, got, err)
		}
	}
}

func TestBadCuesAndOptionsAreRefused(t *testing.T) {
	n, good := trained(t, Options{}, []float32{1, 0, 1}), []float32{1, 0, 1}
	for _, c := range []struct {
		cue     []float32
		options RecallOptions
		want    string
	}{
		{[]float32{1, 0}, RecallOptions{}, "has 2 units, want 3"},
		{[]float32{1, 0.5, 0}, RecallOptions{}, "unit 1 is 0.5"},
		{[]float32{1, -1, 0}, RecallOptions{}, "has both 0 and -1"},
		{[]float32{unknown, unknown, unknown}, RecallOptions{}, "no unit is known"},
		{good, RecallOptions{Temperature: nan}, "temperature is NaN"},
		{good, RecallOptions{Order: InTurn, Sequence: []int{0, 1, 1}}, "each of the 3 units once"},
		{good, RecallOptions{Order: 9}, "no such order"},
	} {
		_, err := n.Recall(t.Context(), c.cue, c.options)
		wantError(t, err, c.want)
	}
	ctx, cancel := context.WithCancel(t.Context())
	_, err := n.Recall(ctx, good, RecallOptions{Temperature: 1, MaxSteps: 1 << 30, Watch: func(Step) { cancel() }})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after cancelling", err)
	}
}
