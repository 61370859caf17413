package flyhash

import (
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/flymem/flymem/internal/kernel"
	"github.com/flymem/flymem/internal/raw"
)

// Users keep tags and seeds, so what a seed draws must never change: it rests
// on PCG's raw output and on arithmetic that every CPU rounds alike. What a
// cell draws does not depend on how many cells there are.

// drawFanIns returns the number of inputs of each cell. Under a density it is
// binomial, which makes a uniform choice of that many the same as a coin toss
// for each input.
func drawFanIns(inputs int, options Options) []uint32 {
	fanIns := slices.Repeat([]uint32{uint32(options.FanIn)}, options.Cells)
	if options.Density == 0 {
		return fanIns
	}
	totals, random := binomialTotals(inputs, options.Density), rand.NewPCG(options.Seed, 1)
	for cell := range fanIns {
		share := float64(random.Uint64()>>11+1) / (1 << 53)
		fanIn, _ := slices.BinarySearch(totals, share*totals[inputs])
		fanIns[cell] = uint32(fanIn)
	}
	return fanIns
}

// binomialTotals returns, in proportion, the chances of at most 0 to n heads in
// n tosses. It works outwards from the likeliest number, so nothing overflows.
func binomialTotals(n int, p float64) []float64 {
	chances, mode := make([]float64, n+1), min(int(float64(n+1)*p), n)
	chances[mode] = 1
	for k := mode; k < n; k++ {
		chances[k+1] = chances[k] * float64(n-k) * p / (float64(k+1) * (1 - p))
	}
	for k := mode; k > 0; k-- {
		chances[k-1] = chances[k] * float64(k) * (1 - p) / (float64(n-k+1) * p)
	}
	for k := range n {
		chances[k+1] += chances[k]
	}
	return chances
}

// connectAtRandom gives each cell its inputs, from a stream of its own.
func (c *Circuit) connectAtRandom(fanIns []uint32) {
	seeds := rand.NewPCG(c.options.Seed, 0)
	s := sampler{taken: make([]float32, c.inputs)}
	for cell, fanIn := range fanIns {
		c.wiring.Connect(cell, s.sample(int(fanIn), rand.NewPCG(seeds.Uint64(), seeds.Uint64())))
	}
}

const isTaken = -1

// A sampler draws numbers below the length of taken.
type sampler struct {
	taken    []float32 // isTaken for a number that has been drawn; all 0 between samples
	picks    []uint32
	selector kernel.Selector
	sorted   kernel.List
}

// sample returns count different numbers in ascending order, by Floyd's algorithm. The next call
// overwrites them.
func (s *sampler) sample(count int, random *rand.PCG) []uint32 {
	s.picks = raw.Resize(s.picks, count)
	picks, taken, n := s.picks, s.taken, len(s.taken)
	for i := range picks {
		// Scaling 64 bits to a range of at most 2²⁴ is uniform to a part in 2⁴⁰.
		pick, _ := bits.Mul64(random.Uint64(), uint64(n-count+i+1))
		picks[i] = uint32(pick)
	}
	for i, pick := range picks {
		if taken[pick] != 0 {
			pick = uint32(n - count + i)
		}
		picks[i], taken[pick] = pick, isTaken
	}
	sorted := picks
	if n > 256*count { // too few to be worth reading every mark
		slices.Sort(picks)
	} else {
		s.sorted.AtMost(&kernel.List{Keys: taken, IDs: s.selector.Places(n)}, isTaken)
		sorted = s.sorted.IDs
	}
	for _, pick := range picks {
		taken[pick] = 0
	}
	return sorted
}
