// Package decode reads numbers, and finds the parts of JSON text, in place. Decoding by reflection
// would take longer than the search for the vector that is being read.
package decode

import "math"

const maxTen = 64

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
		if count == 1 && digits == 0 {
			for count = 0; i < len(b) && b[i] == '0'; i++ {
				count--
			}
		}
		for ; i < len(b) && b[i]-'0' < 10; i++ {
			digits = digits*10 + uint64(b[i]-'0')
		}
		if i == fraction {
			return 0, i, false
		}
		count, exponent = count+i-fraction, fraction-i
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
	if count > 19 || exponent < -maxTen || exponent > maxTen {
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
