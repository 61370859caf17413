package hopfield

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// model reads the paper's formulas directly.
type model struct {
	Options
	patterns [][]int8
	weights  [][]float64
}

// eachModel calls test with random networks of both kinds, and a cue for each.
// Thresholds are multiples of ½, so that ties are common and energies exact.
func eachModel(t *testing.T, test func(m model, n *Network, cue []int8)) {
	random := seeded()
	for range 200 {
		units, m := 1+random.IntN(30), model{Options: Options{States: States(random.IntN(2))}}
		m.patterns = randomPatterns(random, random.IntN(1+random.IntN(200)), units, m.States)
		for i := range units {
			m.Thresholds = append(m.Thresholds, float64(random.IntN(9)-4)/2)
			m.weights = append(m.weights, make([]float64, units))
			for j := range units {
				m.weights[i][j] = m.hebb(i, j)
			}
		}
		test(m, trained(t, units, m.Options, m.patterns...), randomPatterns(random, 1, units, m.States)[0])
	}
}

func (m model) hebb(i, j int) (weight float64) {
	for _, v := range m.patterns {
		switch {
		case i == j:
		case m.States == ZeroOne:
			weight += float64((2*v[i] - 1) * (2*v[j] - 1))
		default:
			weight += float64(v[i] * v[j])
		}
	}
	return weight
}

func (m model) energy(v []int8) (energy float64) {
	for i := range v {
		for j := range v {
			energy -= m.weights[i][j] * float64(v[i]*v[j]) / 2
		}
		energy += m.Thresholds[i] * float64(v[i])
	}
	return energy
}

// update returns the value that unit i takes when it is picked.
func (m model) update(v []int8, i int) int8 {
	var field float64
	for j := range v {
		field += m.weights[i][j] * float64(v[j])
	}
	switch {
	case field > m.Thresholds[i]:
		return 1
	case field < m.Thresholds[i]:
		return m.States.off()
	}
	return v[i]
}

func TestWeightsAndEnergyFollowTheFormulas(t *testing.T) {
	eachModel(t, func(m model, n *Network, cue []int8) {
		for i, want := range m.weights {
			if got := n.weightsOf(i); !slices.EqualFunc(got, want, func(a int32, b float64) bool { return float64(a) == b }) {
				t.Fatalf("unit %d has weights %v, want %v", i, got, want)
			}
		}
		if got, err := n.Energy(cue); got != m.energy(cue) || err != nil {
			t.Fatalf("got energy %v, %v, want %v", got, err, m.energy(cue))
		}
	})
}

func TestEveryFlipFollowsTheRuleAndLowersTheEnergy(t *testing.T) {
	eachModel(t, func(m model, n *Network, cue []int8) {
		d, random := n.start(cue), rand.New(rand.NewPCG(3, 4))
		for before := cue; d.step(random); before = slices.Clone(d.state) {
			for i, v := range d.state {
				if v != before[i] && v != m.update(before, i) {
					t.Fatalf("unit %d of %v became %d", i, before, v)
				}
			}
			if distance(before, d.state) != 1 || m.energy(d.state) >= m.energy(before) {
				t.Fatalf("%v at energy %v became %v at %v", before, m.energy(before), d.state, m.energy(d.state))
			}
		}
	})
}

func TestRecallComesToRestAndKeepsTheCue(t *testing.T) {
	eachModel(t, func(m model, n *Network, cue []int8) {
		kept := slices.Clone(cue)
		got := recall(t, n, cue, 5)
		for i, v := range got.State {
			if v != m.update(got.State, i) {
				t.Fatalf("unit %d of %v would still flip", i, got.State)
			}
		}
		if got.Energy != m.energy(got.State) || got.Flips < distance(kept, got.State) {
			t.Fatalf("from %v got %+v, whose energy is %v", kept, got, m.energy(got.State))
		}
		clear(got.State)
		if !slices.Equal(cue, kept) {
			t.Fatalf("the cue %v became %v", kept, cue)
		}
	})
}

func TestStoringInPartsEqualsStoringAtOnce(t *testing.T) {
	eachModel(t, func(m model, n *Network, _ []int8) {
		split := len(m.patterns) / 3
		parts := trained(t, n.Units(), m.Options, m.patterns[split:]...)
		must(t, parts.Store(m.patterns[:split]...))
		if !slices.Equal(parts.weights, n.weights) || parts.Len() != len(m.patterns) {
			t.Fatalf("%d patterns gave %v, want %v", parts.Len(), parts.weights, n.weights)
		}
	})
}
