package flyhash

import (
	"math/bits"
	"math/rand/v2"
	"slices"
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
	chosen, taken := make([]uint32, slices.Max(fanIns)), make([]uint64, (c.inputs+63)/64)
	for cell, fanIn := range fanIns {
		sample(chosen[:fanIn], c.inputs, taken, rand.NewPCG(seeds.Uint64(), seeds.Uint64()))
		c.wiring.Connect(cell, chosen[:fanIn])
	}
}

// sample fills chosen with different numbers below n, in ascending order, by
// Floyd's algorithm. taken has a bit for each number, all clear before and after.
func sample(chosen []uint32, n int, taken []uint64, random *rand.PCG) {
	for i := range chosen {
		// Scaling 64 bits to a range of at most 2²⁴ is uniform to a part in 2⁴⁰.
		pick, _ := bits.Mul64(random.Uint64(), uint64(n-len(chosen)+i+1))
		chosen[i] = uint32(pick)
	}
	for i, pick := range chosen {
		top := uint32(n - len(chosen) + i)
		pick += (top - pick) & -uint32(taken[pick/64]>>(pick%64)&1) // top if pick is taken, with no branch
		chosen[i] = pick
		taken[pick/64] |= 1 << (pick % 64)
	}
	if len(taken) > 16*len(chosen) { // too few to be worth reading every bit
		for _, pick := range chosen {
			taken[pick/64] = 0
		}
		slices.Sort(chosen)
		return
	}
	i := 0
	for w, word := range taken {
		for ; word != 0; word &= word - 1 {
			chosen[i] = uint32(64*w + bits.TrailingZeros64(word))
			i++
		}
	}
	clear(taken)
}
