package hopfield

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// Rule names a way to learn patterns. Its case does not matter.
type Rule string

// The rules. Those with weights keep the diagonal at zero.
const (
	// Auto keeps every pattern stable, however many and however alike. It takes Exponential with a
	// Beta of 16, counts repeats once and lets only the nearest patterns pull; with ZeroOne states it
	// takes Hebb if that is enough.
	Auto Rule = "auto"
	// Hebb is the rule of the 1982 paper. N units hold about 0.14·N random patterns.
	Hebb Rule = "hebb"
	// Storkey (1997) corrects each Hebbian term by the fields that the weights already give.
	Storkey Rule = "storkey"
	// Projection has the weights Xᵀ(XXᵀ)⁺X, and holds nearly N patterns, alike or not.
	Projection Rule = "projection"
	// ProbabilityFlow (Hillar et al. 2012) fits weights and thresholds, and holds more than N.
	ProbabilityFlow Rule = "mpf"
	// Dense (Krotov and Hopfield 2016) has the energy −Σ (x·s)^Degree.
	Dense Rule = "dense"
	// Exponential has the energy −Σ exp(Beta·x·s), reported as −log(Σ exp(Beta·x·s))/Beta.
	Exponential Rule = "exponential"
	// Modern stores real values, and repeats [Blend] until the state rests.
	Modern Rule = "modern"
	// Sparsemax is Modern with sparsemax for softmax, which gives distant patterns no weight at all.
	Sparsemax Rule = "sparsemax"
	// Willshaw, for sparse patterns, joins two units if any pattern has both on.
	Willshaw Rule = "willshaw"
	// BCPNN, for sparse patterns, has the weights log(p_ij/(pᵢpⱼ)) and the biases log pⱼ.
	BCPNN Rule = "bcpnn"
	// Given is the rule of a network from [NewFromWeights], which learns nothing.
	Given Rule = "given"
)

// Rules returns the rules that [New] accepts.
func Rules() []Rule {
	return []Rule{Auto, Hebb, Storkey, Projection, ProbabilityFlow, Dense, Exponential, Modern, Sparsemax, Willshaw, BCPNN}
}

// ParseRule returns the rule of that name, in any case.
func ParseRule(name string) (Rule, error) {
	if rule := Rule(strings.ToLower(name)); slices.Contains(Rules(), rule) {
		return rule, nil
	}
	return "", fmt.Errorf("no rule %q: the rules are %v", name, Rules())
}

// Real reports whether the rule stores any values, and not just two.
func (r Rule) Real() bool { return r == Modern || r == Sparsemax }

// Sparse reports whether the rule keeps a fixed number of units on.
func (r Rule) Sparse() bool { return r == Willshaw || r == BCPNN }

// States names the values that units take in the dynamics. A unit that is on is 1.
type States string

const (
	// PlusMinus units are −1 or 1. Under Hebb's rule they hold about twice as many patterns.
	PlusMinus States = "pm1"
	// ZeroOne units are 0 or 1, as in the 1982 paper and the sparse rules.
	ZeroOne States = "01"
	// RealValued units are those of Modern and Sparsemax.
	RealValued States = "real"
)

// off returns the value of a unit that is off.
func (s States) off() float32 {
	if s == ZeroOne {
		return 0
	}
	return -1
}

