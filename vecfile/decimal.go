package vecfile

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

const maxTen = 64

// tens[maxTen+e] is 10^e, within two roundings.
var tens = func() (t [2*maxTen + 1]float64) {
	for i := range t {
		t[i] = math.Pow10(i - maxTen)
	}
	return t
}()

// scanDecimal reads the number that starts at b[i], with mark before its fraction, and returns the
// nearest float32 and where the number ends. It gives up on anything unusual.
//
// Up to 19 digits are scaled in float64, which errs by a few units in the last place. That settles
// the rounding to float32 unless the 29 bits to be dropped are close to one half.
func scanDecimal(b []byte, i int, mark byte) (value float32, end int, ok bool) {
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

// isMissing reports whether a trimmed cell is one of the usual ways to write an unknown value.
func isMissing(cell []byte) bool {
	switch string(cell) {
	case "", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "-nan", "NAN", "null", "NULL", "None":
		return true
	}
	return false
}

// numeral respells a trimmed cell for strconv, or returns "" if it holds what strconv would take
// but a table does not mean as a number.
func numeral(cell []byte, mark byte) string {
	if bytes.ContainsAny(cell, "_xX") || mark == ',' && bytes.ContainsRune(cell, '.') {
		return ""
	}
	return strings.Replace(strings.Replace(string(cell), string(mark), ".", 1), "−", "-", 2)
}

// parseValue reads a whole cell as a value of a vector.
func parseValue(cell []byte, mark byte) (float32, error) {
	cell = bytes.TrimSpace(cell)
	if value, end, ok := scanDecimal(cell, 0, mark); ok && end == len(cell) {
		return value, nil
	}
	if isMissing(cell) {
		return float32(math.NaN()), nil
	}
	value, err := strconv.ParseFloat(numeral(cell, mark), 32)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, fmt.Errorf("%s is too large for float32", quote(string(cell)))
	case err != nil:
		return 0, notNumber(cell)
	}
	return float32(value), nil
}

func notNumber(cell []byte) error { return fmt.Errorf("%s is not a number", quote(string(cell))) }

// isNumber reports whether a trimmed cell is a number with this decimal mark.
func isNumber(cell []byte, mark byte) bool {
	if _, end, ok := scanDecimal(cell, 0, mark); ok && end == len(cell) {
		return true
	}
	if isMissing(cell) || cell[len(cell)-1] == ',' || cell[0] == ',' {
		return false
	}
	_, err := strconv.ParseFloat(numeral(cell, mark), 64)
	return !errors.Is(err, strconv.ErrSyntax)
}

// listWrapper is what NumPy 2 and PyTorch print around numbers.
var listWrapper = regexp.MustCompile(`np\.(?:float|u?int)\d+|^array|^tensor|, dtype=[\w.]+`)

// parseList appends the numbers in a list such as [1, 2], (1 2) or 1;2 to values. Nested lists are
// flattened.
func parseList(values []float32, list []byte) ([]float32, error) {
	if bytes.IndexByte(list, '(') >= 0 {
		list = listWrapper.ReplaceAll(list, nil)
	}
	afterComma := true
	for i := 0; i < len(list); {
		if len(values) > MaxDim {
			return nil, fmt.Errorf("the vector is over the limit of %d values", MaxDim)
		}
		if listMarks[list[i]] {
			if list[i] == ',' || list[i] == ';' {
				if afterComma {
					return nil, fmt.Errorf("value %d is left out", len(values))
				}
				afterComma = true
			}
			i++
			continue
		}
		value, end, ok := scanDecimal(list, i, '.')
		if !ok || end < len(list) && !listMarks[list[end]] {
			for end = i; end < len(list) && !listMarks[list[end]]; {
				end++
			}
			word := bytes.Trim(list[i:end], `"'`)
			if string(word) == "..." {
				return nil, errors.New(`the vector was cut short with "..." when it was saved`)
			}
			var err error
			if value, err = parseValue(word, '.'); err != nil {
				return nil, fmt.Errorf("value %d: %w", len(values), err)
			}
		}
		values, i, afterComma = append(values, value), end, false
	}
	return values, nil
}

var listMarks = byteSet("[](){},; \t\r\n")

func byteSet(members string) (set [256]bool) {
	for _, c := range []byte(members) {
		set[c] = true
	}
	return set
}

// fillVector reads a list that must be as long as vector.
func fillVector(vector []float32, list []byte) error {
	values, err := parseList(vector[:0:len(vector)], list)
	if err == nil && len(values) != len(vector) {
		return fmt.Errorf("the vector has %d values, but the first has %d", len(values), len(vector))
	}
	return err
}

// lengthOf returns the number of values in the list that sets a file's dimension.
func lengthOf(list []byte) (int, error) {
	values, err := parseList(nil, list)
	switch {
	case err != nil:
		return 0, err
	case len(values) == 0:
		return 0, errors.New("the vector is empty")
	case len(values) > MaxDim:
		return 0, tooWide(len(values))
	}
	return len(values), nil
}
