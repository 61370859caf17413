package hopfield

import (
	"cmp"
	"context"
	"slices"

	"github.com/flymem/flymem/internal/raw"
)

// A model is what a rule makes of binary patterns: an energy, and the field that it gives each
// unit. A unit whose field is above zero would be better on, and below zero off.
type model interface {
	// refresh sets d.fields and d.slack for d.state.
	refresh(d *descent)
	// flip flips some units of d.state, and keeps the fields up to date.
	flip(d *descent, units ...int)
	// guess sets the fields that the known units alone give the others, which are off in d.state.
	guess(d *descent, unknown bitset)
	// energy returns the energy of d.state.
	energy(d *descent) float64
	// gap returns how much lower the energy is with a unit on than off.
	gap(d *descent, unit int) float64
	// bytes returns the memory taken beyond the network's table.
	bytes() int
}

// autoBeta makes one flip towards a pattern gain more than it loses with 2²⁴ others that are as near.
const autoBeta = 16

// learn makes c the contents of the network. A fixed model stands in for the rule's own.
func (n *Network) learn(ctx context.Context, c contents, fixed model) error {
	m := &memory{contents: c, taken: c.options, model: fixed}
	var err error
	if c.options.Rule.Real() {
		err = m.learnReal(ctx)
	} else if m.table = newTable(c.units, c.bits); fixed == nil {
		m.model, err = m.learnBinary(ctx)
	}
	if err != nil {
		return wrap(err)
	}
	n.current.Store(m)
	return nil
}

func (m *memory) learnBinary(ctx context.Context) (model, error) {
	var err error
	o := &m.taken
	pairs := &pairwise{thresholds: narrow(o.Thresholds), off: o.States.off()}
	switch o.Rule {
	case Auto:
		return m.learnAuto(), nil
	case Dense:
		o.Degree = cmp.Or(o.Degree, 3)
		return &dense{table: m.table, degree: o.Degree}, nil
	case Exponential:
		o.Beta = cmp.Or(o.Beta, 1)
		return newExponential(m.table, o.Beta), nil
	case Willshaw, BCPNN:
		o.Winners = cmp.Or(o.Winners, meanOn(m.bits))
		return newSparse(m.table, o.Rule), nil
	case Storkey:
		pairs.weights, err = learnStorkey(ctx, m.table, m.bits)
		pairs.slack = storkeySlack
	case Projection:
		pairs.weights, err = learnProjection(ctx, m.table, m.bits)
		pairs.slack = projectionSlack
	case ProbabilityFlow:
		pairs.weights, pairs.thresholds, err = learnFlow(ctx, m.units, m.bits)
	default:
		if !o.Clip {
			return newHebb(m.table, pairs), nil
		}
		pairs.weights, err = clippedHebb(m.table)
	}
	return pairs, err
}

func (m *memory) learnAuto() model {
	if m.taken.States == ZeroOne {
		m.taken.Rule, m.model = Hebb, newHebb(m.table, &pairwise{})
		d, stable := m.newDescent(), true
		for p := 0; stable && p < len(m.bits); p++ {
			stable = d.unstableUnits(m.bits[p]) == 0
		}
		if stable {
			return m.model
		}
	}
	m.taken.Rule, m.taken.States, m.taken.Beta = Exponential, PlusMinus, autoBeta
	model := newExponential(m.table, autoBeta)
	model.nearestOnly = true
	// A pattern stored twice would lie lower than the others, and win more than its share of ties.
	seen, keys := make(map[string]struct{}, len(m.bits)), string(raw.Bytes(slices.Concat(m.bits...)))
	for p, pattern := range m.bits {
		size := 4 * len(pattern)
		seen[keys[p*size:][:size]] = struct{}{}
		if len(seen)+len(model.repeats) == p { // it added nothing
			model.repeats = append(model.repeats, p)
		}
	}
	return model
}

func narrow(values []float64) (narrowed []float32) {
	for _, v := range values {
		narrowed = append(narrowed, float32(v))
	}
	return narrowed
}
