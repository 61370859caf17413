// Package likeness tells whether two thumbnails show the same picture.
//
// Distance cannot: a brightened copy is farther from its original than two pictures of a clear sky
// are from each other. So the levels of one are first fitted to those of the other with a gain and an
// offset, and then what is left is judged, in colour and in detail.
package likeness

import (
	"math"
	"slices"

	"github.com/flymem/flymem/internal/kernel"
)

const (
	// side is the most pixels across at which pictures are compared, give or take a factor of two.
	side = 32
	// MinSide is the fewest that show enough to compare.
	MinSide = 8
	// Brightening clips the levels above nearWhite, which then say nothing of the gain.
	nearWhite = 245
	mostGain  = 1.25
	// Detail of less than a level may be rounding.
	leastDetail = 1
	// A picture whose luma has a smaller deviation is blank.
	leastSlope = 2
	// A glance at one value in so many, which falls into step with no line or channel, tells most pictures apart.
	glanceStep = 29
	// Heavy compression puts colours off by coarseColour levels. That is forgiven where there is
	// richTexture to go by instead.
	coarseColour, richTexture = 3, 4
)

// Shape is that of a vector of pixels, with levels from 0 to 255, or NaN where they are unknown.
type Shape struct{ Width, Height, Channels int }

// Picture is a vector made ready for comparison.
type Picture struct {
	Shape
	values []float32
	pool   int // pixels of the vector along the side of one of its own
}

// New keeps vector, unless the shape is large and it has to pool the pixels.
func New(shape Shape, vector []float32) Picture {
	pool := max(min(shape.Width, shape.Height)/side, 1)
	p := Picture{Shape{shape.Width / pool, shape.Height / pool, shape.Channels}, vector, pool}
	if pool == 1 {
		return p
	}
	p.values = make([]float32, 0, p.Width*p.Height*p.Channels)
	stride := shape.Width * p.Channels
	sums := make([]float32, stride)
	for lines := range slices.Chunk(vector[:p.Height*pool*stride], pool*stride) {
		clear(sums)
		for line := range slices.Chunk(lines, stride) {
			kernel.AddMultiple(sums, line, 1/float32(pool*pool))
		}
		for x := range p.Width {
			for c := range p.Channels {
				var mean float32
				first := x*pool*p.Channels + c
				for i := range pool {
					mean += sums[first+i*p.Channels]
				}
				if !known(mean) {
					mean = p.meanOfKnown(lines[first:], stride)
				}
				p.values = append(p.values, mean)
			}
		}
	}
	return p
}

// meanOfKnown pools the square whose corner starts values.
func (p Picture) meanOfKnown(values []float32, stride int) float32 {
	var sum, count float32
	for i := range p.pool * p.pool {
		if v := values[i/p.pool*stride+i%p.pool*p.Channels]; known(v) {
			sum, count = sum+v, count+1
		}
	}
	return sum / count
}

func known(v float32) bool { return !math.IsNaN(float64(v)) }

func abs(v float32) float32 { return float32(math.Abs(float64(v))) }

// luma returns the brightness of each pixel in a tone.
func (p Picture) luma(t tone) []float32 {
	luma := make([]float32, p.Width*p.Height)
	for i := range luma {
		if v := p.values[i*p.Channels:]; p.Channels >= 3 {
			luma[i] = 0.299*t.of(v[0]) + 0.587*t.of(v[1]) + 0.114*t.of(v[2])
		} else {
			luma[i] = t.of(v[0])
		}
	}
	return luma
}

// A tone is the line that best takes the levels of one picture to those of another.
type tone struct {
	gain, offset float32
	// shift is the mean change, spread the deviation of the levels, and misfit that of what the line leaves.
	shift, spread, misfit float64
}

var asItIs = tone{gain: 1}

func (t tone) of(level float32) float32 {
	if level = t.gain*level + t.offset; level > 255 { // min is slower, for its care over NaN
		return 255
	}
	return level
}

// reversed is the line back, which fits about as well.
func (t tone) reversed() tone {
	gain := float64(t.gain)
	return tone{1 / t.gain, -t.offset / t.gain, -t.shift, t.spread * gain, t.misfit / gain}
}

// fitTone leaves out the values that are NaN in b.
func fitTone(a, b []float32) tone { return fitToneEvery(1, a, b) }

func fitToneEvery(step int, a, b []float32) tone {
	var n, sumA, sumB, sumAA, sumAB, sumBB float64
	for i := 0; i < len(a); i += step {
		if x, y := float64(a[i]), float64(b[i]); x < nearWhite && y < nearWhite {
			n, sumA, sumB, sumAA, sumAB, sumBB = n+1, sumA+x, sumB+y, sumAA+x*x, sumAB+x*y, sumBB+y*y
		}
	}
	if n == 0 {
		return asItIs
	}
	meanA, meanB := sumA/n, sumB/n
	aa, ab, bb := max(sumAA/n-meanA*meanA, 0), sumAB/n-meanA*meanB, sumBB/n-meanB*meanB
	gain := min(max((ab+0.01)/(aa+0.01), 1/mostGain), mostGain) // 1 for flat pictures
	misfit := math.Sqrt(max(bb-2*gain*ab+gain*gain*aa, 0))
	return tone{float32(gain), float32(meanB - gain*meanA), meanB - meanA, math.Sqrt(aa), misfit}
}

