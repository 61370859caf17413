package capacity

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/flymem/flymem/hopfield"
	"github.com/flymem/flymem/internal/kernel"
)

// Estimate is a mean over networks, with a 95% confidence interval.
type Estimate struct {
	Mean float64 `json:"mean"`
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// trial is a point with the means of one network.
type trial struct {
	Point
	cues int
}

// tryNetwork trains one network, and returns a trial for each noise.
func (o *Options) tryNetwork(ctx context.Context, rule hopfield.Options, count, number int) ([]trial, error) {
	network, err := hopfield.New(o.Units, rule)
	if err != nil {
		return nil, err
	}
	random := rand.New(rand.NewPCG(o.Seed, uint64(count)<<32|uint64(number)))
	patterns, places := o.draw(random, count, network.Options().Rule.Sparse(), rule.Winners)
	if err := network.Store(ctx, patterns); err != nil {
		if bad, ok := errors.AsType[*hopfield.InputError](err); ok && places != nil {
			bad.Index = places[bad.Index]
		}
		return nil, err
	}
	taken, patterns := network.Options(), network.Patterns() // now all written alike
	point := Point{
		Rule: taken.Rule, States: taken.States, Units: o.Units, Patterns: count,
		Load: float64(count) / float64(o.Units), Bytes: network.Bytes(), Theory: theoryLoad(taken, o.Units),
	}
	weights := float64(o.Units) * float64(o.Units) / 2
	if taken.Rule.Real() || taken.Rule == hopfield.Dense || taken.Rule == hopfield.Exponential {
		weights = float64(count * o.Units)
	}
	// Storkey's rule favours late patterns, so those tried are picked at random.
	tried := random.Perm(count)[:min(count, o.Cues)]
	var trials []trial
	for _, noise := range o.Noises {
		cues := make([][]float32, len(tried))
		for i, p := range tried {
			cues[i] = hopfield.Corrupt(random, patterns[p], noise, taken.Rule)
		}
		results, err := network.RecallAll(ctx, cues, hopfield.RecallOptions{Seed: random.Uint64(), Threads: 1})
		if err != nil {
			return nil, err
		}
		t := trial{point, len(cues)}
		t.Noise = noise
		t.score(patterns, tried, cues, results)
		t.BitsPerWeight.Mean *= float64(count*o.Units) / weights
		trials = append(trials, t)
	}
	return trials, nil
}

// draw returns random patterns, or a sample of the user's with their places.
func (o *Options) draw(random *rand.Rand, count int, sparse bool, winners int) (patterns [][]float32, places []int) {
	if len(o.Patterns) > 0 {
		places = random.Perm(len(o.Patterns))[:count]
		for _, place := range places {
			patterns = append(patterns, o.Patterns[place])
		}
		return patterns, places
	}
	for range count {
		pattern := make([]float32, o.Units)
		if patterns = append(patterns, pattern); sparse {
			for _, unit := range random.Perm(o.Units)[:cmp.Or(winners, o.Units/20, 1)] {
				pattern[unit] = 1
			}
			continue
		}
		for unit := range pattern {
			pattern[unit] = float32(2*random.IntN(2) - 1)
		}
	}
	return patterns, nil
}

// score sets the means. It reads a unit as on in the upper half of its pattern's range, and leaves
// in BitsPerWeight the bits for each unit.
func (t *trial) score(patterns [][]float32, tried []int, cues [][]float32, results []hopfield.Result) {
	var joint [4]float64 // of a unit in the pattern and in the answer
	var exact, near, spurious, nearest, agreeing int
	halves := make([]float64, len(patterns))
	for p, pattern := range patterns {
		halves[p] = kernel.SumSquares(pattern) / 2
	}
	for i, r := range results {
		pattern, same := patterns[tried[i]], 0
		middle := (min(slices.Min(pattern), 0) + max(slices.Max(pattern), 1)) / 2
		for unit, v := range pattern {
			want, got := oneIf(v > middle), oneIf(r.State[unit] > middle)
			joint[2*want+got] += 1 / float64(len(results)*t.Units)
			same += oneIf(want == got)
		}
		best, most := 0, math.Inf(-1)
		for p, other := range patterns {
			if likeness := float64(kernel.Inner(other, cues[i])) - halves[p]; likeness > most {
				best, most = p, likeness
			}
		}
		agreeing += same
		exact += oneIf(slices.Equal(r.State, pattern))
		near += oneIf(20*(t.Units-same) < t.Units)
		spurious += oneIf(r.Status == hopfield.Spurious)
		nearest += oneIf(slices.Equal(patterns[best], pattern))
	}
	share := func(count int) float64 { return float64(count) / float64(len(results)) }
	t.Exact.Mean, t.Close.Mean, t.Spurious.Mean, t.Nearest.Mean = share(exact), share(near), share(spurious), share(nearest)
	t.Overlap.Mean = 2*share(agreeing)/float64(t.Units) - 1
	wanted, got := []float64{joint[0] + joint[1], joint[2] + joint[3]}, []float64{joint[0] + joint[2], joint[1] + joint[3]}
	t.BitsPerWeight.Mean = (stat.Entropy(wanted) + stat.Entropy(got) - stat.Entropy(joint[:])) / math.Ln2
}

func oneIf(ok bool) int {
	if ok {
		return 1
	}
	return 0
}

// summarise joins the networks' trials at one noise. Cues in one network are not independent, so an
// interval is Student's over the networks. For a share it also covers Wilson's over all the cues,
// which stays open when every network agrees.
func summarise(networks [][]trial, noise int) Point {
	estimates := func(p *Point) []*Estimate {
		return []*Estimate{&p.Exact, &p.Close, &p.Spurious, &p.Nearest, &p.Overlap, &p.BitsPerWeight}
	}
	const shares, z = 4, 1.96 // the first four are shares
	point, count := networks[0][noise].Point, float64(len(networks))
	cues, student := count*float64(networks[0][noise].cues), distuv.StudentsT{Sigma: 1, Nu: count - 1}.Quantile(0.975)
	for i, e := range estimates(&point) {
		means := make([]float64, len(networks))
		for n, trials := range networks {
			means[n] = estimates(&trials[noise].Point)[i].Mean
		}
		mean, deviation := stat.MeanStdDev(means, nil)
		margin := student * stat.StdErr(deviation, count)
		if *e = (Estimate{mean, mean - margin, mean + margin}); i < shares {
			centre, reach := (mean*cues+z*z/2)/(cues+z*z), z*math.Sqrt(max(mean*(1-mean), 0)*cues+z*z/4)/(cues+z*z)
			e.Low, e.High = max(min(e.Low, centre-reach), 0), min(max(e.High, centre+reach), 1)
		}
	}
	point.Overlap.High = min(point.Overlap.High, 1)
	return point
}
