package hopfield

import (
	"reflect"
	"slices"
	"testing"
)

func TestPhotographsOfUnequalBrightnessEachReturnTheirOwn(t *testing.T) {
	random, photographs := seeded(), newMatrix(8, 1024).rows()
	for p, photograph := range photographs {
		for unit := range photograph {
			photograph[unit] = float32(30*(p+1)) * random.Float32()
		}
	}
	for _, rule := range []Rule{Modern, Sparsemax} {
		n := trained(t, Options{Rule: rule}, photographs...)
		for p, photograph := range photographs {
			half := slices.Concat(photograph[:512], slices.Repeat([]float32{unknown}, 512))
			for _, cue := range [][]float32{photograph, half, Corrupt(random, photograph, 0.05, rule)} {
				if r := recall(t, n, cue, RecallOptions{}); r.Status != Stored || r.ID != n.IDs()[p] || !near(r.State, photograph) {
					t.Errorf("%s: photograph %d came back as %s %q", rule, p, r.Status, r.ID)
				}
			}
		}
	}
}

func TestSimilarPicturesAreStableByDefaultAndNotUnderHebb(t *testing.T) {
	random := seeded()
	ground := randomPatterns(random, 1, 32*32)[0]
	pictures := [][]float32{Corrupt(random, ground, 0.05, Hebb), Corrupt(random, ground, 0.05, Hebb), Corrupt(random, ground, 0.05, Hebb)}
	for _, states := range []States{PlusMinus, ZeroOne} {
		if n := trained(t, Options{States: states}, pictures...); restored(t, n, 0.1) != 1 || n.Options().Rule != Exponential {
			t.Errorf("%s: the default, %s, lost a picture", states, n.Options().Rule)
		}
	}
	standings, err := trained(t, Options{Rule: Hebb}, pictures...).Inspect(t.Context())
	must(t, err)
	for _, s := range standings {
		if s.Unstable == 0 || !s.Confusable || s.Rival == s.ID || s.Overlap < 0.8 {
			t.Errorf("got %+v", s)
		}
	}
}

func TestAutoKeepsEveryPatternEvenAmongRepeatsAndNeighbours(t *testing.T) {
	for _, count := range []int{3, 200, 3000} {
		if share := stable(t, trained(t, Options{}, randomPatterns(seeded(), count, 10)...)); share != 1 {
			t.Errorf("%v of %d are stable", share, count)
		}
	}
	if rule := trained(t, Options{States: ZeroOne}, randomPatterns(seeded(), 2, 100)...).Options().Rule; rule != Hebb {
		t.Errorf("two patterns with 0/1 states took %s", rule)
	}
}

func TestTrainingTwiceOrRemovingEqualsTrainingOnce(t *testing.T) {
	eachRule(t, func(t *testing.T, rule Rule) {
		patterns := patternsFor(rule, 8, 60)
		once, twice := trained(t, Options{Rule: rule}, patterns[:6]...), trained(t, Options{Rule: rule}, patterns[:2]...)
		must(t, twice.Store(t.Context(), patterns[2:7]))
		must(t, twice.Remove(t.Context(), "6"))
		if a, b := recall(t, once, patterns[7], RecallOptions{}), recall(t, twice, patterns[7], RecallOptions{}); !reflect.DeepEqual(a, b) {
			t.Errorf("got %+v and %+v", a, b)
		}
	})
}

func TestTwoUnitsCycleAtConstantEnergy(t *testing.T) {
	n, err := NewFromWeights([][]float32{{0, -1}, {-1, 0}}, Options{})
	must(t, err)
	var energies []float64
	r := recall(t, n, []float32{-1, -1}, RecallOptions{Order: Synchronous, Watch: func(s Step) { energies = append(energies, s.Energy) }})
	if r.Status != Cycle || !slices.Equal(energies, []float64{1, 1, 1}) {
		t.Errorf("got %+v through %v", r, energies)
	}
}

func TestARuleInAnyCaseAndTheCueUnchanged(t *testing.T) {
	n, cue := trained(t, Options{Rule: "Hebb"}, []float32{1, 1, -1, -1, 1}), []float32{1, 1, -1, -1, -1}
	if r := recall(t, n, cue, RecallOptions{}); r.Status != Stored || cue[4] != -1 || n.Options().Rule != Hebb {
		t.Errorf("got %+v, and the cue is %v", r, cue)
	}
}

func TestAutoEndsOnAPatternThatFitsTheKnownUnitsBest(t *testing.T) {
	random := seeded()
	patterns := randomPatterns(random, 40, 10)
	n := trained(t, Options{}, patterns...)
	for trial, cue := range randomPatterns(random, 600, 10) {
		for unit := range trial % 3 * 3 {
			cue[unit] = unknown
		}
		misfits := func(pattern []float32) (count int) {
			for unit, v := range cue {
				if v == -pattern[unit] {
					count++
				}
			}
			return count
		}
		best := slices.MinFunc(patterns, func(a, b []float32) int { return misfits(a) - misfits(b) })
		if r := recall(t, n, cue, RecallOptions{Seed: uint64(trial)}); r.Status != Stored || misfits(r.State) != misfits(best) {
			t.Fatalf("%v ended as %s on %v, but %v is nearer", cue, r.Status, r.State, best)
		}
	}
}

func TestUnstableAgreesWithInspect(t *testing.T) {
	eachRule(t, func(t *testing.T, rule Rule) {
		n := trained(t, Options{Rule: rule}, patternsFor(rule, 32, 40)...)
		unstable, err := n.Unstable(t.Context())
		must(t, err)
		if want := 32 * (1 - stable(t, n)); float64(len(unstable)) != want {
			t.Errorf("%d are unstable, want %v", len(unstable), want)
		}
	})
}
