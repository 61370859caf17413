package fill

import (
	"math"
	"slices"
)

// An outcome is a hidden cell, and what each way guessed for it.
type outcome struct {
	value   float64
	truth   []float32 // the value's units
	guesses guesses
	doubt   float64 // the variance that the network expected of its guess
}

// A plan says how a column is filled.
type plan struct {
	Report
	focus    []int // the only columns that like rows are found by, or nil for all
	skip     bool  // in a draft, that the column is not tried
	mix      mix
	blends   bool    // like rows have a part in it
	loss     float64 // the share of the variance that the mix leaves
	sureLoss float64 // the same, over the cells that the mix is chosen by
	slip     float64 // its mean slip, as a share of the baseline's
	linear   bool    // the network alone does about as well
	exact    bool    // the column all but follows from the others
}

// A mix gives each way of guessing a weight. They add up to 1.
type mix [ways]float64

func (x *mix) apply(units []float32, all guesses) []float32 {
	n := len(all) / ways
	units = units[:0]
	for unit := range n {
		var sum float64
		for way, weight := range x {
			sum += weight * float64(all[way*n+unit])
		}
		units = append(units, float32(sum))
	}
	return units
}

// fewestCells is how many known cells it takes to say anything of a column.
const fewestCells = 3

func newPlan(col *column, outcomes []*outcome) plan {
	p := plan{Report: Report{Error: math.NaN(), Baseline: math.NaN()}, mix: mix{byMean: 1}, loss: 1, sureLoss: 1, slip: 1}
	if col.lo == col.hi && col.known >= fewestCells {
		p.Report = Report{} // but not Explained: in a column of ticks, a blank is no tick
	}
	errs, sure := errorProducts(outcomes)
	total := errs[byMean][byMean]
	if len(outcomes) < fewestCells || total == 0 {
		return p
	}
	p.mix = sure.bestMix()
	p.blends = slices.Max(p.mix[bySharpBlend:]) > 0
	p.loss, p.sureLoss = errs.of(&p.mix)/total, sure.of(&p.mix)/sure[byMean][byMean]
	p.linear, p.exact = errs[byNetwork][byNetwork]/total < p.loss+0.02 && p.loss < 0.8, p.sureLoss < 0.0025

	var units []float32
	var wrong, baseline, slips, baseSlips float64
	for _, o := range outcomes {
		units = p.mix.apply(units, o.guesses)
		guess := col.decode(units, p.exact)
		wrong, baseline = wrong+col.miss(guess, o.value), baseline+col.miss(col.commonest, o.value)
		slips, baseSlips = slips+col.slip(guess, o.value), baseSlips+col.slip(col.commonest, o.value)
	}
	if baseSlips > 0 {
		p.slip = slips / baseSlips
	}
	n := float64(len(outcomes))
	if p.Error, p.Baseline = wrong/n, baseline/n; col.kind != Category {
		p.Error, p.Baseline = col.spread*math.Sqrt(p.Error), col.spread*math.Sqrt(p.Baseline)
	}
	// This is the F test of a regression on one variable, which chance passes about once in 200.
	p.Explained = (1-p.loss)*(n-2) > 7*p.loss && p.loss < 0.98 && p.Error < p.Baseline
	if col.kind == Category && p.Error > 0.9*p.Baseline { // the odds are known, but seldom the answer
		p.Explained = false
	}
	return p
}

// miss is the square of a guess's error in standard deviations, or 1 for the wrong category.
func (c *column) miss(guess, value float64) float64 {
	switch {
	case guess == value:
		return 0
	case c.kind == Category:
		return 1
	}
	z := guess/c.spread - value/c.spread
	return z * z
}

// slip is the size of a guess's error, which in a column with a long tail is a ratio. Unlike a miss,
// it is not decided by the few largest values.
func (c *column) slip(guess, value float64) float64 {
	if c.knee > 0 {
		return math.Abs(c.bend(guess) - c.bend(value))
	}
	return math.Sqrt(c.miss(guess, value))
}

// slipScore is like score, but compares plans that were made under different codings.
func slipScore(plans []plan) (sum float64) {
	for _, p := range plans {
		sum += math.Log(p.slip + slightLoss)
	}
	return sum
}

// products holds, for each two ways, the weighted sum of the products of their errors.
type products [ways][ways]float64

// errorProducts returns the plain sums, and those in which an outcome weighs less the more it was
// doubted. A row that lacks what explains the column is guessed badly by any mix, and must not decide it.
func errorProducts(outcomes []*outcome) (plain, sure products) {
	for _, o := range outcomes {
		weight := 1 / (o.doubt + 1e-4)
		for unit, truth := range o.truth {
			var errs [ways]float64
			for a := range errs {
				errs[a] = float64(o.guesses[a*len(o.truth)+unit] - truth)
				for b := range a + 1 {
					plain[a][b] += errs[a] * errs[b]
					sure[a][b] += errs[a] * errs[b] * weight
				}
			}
		}
	}
	for a := range ways {
		for b := range a {
			plain[b][a], sure[b][a] = plain[a][b], sure[a][b]
		}
	}
	return plain, sure
}

// of returns the sum of a mix's squared errors.
func (p *products) of(x *mix) (sum float64) {
	for a := range x {
		for b := range x {
			sum += x[a] * x[b] * p[a][b]
		}
	}
	return sum
}

// bestMix starts from the network, and moves weight from one way to another while that helps.
func (p *products) bestMix() mix {
	x := mix{byNetwork: 1}
	for round, last := 0, (mix{}); round < 20 && x != last; round++ {
		last = x
		for from := range x {
			for to := 0; to < ways && x[from] > 0; to++ {
				slope := 0.0
				for way, weight := range x {
					slope += weight * (p[from][way] - p[to][way])
				}
				if curve := p[from][from] - 2*p[from][to] + p[to][to]; slope > 0 && curve > 1e-9*p[from][from] {
					moved := min(slope/curve, x[from])
					x[from], x[to] = x[from]-moved, x[to]+moved
				}
			}
		}
	}
	return x
}

// score is lower for better plans. Halving one column's loss counts the same however small it was,
// down to about a floor.
func score(plans []plan, floor float64) (sum float64) {
	for _, p := range plans {
		sum += math.Log(p.sureLoss + floor)
	}
	return sum / float64(len(plans))
}

// slightLoss is too little to be worth more time.
const slightLoss = 0.001

func (p *plan) beats(other *plan) bool { return p.Explained && p.loss < 0.85*other.loss-slightLoss }

// improves says whether plans are better than others by more than chance: a little on the whole,
// or much in one column.
func improves(plans, others []plan) bool {
	gain := score(others, 10*slightLoss) - score(plans, 10*slightLoss)
	for j := range plans {
		if gain > 0 && plans[j].beats(&others[j]) {
			return true
		}
	}
	return gain > 0.02
}
