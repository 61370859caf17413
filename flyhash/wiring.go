package flyhash

import (
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/flymem/flymem/internal/kernel"
)

// randomWiring gives each cell its inputs. Users keep tags and seeds, so what a
// seed draws must never change: it rests on PCG's raw output alone. Each cell
// has a stream of its own, and so does not depend on how many cells there are.
func randomWiring(inputs int, options Options) kernel.Wiring {
	wiring := kernel.NewWiring(options.Cells, inputs, options.FanIn)
	seeds := rand.NewPCG(options.Seed, 0)
	chosen, taken := make([]uint32, options.FanIn), make([]bool, inputs)
	for cell := range options.Cells {
		sample(chosen, taken, rand.NewPCG(seeds.Uint64(), seeds.Uint64()))
		wiring.Connect(cell, chosen)
	}
	return wiring
}

// sample fills chosen with different numbers below len(taken), in ascending
// order, by Floyd's algorithm. taken is all false before and after.
func sample(chosen []uint32, taken []bool, random *rand.PCG) {
	for i := range chosen {
		top := uint64(len(taken) - len(chosen) + i)
		// Scaling 64 bits to a range of at most 2²⁴ is uniform to a part in 2⁴⁰.
		pick, _ := bits.Mul64(random.Uint64(), top+1)
		if taken[pick] {
			pick = top
		}
		chosen[i], taken[pick] = uint32(pick), true
	}
	for _, pick := range chosen {
		taken[pick] = false
	}
	slices.Sort(chosen)
}
