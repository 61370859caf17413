// Package decode reads numbers, and finds the parts of JSON text, in place. Decoding by reflection
// would take longer than the search for the vector that is being read.
package decode

import (
	"encoding/binary"
	"math"
	"math/bits"
)

const (
	maxTen    = 64
	maxDigits = 19 // that a uint64 holds, after any leading zeros
)

// tens[maxTen+e] is 10^e, within two roundings.
var tens = func() (t [2*maxTen + 1]float64) {
	for i := range t {
		t[i] = math.Pow10(i - maxTen)
	}
	return t
}()

// Decimal reads the number that starts at b[i], with mark before its fraction, and returns the
// nearest float32 and where the number ends. It gives up on anything unusual.
//
// Up to 19 digits are scaled in float64, which errs by a few units in the last place. That settles
// the rounding to float32 unless the 29 bits to be dropped are close to one half.
func Decimal(b []byte, i int, mark byte) (value float32, end int, ok bool) {
	if i >= len(b) {
		return 0, i, false
	}
	var sign uint32
	if b[i] == '-' {
		sign = 1
	}
	i += int(sign)
	start := i
	var digits uint64
	for ; i < len(b) && b[i]-'0' < 10; i++ {
		digits = digits*10 + uint64(b[i]-'0')
	}
	count, exponent := i-start, 0
	if count == 0 {
		return 0, i, false
	}
	if i < len(b) && b[i] == mark {
		i++
		fraction := i
		n := 8
		for ; n == 8 && i+8 <= len(b); i += n {
			digits, n = appendDigits(digits, binary.LittleEndian.Uint64(b[i:]))
		}
		for ; n == 8 && i < len(b) && b[i]-'0' < 10; i++ {
			digits = digits*10 + uint64(b[i]-'0')
		}
		if i == fraction {
			return 0, i, false
		}
		count, exponent = count+i-fraction, fraction-i
		for j := start; count > maxDigits && (b[j] == '0' || b[j] == mark); j++ {
			if b[j] == '0' {
				count--
			}
		}
	}
	if i+1 < len(b) && b[i]|0x20 == 'e' {
		i++
		step := 1
		if b[i] == '-' {
			step = -1
		}
		if b[i] == '-' || b[i] == '+' {
			i++
		}
		first, power := i, 0
		for ; i < len(b) && b[i]-'0' < 10; i++ {
			power = power*10 + int(b[i]-'0')
		}
		if i == first || i > first+4 {
			return 0, i, false
		}
		exponent += step * power
	}
	if count > maxDigits || exponent < -maxTen || exponent > maxTen {
		return 0, i, false
	}
	const half, slack = 1 << 28, 16
	x := float64(digits) * tens[maxTen+exponent]
	nearHalf := math.Float64bits(x)&(2*half-1)-(half-slack) <= 2*slack
	if nearHalf || x > 1e38 || x < 1e-37 && digits != 0 {
		return 0, i, false
	}
	return math.Float32frombits(math.Float32bits(float32(x)) | sign<<31), i, true
}

var scales = [9]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

// appendDigits continues a number with the digits that eight bytes start with, and counts those.
// It has no branch, where a loop's end would be mispredicted for most numbers.
func appendDigits(number, text uint64) (uint64, int) {
	text ^= '0' * eachByte
	n := bits.TrailingZeros64(nonDigits(text)) / 8
	return number*scales[n] + eightDigits(text<<(64-8*n)), n
}

const eachByte = 0x0101010101010101

// nonDigits returns a word whose lowest set bit is the top one of the first byte above 9.
func nonDigits(word uint64) uint64 { return (word | (word + (0x80-10)*eachByte)) & (0x80 * eachByte) }

// eightDigits returns the number that has a digit in each byte, the lowest byte first.
func eightDigits(word uint64) uint64 {
	word = word * (1 + 10<<8) >> 8 & 0x00ff00ff00ff00ff
	word = word * (1 + 100<<16) >> 16 & 0x0000ffff0000ffff
	return word * (1 + 10000<<32) >> 32
}