// Options describe a network. The zero value is the Auto rule with ±1 states. An option that the
// rule has no use for is an error.
type Options struct {
	Rule Rule `json:"rule"`
	// States may be ZeroOne for Auto, Hebb and given weights. Other rules have their own.
	States States `json:"states"`
	// Thresholds has one value for each unit, or none, for Hebb, Storkey, Projection and given
	// weights. They are on the scale of the weights: Hebb's are not divided by the number of units.
	Thresholds []float64 `json:"thresholds,omitempty"`
	// Clip replaces each of Hebb's weights with its sign.
	Clip bool `json:"clip,omitempty"`
	// Degree is the power in the Dense rule, from 2 to 30. The default is 3.
	Degree int `json:"degree,omitempty"`
	// Beta is the sharpness of Exponential (default 1, at most 32), and of Modern and Sparsemax,
	// where the default is enough to tell the two nearest patterns apart.
	Beta float64 `json:"beta,omitempty"`
	// Winners is how many units a sparse rule keeps on. The default is the patterns' mean.
	Winners int `json:"winners,omitempty"`
	// Meta is saved with the network, and means nothing to it.
	Meta map[string]string `json:"meta,omitempty"`
}

const (
	maxUnits  = 1 << 24 // overlaps are exact in float32
	maxDegree = 30      // maxUnits to this power fits a float64
	maxBeta   = 32      // exp(2·maxBeta) fits a float32
	maxBytes  = 2 << 30 // of weights, or of the work of finding them
)

// ErrTooLarge means that a network's weights would need more than 2 GiB.
var ErrTooLarge = errors.New("too large for memory")

// checkRoom refuses work on that many float32 values, if they are too many.
func checkRoom(units int, floats float64) error {
	if 4*floats <= maxBytes {
		return nil
	}
	return fmt.Errorf("%w: weights for %d units need %.1f GiB, and the limit is %d; use fewer units, or the rule auto",
		ErrTooLarge, units, 4*floats/(1<<30), maxBytes>>30)
}

func (o Options) clone() Options {
	o.Thresholds, o.Meta = slices.Clone(o.Thresholds), maps.Clone(o.Meta)
	return o
}

// checked returns a copy of o with the states filled in. The rule is a known one.
func (o Options) checked(units int) (Options, error) {
	is := func(rules ...Rule) bool { return slices.Contains(rules, o.Rule) }
	usual := PlusMinus
	if o.Rule.Sparse() {
		usual = ZeroOne
	} else if o.Rule.Real() {
		usual = RealValued
	}
	o.States = cmp.Or(o.States, usual)
	for _, option := range []struct {
		name   string
		unused bool
	}{
		{"states " + string(o.States), o.States != usual && (o.States != ZeroOne || !is(Auto, Hebb, Given))},
		{"thresholds", len(o.Thresholds) > 0 && !is(Hebb, Storkey, Projection, Given)},
		{"clip", o.Clip && !is(Hebb)},
		{"degree", o.Degree != 0 && !is(Dense)},
		{"beta", o.Beta != 0 && !is(Exponential, Modern, Sparsemax)},
		{"winners", o.Winners != 0 && !o.Rule.Sparse()},
	} {
		if option.unused {
			return o, fmt.Errorf("the rule %s takes no %s", o.Rule, option.name)
		}
	}
	switch {
	case units < 1 || units > maxUnits:
		return o, fmt.Errorf("%d units, want 1 to %d", units, maxUnits)
	case len(o.Thresholds) != 0 && len(o.Thresholds) != units:
		return o, fmt.Errorf("%d thresholds for %d units", len(o.Thresholds), units)
	case slices.ContainsFunc(o.Thresholds, func(v float64) bool { return !(math.Abs(v) <= math.MaxFloat32) }):
		return o, errors.New("a threshold is not finite")
	case o.Degree != 0 && (o.Degree < 2 || o.Degree > maxDegree):
		return o, fmt.Errorf("degree is %d, want 2 to %d", o.Degree, maxDegree)
	case o.Beta < 0 || !finite(o.Beta):
		return o, fmt.Errorf("beta is %v, want a finite number above 0", o.Beta)
	case is(Exponential) && o.Beta > maxBeta:
		return o, fmt.Errorf("beta is %v, want at most %d", o.Beta, maxBeta)
	case o.Winners < 0 || o.Winners > units:
		return o, fmt.Errorf("%d winners among %d units", o.Winners, units)
	}
	return o.clone(), nil
}
