package hopfield

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"
)

// The functions here read each formula directly, in float64.

func fill(units int, weight func(i, j int) float64) *mat.Dense {
	w := mat.NewDense(units, units, nil)
	w.Apply(func(i, j int, _ float64) float64 {
		if i == j {
			return 0
		}
		return weight(i, j)
	}, w)
	return w
}

func together(patterns [][]float32, i, j int) (sum float64) {
	for _, x := range patterns {
		sum += float64(x[i] * x[j])
	}
	return sum
}

func storkeyByFormula(patterns [][]float32) *mat.Dense {
	units := len(patterns[0])
	w := mat.NewDense(units, units, nil)
	for _, x := range patterns {
		h := func(i, j int) (sum float64) {
			for k, v := range x {
				if k != i && k != j {
					sum += w.At(i, k) * float64(v)
				}
			}
			return sum
		}
		w = fill(units, func(i, j int) float64 {
			return w.At(i, j) + (float64(x[i]*x[j])-float64(x[i])*h(j, i)-float64(x[j])*h(i, j))/float64(units)
		})
	}
	return w
}

func projectionByFormula(patterns [][]float32) *mat.Dense {
	x := mat.NewDense(len(patterns), len(patterns[0]), nil)
	x.Apply(func(p, i int, _ float64) float64 { return float64(patterns[p][i]) }, x)
	var svd mat.SVD
	var w mat.Dense
	svd.Factorize(x, mat.SVDThin)
	svd.SolveTo(&w, x, svd.Rank(1e-10)) // X⁺X
	return fill(len(patterns[0]), w.At)
}

func TestWeightsFollowTheFormulas(t *testing.T) {
	const units, count = 70, 40
	dense, sparse := randomPatterns(seeded(), count, units), sparsePatterns(seeded(), count, units, 4)
	dense[9] = dense[3] // so that XXᵀ is singular
	share := func(i, j int, floor float64) float64 { return max(together(sparse, i, j)/count, floor) }
	const floor = 1.0 / (count + 1)
	for _, c := range []struct {
		options  Options
		patterns [][]float32
		want     *mat.Dense
	}{
		{Options{Rule: Hebb}, dense, fill(units, func(i, j int) float64 { return together(dense, i, j) })},
		{Options{Rule: Hebb, Clip: true}, dense, fill(units, func(i, j int) float64 { return max(-1, min(1, together(dense, i, j))) })},
		{Options{Rule: Storkey}, dense, storkeyByFormula(dense)},
		{Options{Rule: Projection}, dense, projectionByFormula(dense)},
		{Options{Rule: Willshaw}, sparse, fill(units, func(i, j int) float64 { return min(1, together(sparse, i, j)) })},
		{Options{Rule: BCPNN}, sparse, fill(units, func(i, j int) float64 {
			return math.Log(share(i, j, floor*floor) / share(i, i, floor) / share(j, j, floor))
		})},
	} {
		weights, thresholds, err := trained(t, c.options, c.patterns...).Weights()
		must(t, err)
		got := mat.NewDense(units, units, nil)
		got.Apply(func(i, j int, _ float64) float64 { return float64(weights[i][j]) }, got)
		if !mat.EqualApprox(got, c.want, 1e-5) || c.options.Rule != BCPNN && !mat.Equal(got, got.T()) {
			t.Errorf("%+v: the weights are not those of the formula", c.options)
		}
		if c.options.Rule == BCPNN && math.Abs(thresholds[5]+math.Log(share(5, 5, floor))) > 1e-6 {
			t.Errorf("the threshold %v is not −log p", thresholds[5])
		}
	}
}

func TestProbabilityFlowIsAtItsMinimum(t *testing.T) {
	const units = 8
	patterns := randomPatterns(seeded(), 60, units) // too many to store, so there is a minimum
	weights, thresholds, err := trained(t, Options{Rule: ProbabilityFlow}, patterns...).Weights()
	must(t, err)
	flow := func(a, b int, nudge float64) (sum float64) { // a == b nudges a threshold
		for _, x := range patterns {
			for i, row := range weights {
				field := dot(row, x) - thresholds[i]
				if i == a && a == b {
					field -= nudge
				} else if i == a || i == b {
					field += nudge * float64(x[a+b-i])
				}
				sum += math.Exp(-float64(x[i]) * field / 2)
			}
		}
		return sum
	}
	for i := range units * units {
		if a, b := i/units, i%units; min(flow(a, b, 0.01), flow(a, b, -0.01)) < flow(0, 0, 0) {
			t.Errorf("the flow falls further along (%d, %d)", a, b)
		}
	}
}

