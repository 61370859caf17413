// Package encode appends numbers, JSON values and CSV cells to a buffer. Encoding by reflection
// would take longer than the search whose results are being written.
package encode

import (
	"bytes"
	"math"
	"strconv"
)

// Float appends the fewest digits that identify v among the floats of that many bits.
func Float(b []byte, v float64, bits int) []byte {
	size := math.Abs(v)
	switch {
	case size < 1<<24 && v == math.Trunc(v) && (v != 0 || !math.Signbit(v)): // pixels and counts, several times quicker
		return strconv.AppendInt(b, int64(v), 10)
	case size != 0 && (size < 1e-6 || size >= 1e21):
		return strconv.AppendFloat(b, v, 'e', -1, bits)
	}
	return strconv.AppendFloat(b, v, 'f', -1, bits)
}

// Measure appends a distance or a ratio of distances. It comes from float32 rows, so further
// digits would be noise, but it may lie outside float32's range.
func Measure(b []byte, v float64) []byte {
	const smallestNormal = 0x1p-126
	switch size := math.Abs(v); {
	case size == 0: // of either sign
		return append(b, '0')
	case math.IsInf(v, 1):
		return append(b, "inf"...)
	case size < smallestNormal || size > math.MaxFloat32:
		return Float(b, v, 64)
	}
	return Float(b, float64(float32(v)), 32)
}

// pointed appends v with a point or an exponent, so that it is not read back as an integer.
func pointed(b []byte, v float64) []byte {
	start := len(b)
	if b = Float(b, v, 64); !bytes.ContainsAny(b[start:], ".e") {
		b = append(b, ".0"...)
	}
	return b
}

// Finite reports whether v is neither infinite nor NaN.
func Finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }
