package kernel

import "math"

// Affine sets dst[i] = (x[i]*factor - shift[i]) * scale[i] for each i of x. dst may be x.
// Every tier gives the same bits.
func Affine(dst, x []float32, factor float32, shift, scale []float32) {
	affine(dst[:len(x)], x, factor, shift[:len(x)], scale[:len(x)])
}

func affineGo(dst, x []float32, factor float32, shift, scale []float32) {
	for i, v := range x {
		dst[i] = (float32(v*factor) - shift[i]) * scale[i]
	}
}

// Extend widens each range from lo[i] to hi[i] until it holds x[i]*factor.
func Extend(lo, hi, x []float32, factor float32) { extend(lo[:len(x)], hi[:len(x)], x, factor) }

func extendGo(lo, hi, x []float32, factor float32) {
	for i, v := range x {
		lo[i], hi[i] = min(lo[i], v*factor), max(hi[i], v*factor)
	}
}

// SumSquares returns the squared length of x. It cannot overflow or underflow, so it is finite
// just when all of x is, and zero just when all of x is.
func SumSquares(x []float32) float64 { return sumSquares(x) }

func sumSquaresGo(x []float32) (sum float64) {
	for _, v := range x {
		sum += float64(v) * float64(v)
	}
	return sum
}

// Widen copies x to dst, and may zero the rest of dst up to Pad(len(x)).
func Widen(dst []float64, x []float32) { widen(dst[:Pad(len(x))], x) }

func widenGo(dst []float64, x []float32) {
	for i, v := range x {
		dst[i] = float64(v)
	}
}

// Accumulate adds x[i]*weight to sums[i], and may change the rest of sums up to Pad(len(x)).
// Every tier gives the same bits.
func Accumulate(sums []float64, x []float32, weight float64) {
	accumulate(sums[:Pad(len(x))], x, weight)
}

func accumulateGo(sums []float64, x []float32, weight float64) {
	for i, v := range x {
		sums[i] += float64(float64(v) * weight)
	}
}

// MaxAbs returns the largest magnitude in x, or zero if x is empty.
func MaxAbs(x []float32) float32 { return maxAbs(x) }

func maxAbsGo(x []float32) (most float32) {
	for _, v := range x {
		most = max(most, v, -v)
	}
	return most
}

// Round sets dst[i] to the int8 nearest to x[i]*factor. It returns the sums of dst, of its squares
// and of the squared rounding errors. len(x) is a multiple of Lanes.
func Round(dst []int8, x []float32, factor float32) (sum, squares, lost float32) {
	require(len(x)%Lanes == 0)
	return round(dst[:len(x)], x, factor)
}

func roundGo(dst []int8, x []float32, factor float32) (sum, squares, lost float32) {
	var totals [3]float64
	for i, v := range x {
		exact := float64(v * factor)
		whole := math.RoundToEven(min(max(exact, math.MinInt8), math.MaxInt8))
		dst[i] = int8(whole)
		totals[0] += whole
		totals[1] += whole * whole
		totals[2] += (exact - whole) * (exact - whole)
	}
	return float32(totals[0]), float32(totals[1]), float32(totals[2])
}

// AddScaled adds x[i]*scale to sum[i]. len(x) is a multiple of Lanes.
// Every tier gives the same bits.
func AddScaled(sum []float32, x []int8, scale float32) {
	require(len(x)%Lanes == 0)
	addScaled(sum[:len(x)], x, scale)
}

func addScaledGo(sum []float32, x []int8, scale float32) {
	for i, v := range x {
		sum[i] += float32(float32(v) * scale)
	}
}
