package kernel

import (
	"math"
	"slices"
)

// FirstNotFinite returns the place of the first NaN or infinity in x, or -1 if there is none.
func FirstNotFinite(x []float32) int {
	if SumSquares(x) <= math.MaxFloat64 {
		return -1
	}
	return slices.IndexFunc(x, func(v float32) bool { return !(math.Abs(float64(v)) <= math.MaxFloat32) })
}