func dot(a, b []float32) (sum float64) {
	for i := range a {
		sum += float64(a[i]) * float64(b[i])
	}
	return sum
}

// energyByFormula returns the energy of a state written as ±1.
func energyByFormula(t testing.TB, n *Network) func(s []float32) float64 {
	o, patterns := n.Options(), n.Patterns()
	sum := func(s []float32, f func(z float64) float64) (total float64) {
		for _, x := range patterns {
			total += f(dot(x, s))
		}
		return total
	}
	switch o.Rule {
	case Dense:
		return func(s []float32) float64 {
			return -sum(s, func(z float64) float64 { return math.Pow(z, float64(o.Degree)) })
		}
	case Exponential:
		return func(s []float32) float64 {
			return -math.Log(sum(s, func(z float64) float64 { return math.Exp(o.Beta * z) })) / o.Beta
		}
	}
	weights, thresholds, err := n.Weights()
	must(t, err)
	return func(s []float32) (energy float64) {
		v := slices.Clone(s)
		for i := range v {
			v[i] = max(v[i], o.States.off())
		}
		for i, row := range weights {
			energy += float64(v[i]) * (thresholds[i] - dot(row, v)/2)
		}
		return energy
	}
}

func TestEveryFlipLowersTheEnergyUntilNoneWould(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		units, count := rapid.IntRange(2, 70).Draw(r, "units"), rapid.IntRange(1, 16).Draw(r, "patterns")
		random, thresholds := rand.New(rand.NewPCG(rapid.Uint64().Draw(r, "seed"), 0)), make([]float64, units)
		for unit := range thresholds {
			thresholds[unit] = float64(random.IntN(9)-4) / 2
		}
		options := rapid.SampledFrom([]Options{
			{Rule: Hebb}, {Rule: Hebb, States: ZeroOne, Thresholds: thresholds}, {Rule: Hebb, Clip: true, States: ZeroOne},
			{Rule: Storkey, Thresholds: thresholds}, {Rule: Projection}, {Rule: ProbabilityFlow},
			{Rule: Dense}, {Rule: Dense, Degree: 4}, {Rule: Exponential}, {Rule: Exponential, Beta: 0.2},
		}).Draw(r, "options")
		n, cue := trained(t, options, randomPatterns(random, count, units)...), randomPatterns(random, 1, units)[0]
		energy, last := energyByFormula(t, n), math.Inf(1)
		rounding := func() float64 { return 1e-3 + 1e-5*math.Abs(last) }
		result := recall(t, n, cue, RecallOptions{
			Order: Order(random.IntN(3)), Tie: Tie(random.IntN(3)),
			Watch: func(step Step) {
				before := last
				if last = energy(step.State); last > before+rounding() || math.Abs(step.Energy-last) > rounding() {
					r.Fatalf("step %d: from %v to %v, reported as %v", step.Number, before, last, step.Energy)
				}
				if want := dot(n.Patterns()[0], step.State) / float64(units); step.Overlaps[0] != want {
					r.Fatalf("overlap %v, want %v", step.Overlaps[0], want)
				}
			},
		})
		for unit := range units {
			other := slices.Clone(result.State)
			if other[unit] *= -1; energy(other) < last-rounding() {
				r.Fatalf("%s at %v, but unit %d leads to %v", result.Status, last, unit, energy(other))
			}
		}
	})
}

func TestSynchronousStepsFollowTheWeights(t *testing.T) {
	patterns := randomPatterns(seeded(), 41, 200)
	for _, states := range []States{PlusMinus, ZeroOne} {
		n := trained(t, Options{Rule: Hebb, States: states}, patterns[1:]...)
		weights, _, err := n.Weights()
		must(t, err)
		var want []float32
		cue := slices.Clone(patterns[0])
		for unit := range cue {
			cue[unit] = max(cue[unit], states.off())
		}
		recall(t, n, cue, RecallOptions{Order: Synchronous, Watch: func(step Step) {
			if step.Number > 0 && !slices.Equal(step.State, want) {
				t.Fatalf("%s: step %d differs", states, step.Number)
			}
			want = slices.Clone(step.State)
			for unit, row := range weights {
				if field := dot(row, step.State); field != 0 {
					want[unit] = max(float32(math.Copysign(1, field)), states.off())
				}
			}
		}})
	}
}

