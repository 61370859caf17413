package index

import (
	"math"
	"slices"

	"github.com/flymem/flymem/internal/kernel"
)

// A space brings vectors of any magnitude and origin to where float32 arithmetic is accurate.
// A vector is scaled (for Cosine to unit length, otherwise by Scale) and then loses Mean.
type space struct {
	Metric Metric
	Dim    int
	Scale  float32 // a power of two, so that it loses nothing
	Mean   []float32

	zeros, ones []float32
}

// tooLarge is a scaled value whose square could overflow a sum.
const tooLarge = 1e15

// newSpace returns the space for vectors like sample, of which no value exceeds largest.
func newSpace(metric Metric, sample [][]float32, largest float32) space {
	s := space{Metric: metric, Dim: len(sample[0]), Scale: 1}
	if metric != Cosine {
		_, exponent := math.Frexp(float64(largest))
		s.Scale = float32(math.Ldexp(1, min(max(-exponent, -126), 126)))
	}
	s.Mean = make([]float32, s.width())
	s.finish()
	sums, scaled := make([]float64, s.Dim), make([]float32, s.width())
	for _, v := range sample {
		s.centre(scaled, v)
		for j := range sums {
			sums[j] += float64(scaled[j])
		}
	}
	for j, sum := range sums {
		s.Mean[j] = float32(sum / float64(len(sample)))
	}
	return s
}

func (s *space) finish() {
	s.zeros, s.ones = make([]float32, s.width()), slices.Repeat([]float32{1}, s.width())
}

// width is the length of a vector in the space, which ends in zeros.
func (s *space) width() int { return kernel.Pad(s.Dim) }

// scaled returns a vector and a factor whose product is v scaled. The vector is v, or in scratch.
func (s *space) scaled(scratch, v []float32) ([]float32, float32) {
	if s.Metric == Cosine {
		return unit(scratch, v)
	}
	return v, s.Scale
}

// unit returns a vector and a factor whose product is v at unit length, or zero if v is.
func unit(scratch, v []float32) ([]float32, float32) {
	length := math.Sqrt(kernel.SumSquares(v))
	switch {
	case length == 0:
		return v, 1
	case length > 1e-30 && length < 1e30:
		return v, float32(1 / length)
	}
	for j, value := range v { // the factor itself would not fit in a float32
		scratch[j] = float32(float64(value) / length)
	}
	return scratch[:len(v)], 1
}

// centre sets dst, which has the space's width, to v in the space.
func (s *space) centre(dst, v []float32) {
	v, factor := s.scaled(dst, v)
	kernel.Affine(dst, v, factor, s.Mean, s.ones)
	clear(dst[s.Dim:])
}

// A gauge converts a query's true distances to keys, which are distances within a space.
type gauge struct{ scale, offset float64 }

// key rounds up, so that a bound stays a bound.
func (g gauge) key(distance float64) float32 {
	key := distance*g.scale + g.offset
	return float32(max(key+1e-6*math.Abs(key)+1e-30, -maxKey))
}

// distanceGauge returns the gauge of any query under Cosine or, in other spaces, L2.
func (s *space) distanceGauge() gauge {
	if s.Metric == Cosine {
		return gauge{scale: 2}
	}
	return gauge{scale: float64(s.Scale) * float64(s.Scale)}
}

// place sets dst to a query as the space's rows meet it, and returns the query's gauge. Under Dot
// that is the query at unit length, and not centred. It fails for a query too far from the rows
// to have keys, and for one with no direction.
func (s *space) place(dst []float32, q *Query) (g gauge, ok bool) {
	if s.Metric != Dot {
		s.centre(dst, q.vector)
		return s.distanceGauge(), kernel.MaxAbs(dst) < tooLarge
	}
	v, factor := unit(dst, q.vector)
	kernel.Affine(dst, v, factor, s.zeros, s.ones)
	clear(dst[s.Dim:])
	return gauge{float64(s.Scale) / q.length, q.dot(s.Mean) / q.length}, q.length > 0
}
