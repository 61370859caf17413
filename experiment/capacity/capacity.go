// Package capacity measures how many patterns Hopfield networks hold. It links no plotting code:
// package experiment draws its curves.
package capacity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/flymem/flymem/hopfield"
	"github.com/flymem/flymem/internal/parallel"
	"github.com/flymem/flymem/internal/progress"
)

// Options describe a sweep of load and noise. Units or Patterns must be set.
type Options struct {
	// Units is the length of the random patterns. For a sparse rule, its Winners or else one unit in
	// twenty are on.
	Units int
	// Patterns are sampled in place of random ones.
	Patterns [][]float32
	// Rules default to Hebb, Storkey and Projection.
	Rules []hopfield.Options
	// Loads are patterns for each unit. They default to 0.05 up to 1, or to eighths of Patterns.
	Loads []float64
	// Noises are shares as [hopfield.Corrupt] takes them. The default is 0 and 0.1.
	Noises []float64
	// Networks is how many are trained for each rule and load, 2 or more. The default is 10.
	Networks int
	// Cues is the most patterns that are tried in each network. The default is 50.
	Cues    int
	Seed    uint64
	Threads int
}

// Point is what one rule does at one load and noise.
type Point struct {
	Rule     hopfield.Rule   `json:"rule"`
	States   hopfield.States `json:"states"`
	Units    int             `json:"units"`
	Patterns int             `json:"patterns"`
	Load     float64         `json:"load"`
	Noise    float64         `json:"noise"`
	// Exact is the share of cues that end on their own pattern, and Close the share that end with an
	// overlap above 0.9.
	Exact   Estimate `json:"exact"`
	Close   Estimate `json:"close"`
	Overlap Estimate `json:"overlap"`
	// Spurious is the share that come to rest on neither a pattern nor its inverse.
	Spurious Estimate `json:"spurious"`
	// Nearest is the share whose nearest pattern is their own, which no rule can beat but by luck.
	Nearest Estimate `json:"nearest"`
	// BitsPerWeight is what the answers' units say about the patterns' units, over N²/2 weights. For
	// a rule without weights, it is over the P·N values that the rule keeps.
	BitsPerWeight Estimate `json:"bits_per_weight"`
	Bytes         int      `json:"bytes"`
	// Theory is the load that theory gives the rule for random patterns, or 0 if it sets no limit here.
	Theory float64 `json:"theory_load,omitempty"`
}

const (
	maxSweepValues   = 1 << 28 // in the patterns of one network
	maxSweepNetworks = 1 << 20
)

// Sweep trains networks on more and more patterns, and recalls from noisy cues, on all cores.
// Every rule of a kind sees the same patterns and cues. The points come by rule, then by noise, then by load.
func Sweep(ctx context.Context, o Options) ([]Point, error) {
	counts, err := o.prepare()
	if err != nil {
		return nil, err
	}
	trials := make([][]trial, len(o.Rules)*len(counts)*o.Networks)
	advance := progress.Start(ctx, "training and recalling", len(trials))
	quiet := progress.With(ctx, func(string, int, int) {})
	err = parallel.For(quiet, o.Threads, len(trials), 1, func(_, i, _ int) (err error) {
		defer advance(1)
		trials[i], err = o.tryNetwork(quiet, o.Rules[i/o.Networks/len(counts)], counts[i/o.Networks%len(counts)], i%o.Networks)
		return err
	})
	if err != nil {
		return nil, err
	}
	var curves []Point
	for ofRule := range slices.Chunk(trials, len(counts)*o.Networks) {
		for noise := range o.Noises {
			for networks := range slices.Chunk(ofRule, o.Networks) {
				curves = append(curves, summarise(networks, noise))
			}
		}
	}
	return curves, nil
}

// prepare fills in the defaults, and returns the numbers of patterns to store.
func (o *Options) prepare() (counts []int, err error) {
	most := math.Inf(1)
	if len(o.Patterns) > 0 {
		if o.Units != 0 && o.Units != len(o.Patterns[0]) {
			return nil, fmt.Errorf("the patterns have %d units, not %d", len(o.Patterns[0]), o.Units)
		}
		o.Units, most = len(o.Patterns[0]), float64(len(o.Patterns))
	}
	o.Networks, o.Cues = cmp.Or(o.Networks, 10), cmp.Or(o.Cues, 50)
	if len(o.Rules) == 0 {
		o.Rules = []hopfield.Options{{Rule: hopfield.Hebb}, {Rule: hopfield.Storkey}, {Rule: hopfield.Projection}}
	}
	if len(o.Noises) == 0 {
		o.Noises = []float64{0, 0.1}
	}
	if len(o.Loads) == 0 {
		o.Loads = []float64{0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1}
		if len(o.Patterns) > 0 {
			o.Loads = nil
			for eighths := range 8 {
				o.Loads = append(o.Loads, min(most/float64(o.Units), 1)*float64(eighths+1)/8)
			}
		}
	}
	switch {
	case o.Units < 1 || o.Cues < 1:
		return nil, errors.New("a sweep needs at least one unit and one cue")
	case o.Networks < 2 || o.Networks > maxSweepNetworks/len(o.Loads):
		return nil, fmt.Errorf("%d networks, want 2 to %d", o.Networks, maxSweepNetworks/len(o.Loads))
	case slices.ContainsFunc(o.Noises, func(noise float64) bool { return !(noise >= 0 && noise <= 1) }):
		return nil, fmt.Errorf("noise %v, want shares from 0 to 1", o.Noises)
	}
	for _, load := range o.Loads {
		switch count := max(math.Round(load*float64(o.Units)), 1); {
		case !(load > 0):
			return nil, fmt.Errorf("load %v, want more than 0", load)
		case count > most:
			return nil, fmt.Errorf("load %v needs %.0f patterns, and there are %.0f", load, count, most)
		case count*float64(o.Units) > maxSweepValues:
			return nil, fmt.Errorf("%w: load %v means %.0f patterns of %d units", hopfield.ErrTooLarge, load, count, o.Units)
		default:
			counts = append(counts, int(count))
		}
	}
	for _, rule := range o.Rules { // so that a bad one fails before the others have run
		if _, err := hopfield.New(o.Units, rule); err != nil {
			return nil, err
		}
	}
	slices.Sort(counts)
	return slices.Compact(counts), nil
}

// theoryLoad returns a rule's capacity for random ±1 patterns, or 0 if none is known.
func theoryLoad(o hopfield.Options, units int) float64 {
	n := float64(units)
	switch {
	case o.States != hopfield.PlusMinus || o.Clip || units < 2:
		return 0
	case o.Rule == hopfield.Storkey:
		return 1 / math.Sqrt(2*math.Log(n))
	case o.Rule == hopfield.Dense:
		load := math.Pow(n, float64(o.Degree-2)) / (2 * math.Log(n))
		for odd := 2*o.Degree - 3; odd > 1; odd -= 2 {
			load /= float64(odd)
		}
		return load
	}
	return map[hopfield.Rule]float64{hopfield.Hebb: 0.138, hopfield.Projection: 1, hopfield.ProbabilityFlow: 2}[o.Rule]
}
