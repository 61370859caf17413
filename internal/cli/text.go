package cli

import (
	"math"
	"strconv"
	"unicode/utf8"
)

// appendVisible appends text with Go's escapes in place of whatever a terminal would obey or hide.
func appendVisible(b []byte, text string) []byte {
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r != utf8.RuneError && strconv.IsGraphic(r) {
			b = append(b, text[:size]...)
		} else {
			quoted := strconv.Quote(text[:size])
			b = append(b, quoted[1:len(quoted)-1]...)
		}
		text = text[size:]
	}
	return b
}

// appendFloat appends the fewest digits that identify v among the floats of that many bits.
func appendFloat(b []byte, v float64, bits int) []byte {
	size := math.Abs(v)
	switch {
	case size >= 1 && size < 1<<24 && v == math.Trunc(v): // pixels and counts, several times quicker
		return strconv.AppendInt(b, int64(v), 10)
	case size != 0 && (size < 1e-6 || size >= 1e21):
		return strconv.AppendFloat(b, v, 'e', -1, bits)
	}
	return strconv.AppendFloat(b, v, 'f', -1, bits)
}

// appendMeasure appends a distance or a ratio of distances. It comes from float32 rows, so further
// digits would be noise, but it may lie outside float32's range.
func appendMeasure(b []byte, v float64) []byte {
	const smallestNormal = 0x1p-126
	switch size := math.Abs(v); {
	case size == 0: // of either sign
		return append(b, '0')
	case size < smallestNormal || size > math.MaxFloat32:
		return appendFloat(b, v, 64)
	}
	return appendFloat(b, float64(float32(v)), 32)
}
