package fill

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/flymem/flymem/internal/kernel"
)

// The sizes lie on both sides of a block of the elimination.
func TestSettlingIsLinearRegression(t *testing.T) {
	const units = 60
	random, samples := rand.New(rand.NewPCG(1, 1)), mat.NewDense(units, 3*units, nil)
	samples.Apply(func(int, int, float64) float64 { return random.NormFloat64() / math.Sqrt(3*units) }, samples)
	var moments mat.SymDense
	moments.SymOuterK(1, samples)
	n := newNetwork(units)
	if !n.learn(moments.RawSymmetric().Data, 0, make([]float64, units*units)) {
		t.Fatal("the moments have no inverse")
	}
	var r rest
	for _, free := range []int{37, 1, 5, 16, 17} {
		known, cue := units-free, make([]float32, kernel.PadLanes(units))
		for unit := range units {
			if cue[unit] = unknown; unit < known {
				cue[unit] = float32(random.NormFloat64())
			}
		}
		r.settle(n, cue)
		r.findSlopes(r.free)
		all := mat.DenseCopyOf(&moments)
		var slopes mat.Dense
		if err := slopes.Solve(all.Slice(0, known, 0, known), all.Slice(0, known, known, units)); err != nil {
			t.Fatal(err)
		}
		for i, unit := range r.free {
			value, doubt, worst := 0.0, all.At(unit, unit), 0.0
			for k := range known {
				value += slopes.At(k, i) * float64(cue[k])
				doubt -= slopes.At(k, i) * all.At(k, unit)
				worst = max(worst, math.Abs(slopes.At(k, i)-float64(r.slopes[unit][k])))
			}
			if !(max(worst, math.Abs(value-float64(r.state[unit])), math.Abs(doubt-float64(r.doubts[i]))) < 1e-4) {
				t.Fatalf("unit %d of %d free: got %v with doubt %v, want %v with %v; slopes are off by %v",
					unit, free, r.state[unit], r.doubts[i], value, doubt, worst)
			}
		}
	}
}