func TestTemperatureGivesTheBoltzmannDistribution(t *testing.T) {
	const temperature, sweeps = 6, 20000
	patterns := [][]float32{{1, 1, -1}, {1, -1, -1}}
	for _, options := range []Options{{Rule: Hebb}, {Rule: Hebb, States: ZeroOne, Thresholds: []float64{4, 0, -3}}, {Rule: Dense, Degree: 2}} {
		n, visits := trained(t, options, patterns...), map[[3]float32]float64{}
		recall(t, n, patterns[0], RecallOptions{Temperature: temperature, MaxSteps: sweeps, Watch: func(s Step) { visits[[3]float32(s.State)]++ }})
		energy, total := energyByFormula(t, n), 0.0
		for state := range visits {
			total += math.Exp(-energy(state[:]) / temperature)
		}
		for state, count := range visits {
			if want := math.Exp(-energy(state[:])/temperature) / total; len(visits) != 8 || math.Abs(count/sweeps-want) > 0.025 {
				t.Errorf("%+v: %v has the share %.3f, want %.3f", options, state, count/sweeps, want)
			}
		}
	}
}

func TestModernRulesFollowTheirFormulas(t *testing.T) {
	// The similarities are 0, −½ and −50.
	patterns, e := [][]float32{{0}, {1}, {10}}, math.Exp(-0.5)
	for rule, want := range map[Rule][2]float64{Modern: {e / (1 + e), -math.Log(1 + e)}, Sparsemax: {0.25, -0.0625}} {
		n := trained(t, Options{Rule: rule, Beta: 1}, patterns...)
		r := recall(t, n, []float32{0}, RecallOptions{MaxSteps: 1})
		energy, err := n.Energy([]float32{0})
		must(t, err)
		if r.Status != Limit || math.Abs(float64(r.State[0])-want[0]) > 1e-6 || math.Abs(energy-want[1]) > 1e-9 || r.Energy > energy {
			t.Errorf("%s: got %+v from the energy %v, want %v", rule, r, energy, want)
		}
	}
}

func TestTheDefaultBetaComesFromTheNearestPair(t *testing.T) {
	random, patterns := seeded(), newMatrix(137, 70).rows()
	for _, pattern := range patterns {
		for unit := range pattern {
			pattern[unit] = random.Float32()
		}
	}
	patterns[20], patterns[136] = patterns[1], slices.Clone(patterns[5]) // a copy does not count
	patterns[5][69], patterns[136][69] = 0, 0.5
	n := trained(t, Options{Rule: Modern}, patterns...)
	if clear(patterns[0]); n.Options().Beta != separation/0.25 || n.Patterns()[0][0] == 0 {
		t.Errorf("beta is %v, or the caller's pattern was kept", n.Options().Beta)
	}
}

// Networks this large make their first updates without keeping the fields.
func TestEveryFlipInALargeNetworkFollowsItsField(t *testing.T) {
	const units = 2100
	random, thresholds := seeded(), make([]float64, units)
	patterns := randomPatterns(random, 40, units)
	for unit := range thresholds {
		thresholds[unit] = 300 * random.NormFloat64()
	}
	for _, states := range []States{PlusMinus, ZeroOne} {
		n := trained(t, Options{Rule: Hebb, States: states, Thresholds: thresholds}, patterns...)
		weights, _, err := n.Weights()
		must(t, err)
		cue := Corrupt(random, patterns[0], 0.2, Hebb)
		for unit, v := range cue {
			cue[unit] = max(v, states.off())
		}
		against := func(v []float32, unit int) bool { return (dot(weights[unit], v) > thresholds[unit]) != (v[unit] == 1) }
		r := recall(t, n, cue, RecallOptions{Watch: func(s Step) {
			if s.Unit >= 0 && against(s.State, s.Unit) {
				t.Fatalf("%s: step %d goes against the field", states, s.Number)
			}
		}})
		for unit := range units {
			if against(r.State, unit) {
				t.Fatalf("%s: unit %d is not at rest", states, unit)
			}
		}
	}
}