// fits allows for so many levels of noise, and for errors that grow with the contrast.
func (t tone) fits(noise float64) bool { return t.misfit <= noise+0.1*t.spread+0.03*math.Abs(t.shift) }

// compareDetail correlates the second differences of two pictures' luma, over one of so many parts of
// a side, where b is known. Unlike levels or slopes, those of unrelated pictures have little in common.
// It returns 1 − the correlation, and the lesser of their deviations.
func (s Shape) compareDetail(a, b []float32, parts int) (mismatch, detail float64) {
	var sums bends
	across, down := s.Width/parts, s.Height/parts
	for line := 0; line < len(a); line += s.Width {
		sums.add(a[line:line+s.Width], b[line:line+s.Width], across)
	}
	if sums.add(a, b, down*s.Width); sums.aa*sums.bb == 0 {
		return 1, 0
	}
	return 1 - sums.ab/math.Sqrt(sums.aa*sums.bb), math.Sqrt(min(sums.aa, sums.bb) / sums.n)
}

// bends sums the products of second differences.
type bends struct{ n, aa, ab, bb float64 }

func (s *bends) add(a, b []float32, step int) {
	var n, aa, ab, bb float32
	b = b[:len(a)]
	for i := step; i < len(a)-step; i++ {
		if x, y := a[i-step]+a[i+step]-2*a[i], b[i-step]+b[i+step]-2*b[i]; known(y) {
			n, aa, ab, bb = n+1, aa+x*x, ab+x*y, bb+y*y
		}
	}
	*s = bends{s.n + float64(n), s.aa + float64(aa), s.ab + float64(ab), s.bb + float64(bb)}
}

// IsCopy reports whether b is a, but for resizing, compression and a change of brightness or contrast.
// The smaller of their files has the given number of pixels, which is 0 if they come from none. Blank
// pictures are copies only if they are equal.
func IsCopy(a, b Picture, pixels int64) bool {
	var pixel float64 // resampling moves an edge by up to a pixel of the file, which is this share of one of ours
	if own := int64(a.Width * a.Height); pixels > 0 {
		pixel = math.Sqrt(float64(own) / float64(max(pixels, own)))
	}
	noiseIn := func(t tone) float64 { return 0.6 + pixel*(4+0.2*t.spread) } // JPEG keeps colour at half the resolution
	if t := fitToneEvery(glanceStep, a.values, b.values); !t.fits(2 * (noiseIn(t) + coarseColour)) {
		return false
	}
	t := fitTone(a.values, b.values)
	noise := noiseIn(t)
	if !t.fits(noise + coarseColour) {
		return false
	}
	if t.shift < 0 { // only the brighter one can have been clipped
		a, b, t = b, a, t.reversed()
	}
	lumaA, lumaB := a.luma(t), b.luma(asItIs)
	fine, detail := a.compareDetail(lumaA, lumaB, 8)
	if detail < leastDetail {
		return equal(a.values, b.values) || sameGradient(t, lumaA, lumaB)
	}
	if fine > 0.5 {
		return false
	}
	_, texture := a.compareDetail(lumaA, lumaB, min(a.Width, a.Height))
	if texture >= richTexture {
		noise += coarseColour
	}
	if broad, _ := a.compareDetail(lumaA, lumaB, 4); broad > 0.25 || !t.fits(noise) {
		return false
	}
	// No one place may have changed, as between the shots of a burst or two screenshots of one window.
	allowed := float32(4+2*math.Abs(t.shift)+30*pixel) + 128*abs(t.gain-1)
	var squares float64
	for i, level := range lumaA {
		off := abs(lumaB[i] - level)
		if squares += float64(off * off); off > allowed && off > allowed+float32(pixel)*a.contrast(lumaA, i) {
			return false
		}
	}
	// Compression keeps luma far better than colour.
	return math.Sqrt(squares/float64(len(lumaA))) <= 1+0.04*t.spread+0.2*math.Abs(t.shift)+pixel*min(1+0.3*texture, 7)
}

// sameGradient judges pictures that have no detail to tell them by, given their tone and their luma
// in it. An offset would take one stretch of a clear sky to the next, so only a gain is forgiven, and
// no more than rounding may be left.
func sameGradient(t tone, a, b []float32) bool {
	luma := fitTone(a, b)
	for i, level := range a {
		if abs(level-b[i]) > 2 {
			return false
		}
	}
	return abs(t.offset) <= 1+float32(t.shift)/10 && t.misfit <= 1.25 && luma.spread >= leastSlope && luma.misfit <= 0.1*luma.spread
}

func equal(a, b []float32) bool {
	for i := range a {
		if abs(a[i]-b[i]) > 0.01 {
			return false
		}
	}
	return true
}

// contrast returns the most that a pixel differs from one beside it.
func (s Shape) contrast(luma []float32, i int) (most float32) {
	for _, j := range [...]int{i - 1, i + 1, i - s.Width, i + s.Width} {
		if j >= 0 && j < len(luma) {
			most = max(most, abs(luma[i]-luma[j]))
		}
	}
	return most
}
