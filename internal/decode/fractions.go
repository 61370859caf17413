package decode

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// Fractions reads a run of numbers like -0.0123 from b[i], each with one digit before its point, up
// to 24 after it, and then a comma and perhaps a space. That is nearly all of an embedding. It fills
// values with the nearest float32s until it meets anything else or comes near the end of b, and
// returns how many it has read and where the next starts.
//
// It is quicker than Decimal because it hardly branches on the length. Whatever follows the digits is
// masked to zeros, which do not change a fraction, and digits past the sixteenth only widen the doubt.
func Fractions(values []float32, b []byte, i int) (count, next int) {
	for count < len(values) && i+32 <= len(b) {
		var sign uint32
		if b[i] == '-' {
			sign = 1
		}
		start := i + int(sign)
		text := (*[28]byte)(b[start : start+28])
		first, n1, more1 := leadingDigits(text[2:], math.MaxUint64)
		second, n2, more2 := leadingDigits(text[10:], more1)
		units, end := text[0]-'0', 2+n1+n2
		if more2 != 0 { // which is so for nearly all of a list, or for none of it
			end += bits.TrailingZeros64(nonDigits(binary.LittleEndian.Uint64(text[18:])^'0'*eachByte)) / 8
		}
		if units > 9 || text[1] != '.' || n1 == 0 || text[end] != ',' {
			break
		}
		digits := float64(int64((uint64(units)*1e8+eightDigits(first))*1e8 + eightDigits(second)))
		const below, above = 1e-16 * (1 - 0x1p-50), 1e-16 * (1 + 0x1p-50)
		value := float32(digits * below)
		if value != float32((digits+1)*above) {
			break
		}
		values[count] = math.Float32frombits(math.Float32bits(value) | sign<<31)
		count++
		if i = start + end + 1; text[end+1] == ' ' {
			i++
		}
	}
	return count, i
}

// leadingDigits returns the values of the digits that eight bytes start with, a byte each, and their
// count. With within 0 there are none. more is all ones if there are eight, and else 0.
func leadingDigits(b []byte, within uint64) (digits uint64, n int, more uint64) {
	digits = binary.LittleEndian.Uint64(b) ^ '0'*eachByte
	others := nonDigits(digits)
	keep := uint64(int64((others-1)&^others)>>7) & within
	return digits & keep, bits.TrailingZeros64(others) >> 3 & int(within), uint64(int64(keep) >> 63)
}
