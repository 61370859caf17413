package likeness

import (
	"math"
	"slices"
)

// Cue is a picture of which up to half may be wrong, in places that are not known.
type Cue struct {
	Picture
	shape  Shape
	vector []float32
	probes []int32 // some of its known values, from all over it
}

const (
	mostProbes = 512
	// Beyond a cap, a difference says only that the place is damaged, or the picture another.
	roughCap, fineCap = 24, 6
	leastIntact       = 0.5
	// cueNoise is how many levels compression can put the colours of a small cue off by.
	cueNoise = 6
)

// NewCue keeps vector.
func NewCue(shape Shape, vector []float32) *Cue {
	c := &Cue{Picture: New(shape, vector), shape: shape, vector: vector}
	var places []int32
	for i, v := range vector {
		if known(v) {
			places = append(places, int32(i))
		}
	}
	const golden = 0.6180339887498949 // whose multiples fall into step with no line or channel
	count := min(len(places), mostProbes)
	for i := range count {
		_, jitter := math.Modf(float64(i) * golden)
		c.probes = append(c.probes, places[int((float64(i)+jitter)*float64(len(places))/float64(count))])
	}
	return c
}

// Rough is a quick distance to a stored vector, in which no one place counts for much. It may stop
// once it is over limit.
func (c *Cue) Rough(vector []float32, limit float32) (sum float32) {
	for probes := range slices.Chunk(c.probes, 64) {
		for _, i := range probes {
			sum += math.Float32frombits(min(math.Float32bits(c.vector[i]-vector[i])&^(1<<31), math.Float32bits(roughCap)))
		}
		if sum > limit {
			break
		}
	}
	return sum
}

// Fit says how a cue compares with a stored picture.
type Fit struct {
	// Same means that the cue is that picture, where it is intact.
	Same bool
	// Close means that it has that picture's levels there, though noise may have drowned faint detail.
	Close bool
	// Alike means that, damaged or not, it has much of that picture's detail.
	Alike bool
	// Loss is the less, the more of the cue fits and the better it does.
	Loss float64

	intact []float32 // the cue's pooled values, with NaN for the damage
}

// Fit finds the part of the cue that agrees with a stored vector, and judges it as IsCopy would.
func (c *Cue) Fit(vector []float32) Fit {
	stored := New(c.shape, vector)
	f, t := Fit{intact: make([]float32, len(c.values))}, asItIs
	offs := make([]float32, c.Width*c.Height)
	// Each round fits the tone to the pixels that the last one fitted best.
	for range 4 {
		sorted := c.offsets(offs, stored, t)
		if len(sorted) == 0 {
			return f
		}
		limit := 1.5 + 2*sorted[int(leastIntact*float64(len(sorted)))]
		copy(f.intact, c.values)
		for i, off := range offs {
			for j := 0; j < c.Channels && off > limit; j++ {
				f.intact[i*c.Channels+j] = float32(math.NaN())
			}
		}
		t = fitTone(stored.values, f.intact)
		f.Loss = 0
		for _, off := range sorted {
			f.Loss += float64(min(off, fineCap)) / float64(len(sorted))
		}
	}
	luma, intact := stored.luma(asItIs), Picture{Shape: c.Shape, values: f.intact}.luma(asItIs)
	mismatch, detail := c.compareDetail(luma, intact, 8)
	finest, texture := c.compareDetail(luma, intact, min(c.Width, c.Height))
	f.Same = t.fits(1.25) && detail >= leastDetail/2. && mismatch <= 0.05+0.25*max(1-t.misfit, 0) ||
		t.fits(cueNoise) && texture >= richTexture && mismatch <= 0.2 && finest <= 0.4
	// Any two pictures agree on a white background, so the intact part must hold its share of the detail.
	_, whole := c.compareDetail(luma, luma, 8)
	f.Close = t.fits(cueNoise) && math.Abs(t.shift) <= 1.5 && detail >= whole/4 && (mismatch <= 0.3 || detail <= richTexture)
	mismatch, _ = c.compareDetail(luma, c.luma(asItIs), 8)
	f.Alike = mismatch <= 0.5
	return f
}

// offsets sets offs to how far each pixel is from that of stored in a tone, over its channels, and
// returns those that are known in ascending order.
func (c *Cue) offsets(offs []float32, stored Picture, t tone) (sorted []float32) {
	clear(offs)
	for i, v := range c.values {
		offs[i/c.Channels] += abs(v-t.of(stored.values[i])) / float32(c.Channels)
	}
	sorted = slices.DeleteFunc(slices.Clone(offs), func(off float32) bool { return !known(off) })
	slices.Sort(sorted)
	return sorted
}

// Intact returns the cue with NaN where a fit found it damaged.
func (c *Cue) Intact(f Fit) []float32 {
	vector := slices.Clone(c.vector)
	for i := range vector {
		pixel := i / c.Channels
		x, y := min(pixel%c.shape.Width/c.pool, c.Width-1), min(pixel/c.shape.Width/c.pool, c.Height-1)
		if !known(f.intact[(y*c.Width+x)*c.Channels]) {
			vector[i] = float32(math.NaN())
		}
	}
	return vector
}
