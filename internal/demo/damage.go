package demo

import (
	"math"
	"math/rand/v2"
)

// damage turns the pixels of a glyph into those of a cue, one at a time.
type damage struct {
	name  string
	apply func(random *rand.Rand, x, y int, ink float32) float32
}

var (
	lowerHalf = hiding("lower half hidden", func(_ *rand.Rand, _, y int) bool { return y >= side/2 })
	upperHalf = hiding("upper half hidden", func(_ *rand.Rand, _, y int) bool { return y < side/2 })
	leftHalf  = hiding("left half hidden", func(_ *rand.Rand, x, _ int) bool { return x < side/2 })
	scattered = hiding("80% hidden", func(random *rand.Rand, _, _ int) bool { return random.Float32() < 0.8 })

	noisy = damage{"noise added", func(random *rand.Rand, _, _ int, ink float32) float32 {
		return min(max(ink+0.25*float32(random.NormFloat64()), 0), 1)
	}}
	speckled = damage{"pixels flipped", func(random *rand.Rand, _, _ int, ink float32) float32 {
		if random.Float32() < 0.04 {
			return 1 - ink
		}
		return ink
	}}
	pureNoise = damage{"nothing but noise", func(random *rand.Rand, _, _ int, _ float32) float32 {
		return random.Float32()
	}}
)

func hiding(name string, hides func(random *rand.Rand, x, y int) bool) damage {
	return damage{name, func(random *rand.Rand, x, y int, ink float32) float32 {
		if hides(random, x, y) {
			return float32(math.NaN())
		}
		return ink
	}}
}

func isHidden(ink float32) bool { return math.IsNaN(float64(ink)) }

func (d damage) cue(random *rand.Rand, glyph []float32) []float32 {
	cue := make([]float32, len(glyph))
	for i, ink := range glyph {
		cue[i] = d.apply(random, i%side, i/side, ink)
	}
	return cue
}
